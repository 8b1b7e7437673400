import type { SessionUpdate, ToolCallUpdate, UsageUpdate } from '@agentclientprotocol/sdk';
import type { TranscriptEntry } from '../../shared/protocol/agent.ts';
import { NO_USAGE, type Usage } from '../../shared/usage.ts';
import { capped } from '../tools/output.ts';

export interface ProgressListener {
  /** The message being written now. */
  onText(text: string): void;
  onEntry?(entry: TranscriptEntry): void;
  /** The title of a tool call under way, or `null` when there is none. */
  onTool?(title: string | null): void;
}

export type Progress = ReturnType<typeof followProgress>;

/** Turns an outside agent's stream of updates into transcript entries, its last message and its usage. */
export function followProgress(listener: ProgressListener, charge: (usage: Usage) => void) {
  const calls = new Map<string, ToolCallUpdate>();
  const meter = createMeter(charge);
  let open = { kind: 'text' as 'text' | 'thinking', text: '' };
  let lastMessage = '';

  function closeText(): void {
    if (open.text.trim() !== '') listener.onEntry?.(open);
    open = { kind: 'text', text: '' };
  }

  function addText(kind: 'text' | 'thinking', text: string): void {
    if (text === '') return;
    if (open.kind !== kind) closeText();
    open = { kind, text: open.text + text };
    if (kind === 'text') lastMessage += text;
    listener.onText(kind === 'text' ? open.text : '');
  }

  /** An update, or a request for permission, gives only the fields that changed. */
  function noteCall(update: ToolCallUpdate): ToolCallUpdate {
    if (!calls.has(update.toolCallId)) {
      closeText();
      lastMessage = '';
    }
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = {
      toolCallId: update.toolCallId,
      ...calls.get(update.toolCallId),
      ...Object.fromEntries(given),
    } as ToolCallUpdate;
    calls.set(call.toolCallId, call);
    if (call.status === 'completed' || call.status === 'failed') endCall(call, outputOf(call));
    listener.onText('');
    listener.onTool?.([...calls.values()].map(({ title }) => title ?? 'Using a tool').at(-1) ?? null);
    return call;
  }

  function endCall(call: ToolCallUpdate, output: string | null): void {
    calls.delete(call.toolCallId);
    const input = JSON.stringify(call.rawInput ?? {});
    listener.onEntry?.({
      kind: 'tool',
      name: call.name ?? call.kind ?? 'tool',
      target: call.title ?? '',
      input,
      output,
      isError: call.status === 'failed',
    });
  }

  return {
    noteCall,
    update(update: SessionUpdate): void {
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') noteCall(update);
      if (update.sessionUpdate === 'usage_update') meter(update);
      if (update.sessionUpdate !== 'agent_message_chunk' && update.sessionUpdate !== 'agent_thought_chunk') return;
      if (update.content.type === 'text')
        addText(update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'thinking', update.content.text);
    },
    /** Records what is still open, and gives the text since the last tool call. */
    endTurn(): string {
      for (const call of calls.values()) endCall(call, null);
      closeText();
      listener.onTool?.(null);
      const message = lastMessage;
      lastMessage = '';
      return message;
    },
  };
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) => {
    if (part.type === 'diff') return [`Changed ${part.path}`];
    return part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [];
  });
  return capped(texts.join('\n') || (typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput ?? '')));
}

/** An update gives the size of the context, which stands for one request's input, and perhaps the session's cost so far. */
function createMeter(charge: (usage: Usage) => void): (update: UsageUpdate) => void {
  let last = { used: 0, costUsd: 0 };
  return ({ used, cost }) => {
    const isPriced = cost?.currency === 'USD';
    const inputTokens = used === last.used ? 0 : Math.max(0, used);
    const costUsd = isPriced ? Math.max(0, cost.amount - last.costUsd) : 0;
    last = { used, costUsd: last.costUsd + costUsd };
    if (inputTokens > 0 || costUsd > 0)
      charge({ ...NO_USAGE, inputTokens, costUsd, unpricedTokens: isPriced ? 0 : inputTokens });
  };
}

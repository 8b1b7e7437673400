import type { ContentBlock, SessionUpdate, ToolCallUpdate, UsageUpdate } from '@agentclientprotocol/sdk';
import type { TranscriptEntry } from '../../../../shared/protocol/agent.ts';
import { NO_USAGE, type Usage } from '../../../../shared/usage.ts';
import { capped } from '../../tools/output.ts';
import type { Masking } from './masking.ts';

export interface ProgressListener {
  /** The message being written now. */
  onText(text: string): void;
  onEntry?(entry: TranscriptEntry): void;
  /** The title of a tool call under way, or `null` when there is none. */
  onTool?(title: string | null): void;
}

/** Turns an outside agent's stream of updates into transcript entries, its last message and its usage, with secrets masked. */
export class Progress {
  private readonly listener: ProgressListener;
  readonly usage: ReturnType<typeof createUsageReader>;
  private readonly mask: Masking;
  private readonly calls = new Map<string, ToolCallUpdate>();
  private open: { kind: 'text' | 'thinking'; text: string } = { kind: 'text', text: '' };
  private lastMessage = '';

  constructor(listener: ProgressListener, charge: (usage: Usage) => void, mask: Masking) {
    this.listener = listener;
    this.mask = mask;
    this.usage = createUsageReader(charge);
  }

  update(update: SessionUpdate): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') this.noteCall(update);
    if (update.sessionUpdate === 'usage_update') this.usage.read(update);
    if (update.sessionUpdate === 'agent_message_chunk') this.addText('text', update.content);
    if (update.sessionUpdate === 'agent_thought_chunk') this.addText('thinking', update.content);
  }

  /** An update, or a request for permission, gives only the fields that changed. */
  noteCall(update: ToolCallUpdate): ToolCallUpdate {
    const { toolCallId } = update;
    if (!this.calls.has(toolCallId)) {
      this.closeText();
      this.lastMessage = '';
    }
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call: ToolCallUpdate = { toolCallId, ...this.calls.get(toolCallId), ...Object.fromEntries(given) };
    this.calls.set(toolCallId, call);
    if (call.status === 'completed' || call.status === 'failed')
      this.endCall(call, capped(this.mask.whole(outputOf(call))));
    this.listener.onText('');
    this.listener.onTool?.(
      [...this.calls.values()].map(({ title }) => this.mask.whole(title ?? 'Using a tool')).at(-1) ?? null,
    );
    return call;
  }

  /** Records what is still open, and gives the text since the last tool call. */
  endTurn(): string {
    for (const call of this.calls.values()) this.endCall(call, null);
    this.closeText();
    this.listener.onTool?.(null);
    const message = this.mask.whole(this.lastMessage);
    this.lastMessage = '';
    return message;
  }

  private addText(kind: 'text' | 'thinking', content: ContentBlock): void {
    if (content.type !== 'text' || content.text === '') return;
    if (this.open.kind !== kind) this.closeText();
    this.open = { kind, text: this.open.text + content.text };
    if (kind === 'text') this.lastMessage += content.text;
    this.listener.onText(kind === 'text' ? this.mask.partial(this.open.text) : '');
  }

  private closeText(): void {
    if (this.open.text.trim() !== '') this.listener.onEntry?.({ ...this.open, text: this.mask.whole(this.open.text) });
    this.open = { kind: 'text', text: '' };
  }

  private endCall({ toolCallId, name, kind, title, rawInput, status }: ToolCallUpdate, output: string | null): void {
    this.calls.delete(toolCallId);
    const { whole } = this.mask;
    const call = {
      name: name ?? kind ?? 'tool',
      target: whole(title ?? ''),
      input: whole(JSON.stringify(rawInput ?? {})),
    };
    this.listener.onEntry?.({ kind: 'tool', ...call, output, isError: status === 'failed' });
  }
}

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) => {
    if (part.type === 'diff') return [`Changed ${part.path}`];
    return part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [];
  });
  return texts.join('\n') || (typeof rawOutput === 'string' ? rawOutput : JSON.stringify(rawOutput ?? ''));
}

/** An update gives the size of the context, which stands for one request's input, and perhaps the session's cost so far. */
function createUsageReader(charge: (usage: Usage) => void) {
  let last = { used: 0, costUsd: 0 };
  let isFirst = true;
  function read({ used, cost }: UsageUpdate): void {
    const isPriced = cost?.currency === 'USD';
    // Some agents count from nothing again after loading a session.
    if (isPriced && isFirst && cost.amount < last.costUsd) last.costUsd = 0;
    isFirst &&= !isPriced;
    const inputTokens = used === last.used ? 0 : Math.max(0, used);
    const costUsd = isPriced ? Math.max(0, cost.amount - last.costUsd) : 0;
    last = { used, costUsd: last.costUsd + costUsd };
    if (inputTokens > 0 || costUsd > 0)
      charge({ ...NO_USAGE, inputTokens, costUsd, unpricedTokens: isPriced ? 0 : inputTokens });
  }
  return {
    read,
    totalUsd: () => last.costUsd,
    /** For a loaded session, whose total so far has been charged already. */
    startFrom: (costUsd: number) => void (last.costUsd = costUsd),
  };
}

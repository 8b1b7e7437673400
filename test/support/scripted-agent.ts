/** An Agent Client Protocol agent for tests. Its first argument is a JSON file of turns: each prompt plays the next turn's steps. */
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';

export type Step =
  | { say: string }
  | { update: acp.SessionUpdate }
  /** Asks permission, and says which option was picked. */
  | { ask: Omit<acp.ToolCallUpdate, 'toolCallId'> }
  | { stop: acp.StopReason }
  /** `crashOnce` and `hangOnce` act only in the first process to play this file. */
  | { act: 'crashOnce' | 'hangOnce' | 'hangWithChild' };

export interface Heard {
  pid: number;
  prompt?: string;
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** With `loads`, it offers to load sessions and keeps its place among the turns. With `forgets`, it only offers to. */
const [file = '', sessions] = process.argv.slice(2);
const turns = JSON.parse(fs.readFileSync(file, 'utf8')) as Step[][];
const isFirst = !fs.existsSync(`${file}.heard`);
const note = (heard: Partial<Heard>) =>
  fs.appendFileSync(`${file}.heard`, `${JSON.stringify({ pid: process.pid, ...heard })}\n`);
const KINDS = ['allow_always', 'allow_once', 'reject_once'] as const;

async function play(steps: Step[], sessionId: string, client: acp.AgentContext): Promise<acp.StopReason> {
  const update = (update: acp.SessionUpdate) => client.notify('session/update', { sessionId, update });
  const say = (text: string) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  for (const [index, step] of steps.entries()) {
    if ('stop' in step) return step.stop;
    if ('say' in step) await say(step.say);
    if ('update' in step) await update(step.update);
    if ('ask' in step) {
      const toolCallId = `call-${index}`;
      const options = KINDS.map((kind) => ({ kind, name: kind, optionId: kind }));
      await update({ sessionUpdate: 'tool_call_update', toolCallId, ...step.ask });
      const { outcome } = await client.request<acp.RequestPermissionResponse>('session/request_permission', {
        sessionId,
        toolCall: { toolCallId },
        options,
      });
      await update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', rawOutput: 'ended' });
      await say(outcome.outcome === 'selected' ? outcome.optionId : outcome.outcome);
    }
    if (!('act' in step) || (step.act !== 'hangWithChild' && !isFirst)) continue;
    if (step.act === 'crashOnce') process.exit(3);
    if (step.act === 'hangWithChild') await say(String(spawn('sleep', ['600']).pid));
    await new Promise(() => setInterval(() => undefined, 1000));
  }
  return 'end_turn';
}

acp
  .agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentCapabilities: { loadSession: sessions !== undefined },
    agentInfo: { name: 'Scripted', version: '1' },
  }))
  .onRequest('session/new', ({ params }) => {
    if (turns.length === 0) throw acp.RequestError.authRequired();
    note({ cwd: params.cwd, env: process.env });
    return { sessionId: 'session-1' };
  })
  .onRequest('session/load', async ({ params: { sessionId }, client }) => {
    if (sessions !== 'loads' || sessionId !== 'session-1') throw acp.RequestError.resourceNotFound(sessionId);
    const played = fs.readFileSync(`${file}.heard`, 'utf8').split('"prompt":').length - 1;
    // Loading tells the session's history again, and asks nothing.
    const history = turns
      .splice(0, played)
      .flat()
      .filter((step) => !('ask' in step));
    await play(history, sessionId, client);
    return {};
  })
  .onRequest('session/prompt', async ({ params, client }) => {
    note({ prompt: params.prompt.map((block) => (block.type === 'text' ? block.text : '')).join('') });
    return { stopReason: await play(turns.shift() ?? [], params.sessionId, client) };
  })
  .connect(
    acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>),
  );

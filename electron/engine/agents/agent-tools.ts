import type { ToolSession } from '../tools/contract.ts';
import { toolTarget } from '../tools/target.ts';
import { ANSWER_TOOL, checkDraft } from './answer.ts';
import type { AgentHooks } from './contract.ts';
import { obstacleAfterCall } from './obstacles.ts';
import { CallPutOff, type LoopTools, rulesLacking } from './tool-calls.ts';
import type { Agent } from './driver.ts';

/** What a tool call needs of whoever makes it: an agent, or a script's step. */
export type ToolHooks = Pick<
  AgentHooks,
  'scope' | 'signal' | 'pauseSignal' | 'onState' | 'onPause' | 'onDenial' | 'beforeEffect'
>;
type Tools = Pick<ToolSession, 'workspace' | 'call'>;

/** These leave a file as it was when they fail. */
const ALL_OR_NOTHING = new Set(['Write', 'Edit']);

/** An agent's tools: the session's, which report to its row, and the one that takes its answer. */
export function agentTools(agent: Agent, session: ToolSession): LoopTools {
  const { schema } = agent.job;
  return {
    beginReply: () => session.beginReply(),
    takeSightings: () => agent.sightings.take(),
    forgetReads: () => session.forgetReads(),
    isParallel: (name) => name !== ANSWER_TOOL && session.isParallel(name),
    call: async (use, onEffect) =>
      schema && use.name === ANSWER_TOOL ? checkDraft(schema, use.input) : callOrPause(agent, session, use, onEffect),
  };
}

export async function callOrPause(
  agent: { hooks: ToolHooks; clock: Agent['clock'] },
  session: Tools,
  ...[use, onEffect]: Parameters<LoopTools['call']>
) {
  const { hooks, clock } = agent;
  let hasBegun = false;
  const result = await callForAgent(session, hooks, use, () => {
    hasBegun = true;
    onEffect();
  });
  if (result.needsSandbox) {
    hooks.onPause({ kind: 'sandbox', message: result.content, at: clock.now() });
    throw new CallPutOff();
  }
  const pause = obstacleAfterCall(agent, session.workspace, hasBegun ? result : undefined);
  if (!pause) return result;
  hooks.onPause(pause);
  if (!hasBegun || (result.isError && ALL_OR_NOTHING.has(use.name))) throw new CallPutOff();
  return result;
}

async function callForAgent(session: Tools, hooks: ToolHooks, ...[use, onEffect]: Parameters<LoopTools['call']>) {
  hooks.signal.throwIfAborted();
  hooks.pauseSignal.throwIfAborted();
  const activity = `${use.name} ${toolTarget(use.name, use.input, session.workspace)}`.trim();
  const controller = new AbortController();
  const abort = () => controller.abort();
  // A pause lets a running tool finish, but withdraws a question, which is asked again on resuming.
  const onAsk = (wants: string | null) => {
    hooks.onState(wants === null ? { status: 'running', activity } : { status: 'approval', wants });
    if (wants === null) hooks.pauseSignal.removeEventListener('abort', abort);
    else if (hooks.pauseSignal.aborted) queueMicrotask(abort);
    else hooks.pauseSignal.addEventListener('abort', abort);
  };
  const beforeEffect = () => {
    hooks.beforeEffect();
    onEffect();
  };
  hooks.signal.addEventListener('abort', abort);
  try {
    hooks.onState({ status: 'running', activity });
    const result = await session.call(use, { signal: controller.signal, onAsk, beforeEffect });
    for (const rule of rulesLacking(result)) hooks.onDenial(rule);
    return result;
  } finally {
    hooks.signal.removeEventListener('abort', abort);
    hooks.pauseSignal.removeEventListener('abort', abort);
  }
}

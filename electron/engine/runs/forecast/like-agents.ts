import { addUsage, type TokenCounts } from '../../../../shared/usage.ts';
import type { AgentCall } from '../calls/agent.ts';
import { phaseOf } from '../scheduling/model-resolver.ts';
import { scaled } from './estimate.ts';

function kindOf({ request }: AgentCall): string {
  const { model, effort, agentType, schema } = request.options;
  return JSON.stringify([phaseOf(request), model, effort, agentType, schema]);
}

/**
 * Gives what an agent is likely to use, going by the finished ones of its phase, model and schema among `calls`. The
 * first of a kind fills the cache for the others, so it stands only for the first that is asked about.
 */
export function likeAgents(
  calls: AgentCall[],
): (call: AgentCall, charactersPerToken: number) => TokenCounts | undefined {
  const done = calls.filter(
    ({ replayed, record }) => replayed && record.state.status === 'done' && !record.reuse?.from,
  );
  done.sort((a, b) => (a.record.startedAt ?? 0) - (b.record.startedAt ?? 0));
  const kinds = new Map(
    Array.from(Map.groupBy(done, kindOf), ([kind, all]) => [
      kind,
      { next: meanOf(all.slice(0, 1)), later: meanOf(all.length > 1 ? all.slice(1) : all) },
    ]),
  );
  return (call, charactersPerToken) => {
    const kind = kinds.get(kindOf(call));
    if (!kind) return undefined;
    const { usage, promptChars } = kind.next;
    kind.next = kind.later;
    const longerBy = Math.max(0, call.request.prompt.length - promptChars) / charactersPerToken;
    return { ...usage, cacheWriteTokens: usage.cacheWriteTokens + longerBy };
  };
}

function meanOf(calls: AgentCall[]): { usage: TokenCounts; promptChars: number } {
  return {
    usage: scaled(calls.map(({ record }) => record.usage).reduce(addUsage), 1 / calls.length),
    promptChars: calls.reduce((sum, { request }) => sum + request.prompt.length, 0) / calls.length,
  };
}

import type { AgentRow } from '../../../../shared/protocol/agent.ts';
import type { AgentList } from '../store/agent-list.ts';

/** When an agent worked in this launch. A reused one did not. */
export function workedFrom({ state, startedAt }: AgentRow): number | null {
  return state.status === 'done' && state.reused ? null : startedAt;
}

/** The stretch of time that the timeline covers. */
export function timelineSpan(agents: AgentList, now: number): { origin: number; lengthMs: number } {
  let [origin, end] = [Infinity, now];
  for (const agent of agents) {
    const start = workedFrom(agent);
    if (start === null) continue;
    origin = Math.min(origin, start);
    end = Math.max(end, agent.endedAt ?? agent.activeAt ?? start);
  }
  return origin === Infinity ? { origin: 0, lengthMs: 1 } : { origin, lengthMs: Math.max(1, end - origin) };
}

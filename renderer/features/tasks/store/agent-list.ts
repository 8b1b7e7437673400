import type { AgentRow } from '../../../../shared/protocol/agent.ts';

/** The agents of one launch, in the order in which the script called them. */
export type AgentList = readonly AgentRow[];

function indexOfOrder(agents: AgentList, order: number): number {
  let [low, high] = [0, agents.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((agents[middle]?.order ?? order) < order) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Rows that did not change keep their identity, so they are not drawn again. */
export function mergeAgents(agents: AgentList, updates: AgentList): AgentList {
  const merged = agents.slice();
  for (const agent of updates.toSorted((a, b) => a.order - b.order)) {
    const index = indexOfOrder(merged, agent.order);
    if (index === merged.length || merged[index]?.id === agent.id) merged[index] = agent;
    else merged.splice(index, 0, agent);
  }
  return merged;
}

export function isActive({ state }: AgentRow): boolean {
  return ['running', 'approval', 'retrying', 'waiting'].includes(state.status);
}

export function hasEnded({ state }: AgentRow): boolean {
  return state.status === 'done' || state.status === 'failed' || state.status === 'stopped';
}

/** The first failed agent after `afterId`, going round at the end. */
export function nextFailure(agents: AgentList, afterId: number | null): AgentRow | undefined {
  const start = agents.findIndex((agent) => agent.id === afterId);
  const failed = (agent: AgentRow) => agent.state.status === 'failed';
  return agents.find((agent, index) => index > start && failed(agent)) ?? agents.find(failed);
}

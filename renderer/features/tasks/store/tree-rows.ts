import type { AgentRow } from '../../../../shared/protocol/agent.ts';
import type { PhaseRow } from '../../../../shared/protocol/run.ts';
import { groupFailures } from '../../../../shared/run-text.ts';
import { agentStateText } from '../status/state-text.ts';
import { type AgentList, isActive } from './agent-list.ts';

export interface Filter {
  show: 'all' | 'running' | 'approval' | 'failed';
  text: string;
}
export const NO_FILTER: Filter = { show: 'all', text: '' };

interface Placed {
  key: string;
  /** Among its siblings, from 1. */
  position: number;
  size: number;
}
type Heading = { kind: 'phase'; phase: PhaseRow } | { kind: 'error'; message: string };
export type GroupRow = Placed & Heading & { open: boolean; count: number };
export type TreeRow = GroupRow | (Placed & { kind: 'agent'; agent: AgentRow });
type Group = Heading & { key: string; agents: AgentList };

export const phaseKey = (title: string) => `phase:${title}`;
export const agentKey = (id: number) => `agent:${id}`;

export function isFiltered(filter: Filter): boolean {
  return filter.show !== 'all' || filter.text.trim() !== '';
}

export function filterAgents(agents: AgentList, filter: Filter): AgentList {
  if (!isFiltered(filter)) return agents;
  const words = filter.text.toLowerCase().split(/\s+/).filter(Boolean);
  return agents.filter((agent) => {
    if (filter.show === 'running' ? !isActive(agent) : filter.show !== 'all' && agent.state.status !== filter.show)
      return false;
    if (words.length === 0) return true;
    const text = `${agent.label} ${agent.phase} ${agent.model} ${agentStateText(agent)}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function byPhase(phases: PhaseRow[], agents: AgentList): Group[] {
  const members = Map.groupBy(agents, (agent) => agent.phase);
  return phases.map((phase) => ({
    kind: 'phase',
    key: phaseKey(phase.title),
    phase,
    agents: members.get(phase.title) ?? [],
  }));
}

function byError(agents: AgentList): Group[] {
  const failures = agents.map((agent) => ({ agent, label: agent.label, message: agentStateText(agent) }));
  return groupFailures(failures).map(({ key, message, failures: alike }) => ({
    kind: 'error',
    key: `error:${key}`,
    message,
    agents: alike.map(({ agent }) => agent),
  }));
}

/** The tree, flattened. Failed agents are grouped by their error, and all others by phase. */
export function treeRows(
  phases: PhaseRow[],
  agents: AgentList,
  filter: Filter,
  folded: ReadonlySet<string>,
): TreeRow[] {
  const shown = filterAgents(agents, filter);
  const all = filter.show === 'failed' ? byError(shown) : byPhase(phases, shown);
  const groups = isFiltered(filter) ? all.filter((group) => group.agents.length > 0) : all;
  const rows: TreeRow[] = [];
  groups.forEach(({ agents: members, ...heading }, index) => {
    const open = !folded.has(heading.key);
    rows.push({ ...heading, open, count: members.length, position: index + 1, size: groups.length });
    if (!open) return;
    members.forEach((agent, place) => {
      rows.push({ kind: 'agent', key: agentKey(agent.id), agent, position: place + 1, size: members.length });
    });
  });
  return rows;
}

/** Successful phases are folded, but for the last with agents, so that the list is never only headings. */
export function phasesToFold(phases: PhaseRow[]): Set<string> {
  const earlier = phases.slice(
    0,
    Math.max(
      0,
      phases.findLastIndex(({ counts }) => counts.total > 0),
    ),
  );
  const succeeded = ({ counts, steps = 0 }: PhaseRow) =>
    counts.total + steps > 0 && counts.done === counts.total && counts.needApproval === 0;
  return new Set(earlier.filter(succeeded).map(({ title }) => phaseKey(title)));
}

import { flushSync } from 'react-dom';
import type { AgentRow } from '../../../../shared/protocol/agent.ts';
import { showRun, useView } from '../../../state/view-store.ts';
import { setFilter, setFolded, usePane } from './pane-store.ts';
import { agentKey, filterAgents, isFiltered, NO_FILTER, phaseKey } from './tree-rows.ts';

export const PANE_ID = 'background-tasks';

export function isPaneInUse(): boolean {
  return usePane.getState().dialog !== null || Boolean(document.activeElement?.closest(`#${PANE_ID}`));
}

/** Focuses the first of `selectors` that is on screen, or else the pane. */
export function focusFirst(...selectors: string[]): void {
  const pane = document.getElementById(PANE_ID);
  const targets = selectors.flatMap((selector) => [...(pane?.querySelectorAll<HTMLElement>(selector) ?? [])]);
  (targets.find((target) => target.checkVisibility({ visibilityProperty: true })) ?? pane)?.focus();
}

/** Draws a change at once, so that the focus can go to what it shows. */
export function moveFocus(change: () => void, ...selectors: string[]): void {
  flushSync(change);
  focusFirst(...selectors);
}

export function enterRun(runId: string): void {
  moveFocus(() => showRun(runId), '[role=tree]');
}

/** Where the list stays beside the detail it keeps the focus, so that the arrows go on working. */
export function openAgent(agentId: number): void {
  moveFocus(() => usePane.setState({ agentId, activeKey: agentKey(agentId) }), '[role=tree]', '[data-agent-detail]');
}

/** Makes an agent's row the active one, lifting whatever hides it. */
export function revealAgent(agent: AgentRow): void {
  if (filterAgents([agent], usePane.getState().filter).length === 0) setFilter(NO_FILTER);
  if (usePane.getState().filter.show === 'failed') setFilter({});
  setFolded(phaseKey(agent.phase), false);
  usePane.setState({ tab: 'Agents', activeKey: agentKey(agent.id) });
}

export const runSelector = (runId?: string | null) => `[data-run-id="${CSS.escape(runId ?? '')}"]`;

export function showAllRuns(): void {
  moveFocus(() => showRun(null), runSelector(useView.getState().selectedRunId));
}

export function goBack(): void {
  const { agentId, filter } = usePane.getState();
  if (agentId !== null) moveFocus(() => usePane.setState({ agentId: null }), '[role=tree]');
  else if (isFiltered(filter)) moveFocus(() => setFilter(NO_FILTER), '[role=tree]');
  else showAllRuns();
}

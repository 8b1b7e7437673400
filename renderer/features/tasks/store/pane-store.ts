import { create } from 'zustand';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { useApp } from '../../../state/app-store.ts';
import { useView } from '../../../state/view-store.ts';
import { type Filter, isFiltered, NO_FILTER, phasesToFold } from './tree-rows.ts';

export const TABS = ['Agents', 'Result', 'Changes', 'Log', 'Script'] as const;

export type RunDialog =
  | { kind: 'relaunch'; retryFailed?: boolean; force?: number[]; edit?: boolean }
  | { kind: 'save'; script: string }
  | { kind: 'update' }
  | { kind: 'stop' }
  | { kind: 'agent'; action: 'stopAgent' | 'restartAgent'; agentId: number }
  | { kind: 'delete' };

/** Where the user is inside the selected run. */
interface PaneState {
  tab: (typeof TABS)[number];
  filter: Filter;
  folded: ReadonlySet<string>;
  /** The tree's active row. */
  activeKey: string | null;
  /** The agent whose detail is open. */
  agentId: number | null;
  /** The pointer is over the tree, so nothing may push its rows. */
  pointing: boolean;
  dialog: RunDialog | null;
}

export function selectedRun(): RunRow | undefined {
  return useApp.getState().runs.get(useView.getState().selectedRunId ?? '');
}

function freshState(): PaneState {
  const folded = phasesToFold(selectedRun()?.phases ?? []);
  return { tab: 'Agents', filter: NO_FILTER, folded, activeKey: null, agentId: null, pointing: false, dialog: null };
}

export const usePane = create<PaneState>(freshState);

useView.subscribe((view, before) => {
  if (view.selectedRunId !== before.selectedRunId) usePane.setState(freshState());
});

useApp.subscribe(({ project }, before) => {
  if (before.project && project?.path !== before.project.path) useView.setState({ selectedRunId: null });
});

// Phases fold as they succeed, and unfold if they get more work. Nothing moves while the user is in the list.
useApp.subscribe((_, before) => {
  const run = selectedRun();
  const { folded, filter, activeKey, pointing } = usePane.getState();
  if (!run || pointing || activeKey !== null || isFiltered(filter)) return;
  const [was, now] = [phasesToFold(before.runs.get(run.id)?.phases ?? []), phasesToFold(run.phases)];
  if (was.symmetricDifference(now).size > 0) usePane.setState({ folded: folded.difference(was).union(now) });
});

/** A filter unfolds everything, since a match that can't be seen is no use. */
export function setFilter(change: Partial<Filter>): void {
  usePane.setState(({ filter }) => ({ filter: { ...filter, ...change }, folded: new Set(), tab: 'Agents' }));
}

export function setFolded(key: string, isFolded: boolean): void {
  usePane.setState(({ folded }) => ({ folded: folded[isFolded ? 'union' : 'difference'](new Set([key])) }));
}

export function showRunDialog(dialog: RunDialog | null): void {
  usePane.setState({ dialog });
}

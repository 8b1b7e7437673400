import { create } from 'zustand';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { finishedCount } from '../../../../shared/run-text.ts';
import { useQuery } from '../../../state/use-query.ts';

/** The feed has no event for a change that is applied, dropped or reverted. */
const useReloads = create(() => 0);

export function reloadChanges(): void {
  useReloads.setState((count) => count + 1);
}

export function useChanges(run: RunRow) {
  return useQuery('change.list', { runId: run.id }, `${run.status} ${finishedCount(run.counts)} ${useReloads()}`);
}

import { Problem } from '../../../../shared/problem.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { missingProject } from '../../agents/obstacles.ts';
import { storeProblem } from '../../store/database.ts';
import type { RunRecord } from '../../store/run-record.ts';
import { type Beginning, beginLaunch } from './begin.ts';
import { Launch } from './launch.ts';
import { interruptOrphans } from './stored-runs.ts';
import type { RunPorts } from '../ports.ts';
import { loadRunConfig, type RunConfig } from './run-config.ts';
import { noSuchRun } from '../steering/names.ts';
import { runRow } from '../progress/rows.ts';

export type Registry = ReturnType<typeof createRegistry>;

/** Knows where each run is: live in this process, or in the store. */
export function createRegistry(ports: RunPorts) {
  const live = new Map<string, Launch>();
  /** Runs whose ending the store could not take, which would otherwise read as still running. */
  const unstored = new Map<string, RunRecord>();
  const listeners = new Set<(run: RunRow) => void>();

  function sweep(): void {
    try {
      for (const run of interruptOrphans(ports, (runId) => live.has(runId)))
        if (unstored.has(run.id))
          ports.publish(`run ${run.id}`, () => ({ type: 'run.updated', run: runRow(current(run)) }));
    } catch (error) {
      // Reading goes on while the disk is full, and the next sweep tries again.
      if (!storeProblem(error)) throw error;
    }
  }

  function current(stored: RunRecord): RunRecord {
    const ended = unstored.get(stored.id);
    // Once any process has stopped or relaunched the run, the stored record is newer than the one in memory.
    const stands = ended?.launch === stored.launch && stored.state.status !== 'stopped';
    return live.get(stored.id)?.progress.record() ?? (stands ? ended : stored);
  }

  function record(runId: string): RunRecord {
    const launch = live.get(runId);
    if (launch) return launch.progress.record();
    sweep();
    const stored = ports.runs.find(runId);
    if (!stored) throw noSuchRun(ports.runs, runId);
    return current(stored);
  }

  /** A run's owner takes another process's Pause or Stop only at its next tick, and the row must not wait for that. */
  function rowOf(run: RunRecord): RunRow {
    const row = runRow(run);
    if (row.status !== 'running') return row;
    const asked = ports.runs.waitingControls(run.id).map(({ action }) => action);
    if (asked.includes('stop')) return { ...row, pending: 'stopping' };
    return asked.includes('pause') ? { ...row, pending: row.pending ?? 'pausing' } : row;
  }

  function execute(run: RunRecord, runConfig: RunConfig): void {
    const launch = new Launch(ports, run, runConfig, (previous) => {
      const next = loadRunConfig(ports, run.id);
      execute(beginLaunch(ports, { runConfig: next, newScript: false, followsAtOnce: true }, previous), next);
    });
    live.set(run.id, launch);
    ports.models.batches.review(run.id);
    void launch.settled.then(({ run: settled, stored }) => {
      if (live.get(run.id) !== launch) return;
      live.delete(run.id);
      if (stored) ports.models.batches.review(run.id);
      if (!stored) unstored.set(run.id, settled);
      for (const listener of listeners) listener(runRow(settled));
    });
  }

  return {
    live,
    sweep,
    current,
    rowOf,
    row: (runId: string): RunRow => rowOf(record(runId)),
    begin: (beginning: Beginning): RunRecord => {
      const missing = missingProject(beginning.runConfig.plan.project, ports.clock);
      if (missing) throw new Problem('no-folder', missing.message);
      const run = beginLaunch(ports, beginning, beginning.previous && record(beginning.previous.id));
      execute(run, beginning.runConfig);
      return run;
    },
    onSettled: (listener: (run: RunRow) => void): (() => void) => {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

import type { RunRow } from '../../../shared/protocol/run.ts';
import type { RunPorts } from '../runs/ports.ts';
import type { Registry } from '../runs/lifecycle/registry.ts';
import { createChangeStore } from '../store/changes.ts';
import type { Db } from '../store/database.ts';
import { every } from '../system/clock.ts';
import { agentRow, runRow } from '../runs/progress/rows.ts';

const POLL_MS = 250;

/** Publishes what other processes do to runs, and notices when they die. Returns the function that stops it. */
export function followOtherProcesses(db: Db, ports: RunPorts, registry: Registry, onFault: (error: unknown) => void) {
  const { runs, calls, notes, publish, models } = ports;
  const dataVersion = db.prepare<[], number>('PRAGMA data_version').pluck();
  const lastLines = new Map<string, number>();
  let seen = { version: dataVersion.get(), revision: runs.revision() };

  const changes = createChangeStore(db);
  let changesSeen = changes.revision();

  /** This process's own writes count too, so that a second window hears of them. */
  function tellOfChanges(): void {
    const revision = changes.revision();
    if (revision !== changesSeen) publish('changes', () => ({ type: 'changes.updated' }));
    changesSeen = revision;
  }

  let notesSeen = notes.count();

  function tellOfNotes(): void {
    const count = notes.count();
    if (count !== notesSeen) publish('notes', () => ({ type: 'notes.updated' }));
    notesSeen = count;
  }

  function tell(run: RunRow, afterRevision: number): void {
    const { id: runId, launch } = run;
    const key = `${runId} ${launch}`;
    const agents = calls.agentsOf(runId, launch, afterRevision).map(agentRow);
    const lines = runs.log(run, lastLines.get(key));
    if (run.status === 'running') lastLines.set(key, lines.at(-1)?.id ?? lastLines.get(key) ?? 0);
    else lastLines.delete(key);
    publish(`run ${runId}`, () => ({ type: 'run.updated', run }));
    publish(`followed ${key} ${afterRevision}`, () => [
      { type: 'agents.updated', runId, launch, agents },
      { type: 'run.logged', runId, launch, lines },
    ]);
  }

  const readChanges = db.transaction(() => {
    const version = dataVersion.get();
    if (version !== seen.version) {
      for (const run of runs.changedSince(seen.revision).map(runRow))
        if (!registry.live.has(run.id)) tell(run, seen.revision);
      publish('day', () => ({ type: 'day.updated', day: models.dayView() }));
    }
    seen = { version, revision: runs.revision() };
  });

  return every(ports.clock, POLL_MS, () => {
    try {
      readChanges();
      tellOfChanges();
      tellOfNotes();
      registry.sweep();
    } catch (error) {
      onFault(error);
    }
  });
}

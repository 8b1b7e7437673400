import { Problem } from '../../../shared/problem.ts';
import type { Change, ChangedFile, ChangeOutcome } from '../../../shared/protocol/change.ts';
import type { Env, Places } from '../../config/places.ts';
import { type ChangeRecord, type ChangeStore, createChangeStore, type Step } from '../../store/changes.ts';
import type { Db } from '../../store/database.ts';
import { createLocks } from '../../system/locks.ts';
import { signalProcess } from '../../system/process-tree.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { diffFile } from '../files/file-diff.ts';
import { gitEnv } from '../git/git.ts';
import { capped } from '../output.ts';
import { runFolder } from '../worktrees/launch-snapshot.ts';
import { discardWorktree, leaveWorktree } from '../worktrees/worktrees.ts';
import { applyMoves } from './apply-steps.ts';
import { loadStep, versionsFolder } from './steps.ts';

const MAX_DIFF_CHARS = 2_000_000;
const withLock = createLocks();

export type Changes = ReturnType<typeof createChanges>;

interface Ports {
  store: ChangeStore;
  places: Places;
  env: Env;
}

/** What runs' agents changed, for the user to review. `env` is where git is found, for merging. */
export function createChanges({ db, places, env = {} }: { db: Db; places: Places; env?: Env }) {
  const store = createChangeStore(db);
  const ports = { store, places, env: gitEnv(env) };
  return {
    async list(runId: string): Promise<Change[]> {
      const changes = (await recordsOf(ports, runId)).map(({ id, agentId, label, place, status }) => {
        return { id, agentId, label, place, status, files: filesOf(store.steps(id)) };
      });
      return changes.filter(({ files }) => files.length > 0);
    },
    diff: (runId: string, id: number) => diffOf(ports, runId, id),
    apply: (runId: string, ids: number[]) => withLock('review', () => moveTo(ports, runId, ids, 'applied')),
    revert: (runId: string, ids: number[]) => withLock('review', () => moveTo(ports, runId, ids, 'reverted')),
    drop: (runId: string, ids: number[]) => withLock('review', () => drop(ports, runId, ids)),
    /** Whether deleting the run could lose work that exists only in a worktree. */
    hasPending: (runId: string): boolean =>
      store.ofRun(runId).some(({ id, status, ownerPid }) => {
        return status === 'pending' && (ownerPid !== null || store.steps(id).length > 0);
      }),
    async removeRun(runId: string): Promise<void> {
      for (const change of store.ofRun(runId)) if (change.status === 'pending') await discardWorktree(places, change);
      for (const folder of [runFolder(places, runId), versionsFolder(places, runId)]) await removeTree(folder);
      store.removeRun(runId);
    },
  };
}

/** A process that died never saved its agents' work for review, so that is done here. */
async function recordsOf(ports: Ports, runId: string): Promise<ChangeRecord[]> {
  for (const change of ports.store.ofRun(runId)) {
    if (change.ownerPid !== null && !signalProcess(change.ownerPid, 0)) await leaveWorktree(ports, change, false);
  }
  return ports.store.ofRun(runId);
}

async function chosen(ports: Ports, runId: string, ids: number[]): Promise<ChangeRecord[]> {
  const records = new Map((await recordsOf(ports, runId)).map((change) => [change.id, change]));
  return [...new Set(ids)].map((id) => {
    const change = records.get(id);
    if (!change) throw new Problem('no-change', `This run has no change ${id}. Open its changes again.`);
    return change;
  });
}

function assertIdle(changes: ChangeRecord[]): void {
  const busy = changes.find(({ ownerPid }) => ownerPid !== null);
  if (busy) throw new Problem('change-busy', `${busy.label} is still at work. Wait for it, or stop it first.`);
}

function filesOf(steps: Step[]): ChangedFile[] {
  return [...Map.groupBy(steps, (step) => step.path)].map(([path, own]) => {
    const sum = (key: 'added' | 'removed') => own.reduce((total, step) => total + step[key], 0);
    const kind = own.at(-1)?.afterHash === null ? 'deleted' : own[0]?.beforeHash === null ? 'added' : 'modified';
    return { path, kind, added: sum('added'), removed: sum('removed') };
  });
}

async function diffOf(ports: Ports, runId: string, id: number): Promise<string> {
  await chosen(ports, runId, [id]);
  let text = '';
  for (const step of ports.store.steps(id)) {
    const { before, after } = await loadStep(versionsFolder(ports.places, runId), step);
    text += (await diffFile(step.path, before, after)).text;
  }
  return capped(text, MAX_DIFF_CHARS);
}

async function moveTo(
  ports: Ports,
  runId: string,
  ids: number[],
  goal: 'applied' | 'reverted',
): Promise<ChangeOutcome> {
  const { store, places } = ports;
  const changes = (await chosen(ports, runId, ids)).filter(({ status }) => status !== goal);
  assertIdle(changes);
  const unfit = changes.find(({ status }) => status === 'dropped' || (goal === 'reverted' && status === 'pending'));
  if (unfit)
    throw new Problem('change-state', `The changes of ${unfit.label} are ${unfit.status}, so can’t be ${goal}.`);

  const forward = goal === 'applied';
  const steps = changes.flatMap(({ id, folder }) => store.steps(id).map((step) => ({ step, folder })));
  steps.sort((a, b) => (forward ? a.step.id - b.step.id : b.step.id - a.step.id));
  const moves = steps.map(({ step, folder }) => ({
    folder,
    name: step.path,
    async load() {
      const { before, after } = await loadStep(versionsFolder(places, runId), step);
      return forward ? { from: before, to: after } : { from: after, to: before };
    },
  }));
  const outcome = await applyMoves(moves, ports.env);
  if (outcome.conflicts.length === 0) await settle(ports, changes, goal);
  return outcome;
}

async function drop(ports: Ports, runId: string, ids: number[]): Promise<void> {
  const changes = (await chosen(ports, runId, ids)).filter(({ status }) => status !== 'dropped');
  assertIdle(changes);
  const unfit = changes.find(({ status }) => status !== 'pending');
  if (unfit)
    throw new Problem('change-state', `The changes of ${unfit.label} are ${unfit.status}, so can’t be dropped.`);
  await settle(ports, changes, 'dropped');
}

async function settle({ store, places }: Ports, changes: ChangeRecord[], status: Change['status']): Promise<void> {
  store.atomically(() => changes.forEach(({ id }) => store.setStatus(id, status)));
  for (const change of changes) if (change.status === 'pending') await discardWorktree(places, change);
}

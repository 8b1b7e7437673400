import { Problem } from '../../../../shared/problem.ts';
import { isReady, landingOf } from '../../../../shared/landing.ts';
import type {
  Change,
  ChangedFile,
  ChangeOutcome,
  CommitRequest,
  CommitOptions,
  Landing,
} from '../../../../shared/protocol/change.ts';
import type { Env, Places } from '../../config/places.ts';
import { type ChangeRecord, createChangeStore, DOUBT, type FileEdit } from '../../store/changes.ts';
import type { Db } from '../../store/database.ts';
import { createOwner } from '../../store/owner.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { diffFile } from '../files/file-diff.ts';
import { gitEnv } from '../git/git.ts';
import { capped } from '../output.ts';
import { runFolder } from '../worktrees/launch-snapshot.ts';
import { discardWorktrees, noteApplied } from '../worktrees/after-review.ts';
import { removeSparesOf } from '../worktrees/spares.ts';
import { leaveWorktree, editsSoFar } from '../worktrees/worktrees.ts';
import { commitChanges, findCommitTarget } from './commit.ts';
import { moveEachAgent } from './conflicts.ts';
import type { ChangePorts, Goal } from './move-edits.ts';
import { asWrite, withReviewLock } from './review-lock.ts';
import { recordKilledCommands } from './killed-commands.ts';
import { loadEdit, versionsFolder } from './edits.ts';

const MAX_DIFF_CHARS = 2_000_000;

const review = <Value>(work: () => Promise<Value>) => withReviewLock(() => asWrite(work));

/** What runs' agents changed, for the user to review. `env` is where git is found, for merging. */
export function createChanges({ db, places, env = {} }: { db: Db; places: Places; env?: Env }) {
  const store = createChangeStore(db);
  const ports = { store, places, env: gitEnv(env) };
  async function list(runId: string): Promise<Change[]> {
    await recordKilledCommands({ db, places, env }, runId);
    const records = asShown(ports, runId, await recordsOf(ports, runId));
    const changes = records.map(({ id, agentId, label, place, status, caution, owner }) => {
      const contents = { files: filesOf(store.edits(id)), unrecorded: store.unrecorded(id) };
      return { id, agentId, label, place, status, caution, working: owner !== null, ...contents };
    });
    return changes.filter(({ files, unrecorded, working }) => working || files.length + unrecorded.length > 0);
  }
  const ready = async (runId: string) => (await list(runId)).filter(isReady);
  const apply = (runId: string, ids: number[], keep: string[] = []) =>
    review(() => moveTo(ports, runId, ids, 'applied', keep));
  return {
    list,
    /** The worktree changes of agents that finished well. Their paths start from the top of the repository. */
    ready,
    /** Applies those changes. A caller that has had their files permitted passes the ones that it asked about. */
    async applyReady(runId: string, permitted?: Change[]): Promise<Landing> {
      const changes = permitted ?? (await ready(runId));
      const ids = changes.map(({ id }) => id);
      return landingOf(changes, await apply(runId, ids));
    },
    diff: (runId: string, id: number) => diffOf(ports, runId, id),
    apply,
    revert: (runId: string, ids: number[], keep: string[] = []) =>
      review(() => moveTo(ports, runId, ids, 'reverted', keep)),
    drop: (runId: string, ids: number[]) => review(() => drop(ports, runId, ids)),
    async checkCommit(root: string, options: CommitOptions): Promise<void> {
      await findCommitTarget(root, env, options);
    },
    commit: (root: string, request: CommitRequest) => review(() => commit(ports, { root, env }, request)),
    /** Whether deleting the run could lose work that exists only in a worktree, or a reverted edit that may be the user's own. */
    hasPending: (runId: string): boolean =>
      asShown(ports, runId, store.ofRun(runId)).some(({ id, status, owner }) => {
        if (status === 'reverted') return store.edits(id).some((edit) => edit.uncertain !== DOUBT.none);
        return status === 'pending' && (owner !== null || store.edits(id).length + store.unrecorded(id).length > 0);
      }),
    async removeRun(runId: string): Promise<void> {
      await discardWorktrees(
        places,
        store.ofRun(runId).filter(({ status }) => status === 'pending'),
      );
      await removeSparesOf(runFolder(places, runId));
      for (const folder of [runFolder(places, runId), versionsFolder(places, runId)]) await removeTree(folder);
      store.removeRun(runId);
    },
  };
}

/** A process that died never saved its agents' work for review, so that is done here. */
async function recordsOf(ports: ChangePorts, runId: string): Promise<ChangeRecord[]> {
  const owners = createOwner(ports.places.home);
  for (const change of ports.store.ofRun(runId)) {
    if (change.owner !== null && !owners.isAlive(change.owner)) await leaveWorktree(ports, change, 'unfinished');
  }
  return ports.store.ofRun(runId);
}

/** The work of an agent that was replaced reads as that of one that started over. */
function asShown({ store }: ChangePorts, runId: string, records: ChangeRecord[]): ChangeRecord[] {
  const replaced = store.replaced(runId);
  return records.map((change) => {
    if (!replaced.has(change.id)) return change;
    return { ...change, status: 'dropped', caution: change.caution === 'ignored' ? 'ignored' : 'superseded' };
  });
}

async function chosen(ports: ChangePorts, runId: string, ids: number[]): Promise<ChangeRecord[]> {
  const records = new Map((await recordsOf(ports, runId)).map((change) => [change.id, change]));
  return [...new Set(ids)].map((id) => {
    const change = records.get(id);
    if (!change) throw new Problem('no-change', `This run has no change ${id}. Open its changes again.`);
    return change;
  });
}

function assertIdle(changes: ChangeRecord[]): void {
  const busy = changes.find(({ owner }) => owner !== null);
  if (busy) throw new Problem('change-busy', `${busy.label} is still at work. Wait for it, or stop it first.`);
}

function assertAll(changes: ChangeRecord[], needed: Change['status'], goal: string): void {
  const unfit = changes.find(({ status }) => status !== needed);
  if (unfit)
    throw new Problem('change-state', `The changes of ${unfit.label} are ${unfit.status}, so can’t be ${goal}.`);
}

function filesOf(edits: FileEdit[]): ChangedFile[] {
  return [...Map.groupBy(edits, (edit) => edit.path)].map(([path, own]) => {
    const sum = (key: 'added' | 'removed') => own.reduce((total, edit) => total + edit[key], 0);
    const kind = own.at(-1)?.afterHash === null ? 'deleted' : own[0]?.beforeHash === null ? 'added' : 'modified';
    return {
      path,
      kind,
      added: sum('added'),
      removed: sum('removed'),
      uncertain: own.some((edit) => edit.uncertain === DOUBT.whole),
    };
  });
}

async function diffOf(ports: ChangePorts, runId: string, id: number): Promise<string> {
  const [change] = await chosen(ports, runId, [id]);
  let text = '';
  for (const edit of change?.owner ? await editsSoFar(ports.places, change) : ports.store.edits(id)) {
    const { before, after } = await loadEdit(versionsFolder(ports.places, runId), edit);
    text += (await diffFile(edit.path, before, after)).text;
  }
  return capped(text, MAX_DIFF_CHARS);
}

async function moveTo(
  ports: ChangePorts,
  runId: string,
  ids: number[],
  goal: Goal,
  keep: string[],
): Promise<ChangeOutcome> {
  const { store, places } = ports;
  const changes = (await chosen(ports, runId, ids)).filter(({ status }) => status !== goal);
  assertIdle(changes);
  if (goal === 'reverted') assertAll(changes, 'applied', goal);

  const conflicts = await moveEachAgent(ports, changes, goal, new Set(keep));
  const blocked = new Set(conflicts.map(({ agentId }) => agentId));
  const moved = changes.filter(({ agentId }) => !blocked.has(agentId));
  const waiting = new Set(store.ofRun(runId).flatMap(({ id, status }) => (status === 'pending' ? id : [])));
  const fromWorktrees = moved.filter(({ status }) => status === 'pending');
  for (const change of fromWorktrees) if (waiting.has(change.id)) await noteApplied(ports, change);
  // A worktree that holds the only copy of a file stays until the run is deleted.
  await discardWorktrees(
    places,
    fromWorktrees.filter(({ id }) => !waiting.has(id) && store.unrecorded(id).length === 0),
  );
  const unrecorded = [...new Set(moved.flatMap(({ id }) => store.unrecorded(id)))];
  return { conflicts, ...(unrecorded.length > 0 && { unrecorded }) };
}

async function commit(ports: ChangePorts, { root, env }: { root: string; env: Env }, request: CommitRequest) {
  const changes = await chosen(ports, request.runId, request.ids);
  assertAll(changes, 'applied', 'committed');
  return commitChanges(ports, await findCommitTarget(root, env, request), changes, request);
}

async function drop(ports: ChangePorts, runId: string, ids: number[]): Promise<void> {
  const changes = (await chosen(ports, runId, ids)).filter(({ status }) => status !== 'dropped');
  assertIdle(changes);
  assertAll(changes, 'pending', 'dropped');
  ports.store.atomically(() => changes.forEach(({ id }) => ports.store.setStatus(id, 'dropped')));
  await discardWorktrees(ports.places, changes);
}

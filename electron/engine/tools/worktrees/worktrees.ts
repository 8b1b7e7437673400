import fs from 'node:fs';
import path from 'node:path';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { Requester } from '../../../../shared/protocol/approval.ts';
import { type Caution, EVERY_PATH } from '../../../../shared/protocol/change.ts';
import type { Places } from '../../config/places.ts';
import { type ChangeRecord, type ChangeStore, createChangeStore, type FileEdit } from '../../store/changes.ts';
import { createOwner } from '../../store/owner.ts';
import { versionsFolder } from '../changes/edits.ts';
import type { ToolSessionOptions } from '../contract.ts';
import type { ToolPorts } from '../tool.ts';
import { discardWorktrees } from './after-review.ts';
import { publishBranches } from './branches.ts';
import { type Capture, captureWorktree } from './capture.ts';
import { checkOut, releaseCheckout, removeCheckout, removeFiles } from './checkout.ts';
import { type LaunchSnapshot, saveSnapshot, snapshotFor, snapshotOf } from './launch-snapshot.ts';
import { mayHaveHistory } from './own-repository.ts';
import { limit, placeOf, withLock, type WorktreePlace } from './place.ts';
import { restoreWork } from './restore.ts';
import { countAsOpen, trimSpares } from './spares.ts';

/** An `unfinished` agent may come back to its worktree. */
type Ending = 'done' | 'failed' | 'unfinished';

interface Ports {
  store: ChangeStore;
  places: Places;
}

export interface Worktree {
  folder: string;
  /** The project's root within it. */
  workspace: string;
  /** The user's own working tree. */
  checkout: string;
  /** The commit of the files that it started with. */
  commit: string;
  /** The project had those files at this time, by the system's clock. */
  takenAt: number;
  /** What the worktree's git reads from outside it. */
  launchObjects: string;
  /** Says that the agent means to save this file, so that it is applied even if git ignores it. */
  noteWrite(file: string): void;
  close(ending: Ending): Promise<void>;
}

const worktreeChanges = (store: ChangeStore, { runId, agentId }: { runId: string; agentId: number }) =>
  store.ofAgent(runId, agentId).filter(({ place }) => place === 'worktree');

type Opening = Pick<ToolSessionOptions, 'startsOver' | 'calledAt'>;

/** With `startsOver`, the agent remembers no earlier attempt, so it gets none of that attempt's edits either. */
export async function openWorktree(ports: ToolPorts, requester: Requester, opening: Opening): Promise<Worktree> {
  const uncount = countAsOpen(ports.places.home);
  try {
    const worktree = await prepareWorktree(ports, requester, opening);
    const close = async (ending: Ending) => {
      await worktree.close(ending).finally(uncount);
      await trimSpares(ports.places.home, path.dirname(worktree.folder));
    };
    return { ...worktree, close };
  } catch (error) {
    uncount();
    throw error;
  }
}

async function prepareWorktree(ports: ToolPorts, requester: Requester, opening: Opening): Promise<Worktree> {
  const { runId, agentId, label } = requester;
  if (runId === undefined || agentId === undefined) throw new Problem('no-run', 'Only a run’s agent can be isolated.');
  const store = createChangeStore(ports.db);
  const [own, agent] = [
    { store, places: ports.places },
    { runId, agentId },
  ];
  const place = placeOf(ports.places, agent);
  if (opening.startsOver) await setAside(own, agent);
  const isUnderWay = store.current(runId, agentId, 'worktree') !== undefined;
  const launch = (isUnderWay ? await snapshotOf(place) : null) ?? (await snapshotFor(ports, runId, opening.calledAt));
  const owner = createOwner(ports.places.home);
  const change = await withLock(place.folder, async () => {
    const pending = store.current(runId, agentId, 'worktree');
    if (!pending || !fs.existsSync(place.index)) {
      await limit(() => rebuild(own, launch, place, pending)).catch((error: unknown) => {
        throw new Problem('no-worktree', `Its worktree could not be made: ${messageOf(error)}`);
      });
    }
    const fresh = { ...agent, label, folder: launch.checkout, owner: null, caution: 'unfinished' as const };
    const record = pending ?? store.add({ ...fresh, place: 'worktree', status: 'pending' });
    owner.acquire();
    store.setOwner(record.id, owner.id);
    return { ...record, owner: owner.id };
  });
  return {
    folder: place.folder,
    workspace: path.resolve(place.folder, launch.prefix),
    checkout: launch.checkout,
    commit: launch.commit,
    takenAt: launch.takenAt,
    launchObjects: path.join(place.run, 'objects'),
    noteWrite: (file) =>
      fs.appendFileSync(place.written, `${path.relative(place.folder, file).replaceAll(path.sep, '/')}\0`),
    close: (ending) => leaveWorktree(own, change, ending).finally(() => owner.release()),
  };
}

/** Drops what earlier attempts left waiting. It is still listed, and can still be applied. */
async function setAside(ports: Ports, agent: { runId: string; agentId: number }): Promise<void> {
  const { store, places } = ports;
  const killed = store.current(agent.runId, agent.agentId, 'worktree');
  if (killed?.owner) await leaveWorktree(ports, killed, 'unfinished');
  for (const change of worktreeChanges(store, agent)) {
    const waits = change.status === 'pending';
    store.atomically(() => {
      if (waits || change.caution === 'unfinished') store.setCaution(change.id, 'superseded');
      if (waits) store.setStatus(change.id, 'dropped');
    });
    if (waits) await discardWorktrees(places, [change]);
  }
}

/** Checks the snapshot out. An agent that comes back after it gave up its checkout also gets back its work. */
async function rebuild(ports: Ports, launch: LaunchSnapshot, place: WorktreePlace, pending?: ChangeRecord) {
  await (pending ? removeFiles(place) : removeCheckout(place));
  await saveSnapshot(place, launch);
  await checkOut(launch, place);
  if (pending) await restoreWork(ports, launch, place, pending);
  // Done last, because the index's presence shows that the checkout is complete.
  fs.renameSync(place.draft, place.index);
}

/** What an agent that is still at work has changed. */
export async function editsSoFar(places: Places, change: ChangeRecord): Promise<FileEdit[]> {
  const place = placeOf(places, change);
  return withLock(place.folder, async () => {
    const launch = await snapshotOf(place);
    if (!launch || !fs.existsSync(place.index)) return [];
    return (await limit(() => captureWorktree(launch, place, versionsFolder(places, change.runId)))).edits;
  });
}

/** Saves the agent's work for review. An agent that has ended gives up its checkout, unless some work is only there. */
export async function leaveWorktree({ store, places }: Ports, change: ChangeRecord, ending: Ending): Promise<void> {
  const place = placeOf(places, change);
  await withLock(place.folder, async () => {
    const launch = await snapshotOf(place);
    const current = store.current(change.runId, change.agentId, 'worktree');
    if (current?.id !== change.id || (current.owner ?? change.owner) !== change.owner) return;
    if (!launch || !fs.existsSync(place.folder) || !fs.existsSync(place.index)) {
      store.setOwner(change.id, null);
      return;
    }
    const hasHistory = mayHaveHistory(launch, place);
    // A worktree that can't be read is kept, and says so. It must not fail the run, or hide other agents' changes.
    const [captured, published] = await Promise.allSettled([
      limit(() => captureWorktree(launch, place, versionsFolder(places, change.runId))),
      !hasHistory || publishBranches(launch, place),
    ]);
    const found: Capture =
      captured.status === 'fulfilled' ? captured.value : { edits: [], ignored: [], unrecorded: [EVERY_PATH] };
    store.atomically(() => saveCapture(store, change, found, ending));
    const isSafe = published.status === 'fulfilled' && published.value;
    if (found.unrecorded.length > 0 || ending === 'unfinished' || !isSafe) return;
    // Such files, like a report in an ignored folder, can't be committed, so they stay on disk until they are reviewed.
    if (found.hasEditsOutsideGit) return;
    await releaseCheckout(launch, place, { touched: found.touched, keepsGit: hasHistory && found.edits.length > 0 });
    if (found.edits.length > 0) return;
    await removeCheckout(place);
    store.remove(change.id);
  });
}

function saveCapture(store: ChangeStore, change: ChangeRecord, found: Capture, ending: Ending): void {
  const all = worktreeChanges(store, change);
  const cutOff = new Map(store.edits(change.id).flatMap((edit) => (edit.merged ? [[edit.path, edit]] : [])));
  store.clear(change.id);
  store.addEdits(change.id, found.edits);
  // An Apply that crashed may have written some of these files. If that were forgotten, Revert would leave them in.
  for (const { id, path, afterHash } of cutOff.size > 0 ? store.edits(change.id) : []) {
    const earlier = cutOff.get(path);
    if (earlier?.merged && earlier.afterHash === afterHash) store.setMerged(id, JSON.parse(earlier.merged) as FileEdit);
  }
  for (const name of found.unrecorded) store.addUnrecorded(change.id, name);
  store.setOwner(change.id, null);
  store.setCaution(change.id, cautionOf(all, found, ending));
  for (const { id, status, caution } of all) if (status === 'pending' && caution === 'ignored') store.remove(id);
  if (found.ignored.length === 0) return;
  store.addEdits(store.add({ ...change, owner: null, caution: 'ignored' }).id, found.ignored);
}

function cautionOf(all: ChangeRecord[], found: Capture, ending: Ending): Caution | null {
  if (ending !== 'done') return ending;
  if (found.unrecorded.length > 0) return 'unreadable';
  const wasLost = ({ status, caution }: ChangeRecord) =>
    caution === 'unfinished' && ['dropped', 'reverted'].includes(status);
  return all.some(wasLost) ? 'partlyDropped' : null;
}

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import pLimit from 'p-limit';
import { Problem } from '../../../shared/problem.ts';
import type { Requester } from '../../../shared/protocol/approval.ts';
import type { Places } from '../../config/places.ts';
import { type ChangeRecord, type ChangeStore, createChangeStore } from '../../store/changes.ts';
import { createLocks } from '../../system/locks.ts';
import { versionsFolder } from '../changes/steps.ts';
import type { ToolPorts } from '../tool.ts';
import { deleteBranch, publishBranches, worktreeSteps } from './capture.ts';
import { checkOut, removeCheckout, worktreePlace } from './checkout.ts';
import { readSnapshot, runFolder, snapshotOf } from './launch-snapshot.ts';

const limit = pLimit(os.availableParallelism());
const withLock = createLocks();

export interface Worktree {
  folder: string;
  /** The project's root within it. */
  workspace: string;
  /** The user's own working tree. */
  checkout: string;
  /** What the worktree's git reads from outside it. */
  launchObjects: string;
  close(finished: boolean): Promise<void>;
}

const placeOf = (places: Places, { runId, agentId }: { runId: string; agentId: number }) =>
  worktreePlace(runFolder(places, runId), agentId);

export async function openWorktree(ports: ToolPorts, { runId, agentId, label }: Requester): Promise<Worktree> {
  if (runId === undefined || agentId === undefined) throw new Problem('no-run', 'Only a run’s agent can be isolated.');
  const launch = await snapshotOf(ports, runId);
  const store = createChangeStore(ports.db);
  const place = placeOf(ports.places, { runId, agentId });
  const change = await withLock(place.folder, async () => {
    const pending = store.current(runId, agentId, 'worktree');
    if (!pending || !fs.existsSync(place.index)) {
      await removeCheckout(place);
      await limit(() => checkOut(launch, place));
    }
    const fresh = { runId, agentId, label, folder: launch.checkout, ownerPid: null };
    const record = pending ?? store.add({ ...fresh, place: 'worktree', status: 'pending' });
    store.setOwner(record.id, process.pid);
    return record;
  });
  return {
    folder: place.folder,
    workspace: path.resolve(place.folder, launch.prefix),
    checkout: launch.checkout,
    launchObjects: path.join(place.run, 'objects'),
    close: (finished) => leaveWorktree({ store, places: ports.places }, change, finished),
  };
}

/** Saves the agent's work for review. With none, a finished agent's worktree is removed. */
export async function leaveWorktree(
  { store, places }: { store: ChangeStore; places: Places },
  change: ChangeRecord,
  finished: boolean,
): Promise<void> {
  const place = placeOf(places, change);
  await withLock(place.folder, async () => {
    const launch = await readSnapshot(place.run);
    if (store.current(change.runId, change.agentId, 'worktree')?.id !== change.id) return;
    if (!launch || !fs.existsSync(place.folder) || !fs.existsSync(place.index)) {
      store.setOwner(change.id, null);
      return;
    }
    const steps = await limit(() => worktreeSteps(launch, place, versionsFolder(places, change.runId)));
    const published = await publishBranches(launch, place);
    store.atomically(() => {
      store.removeSteps(change.id);
      store.addSteps(change.id, steps);
      store.setOwner(change.id, null);
    });
    if (steps.length > 0 || !finished || !published) return;
    await removeCheckout(place);
    store.remove(change.id);
  });
}

/** Once the user has applied or dropped its changes. */
export async function discardWorktree(places: Places, change: ChangeRecord): Promise<void> {
  const place = placeOf(places, change);
  await withLock(place.folder, async () => {
    const launch = await readSnapshot(place.run);
    if (launch) await deleteBranch(launch, place.branch);
    await removeCheckout(place);
  });
}

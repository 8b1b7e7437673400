import fs from 'node:fs';
import type { Places } from '../../config/places.ts';
import type { ChangeRecord, ChangeStore } from '../../store/changes.ts';
import { deleteBranches } from './branches.ts';
import { removeCheckout } from './checkout.ts';
import { snapshotOf } from './launch-snapshot.ts';
import { limit, placeOf, withLock } from './place.ts';
import { countAsUnchanged } from './restore.ts';

/** Removes the worktrees and branches of one run's changes, once the user has applied or dropped them. */
export async function discardWorktrees(places: Places, changes: ChangeRecord[]): Promise<void> {
  // A worktree belongs to its agent's main change.
  const worktrees = changes.flatMap((change) => (change.caution === 'ignored' ? [] : placeOf(places, change)));
  const launch = worktrees[0] && (await snapshotOf(worktrees[0]));
  const branches = worktrees.map(({ branch }) => branch);
  if (launch) await deleteBranches(launch, branches);
  await Promise.all(worktrees.map((place) => withLock(place.folder, () => limit(() => removeCheckout(place)))));
}

/** After some of a worktree's files were applied: if its agent goes on, they count as changed only from here. */
export async function noteApplied({ store, places }: { store: ChangeStore; places: Places }, change: ChangeRecord) {
  const place = placeOf(places, change);
  const pathsOf = (status: ChangeRecord['status']) => {
    const own = store.ofAgent(change.runId, change.agentId).filter((each) => each.status === status);
    return new Set(own.flatMap(({ id }) => store.edits(id).map(({ path }) => path)));
  };
  const names = [...pathsOf('applied').difference(pathsOf('pending'))];
  await withLock(place.folder, async () => {
    const launch = await snapshotOf(place);
    if (launch && fs.existsSync(place.index)) await countAsUnchanged(launch, place, place.index, names);
  });
}

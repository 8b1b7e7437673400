// The checkouts of finished agents are cleaned and kept for the next, in any run, so that git writes only the files that
// differ. A spare is taken by renaming it, which only one process can do.
import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { entriesOf } from '../../config/files.ts';
import { statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { findTouched, sweep, type Touched } from './inventory.ts';
import type { LaunchSnapshot } from './launch-snapshot.ts';
import type { WorktreePlace } from './place.ts';

/** For all projects together. While agents are at work there may be one more for each of them. */
const MAX_IDLE_SPARES = 4;

/** For each spare that this process has cleaned, what was taken out. Any other is cleaned again. */
const cleaned = new Map<string, Touched>();
/** By Fanout's home, since engines with different homes can share a process. */
const openWorktrees = new Map<string, number>();

const shortHash = (text: string) => hash('sha256', text).slice(0, 16);
const sparesFolder = (run: string) => path.join(run, '..', '..', 'spare-checkouts');
const runMark = (run: string) => `-${shortHash(path.basename(run))}-`;

/** A file is reused only where git would write it the same way: in one repository, under the same settings. */
function keyOf({ commonDir, objectFormat, prefix, settings }: LaunchSnapshot): string {
  const attributes = statOf(path.join(commonDir, 'info', 'attributes'))?.ctimeMs;
  return shortHash(JSON.stringify([commonDir, objectFormat, prefix, settings, attributes]));
}

/** Counts a worktree as in use until the function returned is called. */
export function countAsOpen(home: string): () => void {
  const count = (change: number) => void openWorktrees.set(home, (openWorktrees.get(home) ?? 0) + change);
  count(1);
  return () => count(-1);
}

/** Cleans a checkout and makes it a spare. Its index must have been renamed to `draft`. Throws if it can't be cleaned. */
export async function giveSpare(
  launch: LaunchSnapshot,
  { run, folder, draft, inventory }: WorktreePlace,
  touched: Touched,
) {
  await sweep(folder, touched);
  const spare = path.join(sparesFolder(run), keyOf(launch) + runMark(run) + randomUUID());
  // Put together beside the worktree, so that no other process finds half a spare.
  const parts = fs.mkdtempSync(`${folder}.spare-`);
  fs.renameSync(folder, path.join(parts, 'files'));
  fs.renameSync(draft, path.join(parts, 'index'));
  fs.renameSync(inventory, path.join(parts, 'inventory'));
  fs.mkdirSync(sparesFolder(run), { recursive: true });
  fs.renameSync(parts, spare);
  cleaned.set(spare, touched);
}

/** Puts a spare's files, index and inventory in an empty place, and says what it lacks. Gives nothing if none can be used. */
export async function takeSpare(launch: LaunchSnapshot, place: WorktreePlace): Promise<Touched | undefined> {
  const key = keyOf(launch);
  for (const spare of newestFirst(place.run).filter((each) => path.basename(each).startsWith(key))) {
    const swept = cleaned.get(spare);
    const parts = await claim(spare, `${place.folder}.spare-${randomUUID()}`);
    if (!parts) continue;
    fs.renameSync(path.join(parts, 'files'), place.folder);
    fs.renameSync(path.join(parts, 'index'), place.draft);
    fs.renameSync(path.join(parts, 'inventory'), place.inventory);
    fs.rmdirSync(parts);
    if (swept) return swept;
    const touched = await findTouched(place.folder, place.inventory);
    if (touched) await sweep(place.folder, touched);
    return touched;
  }
  return undefined;
}

/** Removes the oldest spares, past the limit. */
export async function trimSpares(home: string, run: string): Promise<void> {
  await removeSpares(run, newestFirst(run).slice(MAX_IDLE_SPARES + (openWorktrees.get(home) ?? 0)));
}

/** Removes the spares that a run's agents were the last to use. */
export async function removeSparesOf(run: string): Promise<void> {
  const own = newestFirst(run).filter((spare) => path.basename(spare).includes(runMark(run)));
  await removeSpares(run, own);
}

/** Each is moved into the run's folder first, so that one which is half removed is never taken. */
async function removeSpares(run: string, spares: string[]): Promise<void> {
  if (spares.length > 0) fs.mkdirSync(run, { recursive: true });
  const claimed = await Promise.all(spares.map((spare) => claim(spare, path.join(run, `removed-${randomUUID()}`))));
  for (const folder of claimed) if (folder) await removeTree(folder);
}

/** Gives `null` if another agent or process was first. */
async function claim(spare: string, target: string): Promise<string | null> {
  cleaned.delete(spare);
  const [renamed] = await Promise.allSettled([fs.promises.rename(spare, target)]);
  return renamed.status === 'fulfilled' ? target : null;
}

function newestFirst(run: string): string[] {
  const aged = entriesOf(sparesFolder(run)).map((spare) => ({ spare, at: statOf(spare)?.mtimeMs ?? 0 }));
  return aged.sort((a, b) => b.at - a.at).map(({ spare }) => spare);
}

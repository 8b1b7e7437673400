import fs from 'node:fs';
import path from 'node:path';
import { statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { git, submodulesIn } from '../git/git.ts';
import { noteSubmodules } from '../sandbox/guarded-paths.ts';
import { linkDependencies } from './dependencies.ts';
import { takeInventory, type Touched } from './inventory.ts';
import { type LaunchSnapshot, withOwnIndex } from './launch-snapshot.ts';
import { makeRepository } from './own-repository.ts';
import type { WorktreePlace } from './place.ts';
import { giveSpare, takeSpare } from './spares.ts';

/** Fills an empty place with the snapshot's files. The caller renames `draft` to `index` once the checkout is complete. */
export async function checkOut(launch: LaunchSnapshot, place: WorktreePlace): Promise<void> {
  const { folder, keptGit } = place;
  // A spare that can't be used only costs time.
  const [recycled] = await Promise.allSettled([recycle(launch, place)]);
  if (recycled.status === 'rejected' || !recycled.value) {
    await removeFiles(place);
    fs.mkdirSync(folder, { recursive: true });
    await writeFiles(launch, place);
  }
  if (statOf(keptGit)) await fs.promises.cp(keptGit, path.join(folder, '.git'), WHOLE_COPY);
  else {
    await makeRepository(launch, place);
    noteSubmodules(folder, await submodulesOf(launch, place));
  }
  for (const name of launch.dependencies) await linkDependencies({ checkout: launch.checkout, folder }, name);
}

/** Those of the latest commit that was checked out. Listing them reads the whole index. */
let submodules: { commit: string; names: string[] } | undefined;

async function submodulesOf(launch: LaunchSnapshot, { run, folder, draft }: WorktreePlace): Promise<string[]> {
  const { commit } = launch;
  if (submodules?.commit !== commit)
    submodules = { commit, names: await submodulesIn(withOwnIndex(launch, run, folder, draft)) };
  return submodules.names;
}

const WHOLE_COPY = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };

/** Writes the files that are missing or differ from the snapshot, and removes those that it lacks. */
async function writeFiles(launch: LaunchSnapshot, { run, folder, draft, inventory }: WorktreePlace): Promise<void> {
  await git(['read-tree', '--reset', '-u', launch.commit], withOwnIndex(launch, run, folder, draft));
  fs.mkdirSync(path.join(folder, launch.prefix), { recursive: true });
  await takeInventory(folder, inventory, launch.commit);
}

/** Writes just the files that were swept away. */
async function writeAgain(launch: LaunchSnapshot, { run, folder, draft, inventory }: WorktreePlace, names: string[]) {
  const scratch = { ...withOwnIndex(launch, run, folder, draft), input: names.join('\0') };
  await git(['checkout-index', '--index', '--force', '-z', '--stdin'], scratch);
  await takeInventory(folder, inventory, launch.commit);
}

/** Says whether the place now holds the snapshot's files, made from a spare. */
async function recycle(launch: LaunchSnapshot, place: WorktreePlace): Promise<boolean> {
  const swept = await takeSpare(launch, place);
  if (!swept) return false;
  if (swept.commit === launch.commit) {
    markFresh(place.draft);
    if (swept.lostFolders.length > 0) await writeFiles(launch, place);
    else if (swept.files.length > 0) await writeAgain(launch, place, swept.files);
    return true;
  }
  // Git doesn't write a file again when only its attributes, such as its line ends, have changed.
  const scratch = withOwnIndex(launch, place.run, place.folder, place.draft);
  const attributes = () => git(['ls-files', '--stage', '--', ':(glob)**/.gitattributes'], scratch);
  const before = await attributes();
  await writeFiles(launch, place);
  return before === (await attributes());
}

/** Git reads every file that is as new as its index, to be safe. These are known to be unchanged since. */
function markFresh(index: string): void {
  fs.writeFileSync(`${index}.now`, '');
  const { mtime } = fs.statSync(`${index}.now`);
  fs.rmSync(`${index}.now`);
  fs.utimesSync(index, mtime, mtime);
}

/** Gives up a checkout whose work has been saved. With `keepsGit`, the agent's commits are kept for its return. */
export async function releaseCheckout(
  launch: LaunchSnapshot,
  place: WorktreePlace,
  { touched, keepsGit }: { touched: Touched | undefined; keepsGit: boolean },
): Promise<void> {
  const dotGit = path.join(place.folder, '.git');
  await removeAll([place.keptGit]);
  fs.renameSync(place.index, place.draft);
  if (keepsGit && statOf(dotGit, 'keep')?.isDirectory()) fs.renameSync(dotGit, place.keptGit);
  // One that can't be cleaned is removed.
  const [given] = touched ? await Promise.allSettled([giveSpare(launch, place, touched)]) : [];
  if (given?.status !== 'fulfilled') await removeFiles(place);
}

/** Links are removed, never followed. */
export async function removeFiles({ folder, index, draft, inventory }: WorktreePlace): Promise<void> {
  await removeAll([index, draft, `${draft}.lock`, inventory, folder]);
}

/** Also forgets what was kept for the agent's return. */
export async function removeCheckout(place: WorktreePlace): Promise<void> {
  await removeFiles(place);
  await removeAll([place.written, place.keptGit]);
}

async function removeAll(files: string[]): Promise<void> {
  for (const file of files) if (statOf(file, 'keep')) await removeTree(file);
}

// Finds all that an agent did to a checkout, in one pass, and takes it out again. Git can't be left to do that: it sees
// neither permissions, empty folders, pipes, nested `.git` folders nor what is inside a submodule. So this goes by change
// times, which no program can set.
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { removeTree } from '../../system/remove-tree.ts';
import { isGarbled } from '../git/git.ts';

const FILES_A_TURN = 2000;
const MAX_REMEMBERED = 8;
const MAY_BE_MISSING = { throwIfNoEntry: false };

const Folder = z.object({
  /** Its path from the top, ending in a slash. The top's is empty. */
  name: z.string(),
  ino: z.number(),
  mode: z.number(),
  ctimeMs: z.number(),
  subfolders: z.array(z.string()),
  files: z.array(z.string()),
  /** The change time of each of `files`. */
  times: z.array(z.number()),
});
type Folder = z.infer<typeof Folder>;

/** A checkout as git wrote it. Each folder comes before those that it holds. */
const Inventory = z.object({ commit: z.string(), folders: z.array(Folder) });
type Inventory = z.infer<typeof Inventory>;

/** How a checkout differs from its inventory. Paths start from its top, and have forward slashes. */
export interface Touched {
  /** The commit that the checkout was made from. */
  commit: string;
  /** Files that were changed, replaced or removed. */
  files: string[];
  /** New files and folders. A folder stands for all that it holds. */
  added: string[];
  /** Folders that were replaced or removed. */
  lostFolders: string[];
  /** The former modes of folders that were given another. */
  modes: Map<string, number>;
}

/** By the inode and time of each one's file, which stay the same as it passes from agent to agent. */
const remembered = new Map<string, Inventory>();
const keyOf = ({ ino, mtimeMs, size }: fs.Stats) => `${ino} ${mtimeMs} ${size}`;

function remember(stat: fs.Stats, inventory: Inventory): void {
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(keyOf(stat), inventory);
}

/** `undefined` if there is none, or it is in an earlier version's form. */
function readInventory(file: string) {
  const stat = fs.statSync(file, MAY_BE_MISSING);
  if (!stat) return undefined;
  const inventory = remembered.get(keyOf(stat)) ?? Inventory.safeParse(JSON.parse(fs.readFileSync(file, 'utf8'))).data;
  if (inventory) remember(stat, inventory);
  // What changed in the same tick as the inventory was written could change again and keep its time.
  const isAsListed = (now: fs.Stats | undefined, was: number | undefined) =>
    now !== undefined && now.ctimeMs === was && was < stat.mtimeMs;
  return inventory && { ...inventory, isAsListed };
}

/** Synchronous calls are several times cheaper, so a walk makes those, and lets other events run whenever this is true. */
function createPacer(): () => boolean {
  let count = 0;
  return () => ++count % FILES_A_TURN === 0;
}

/** Call it when git has written to the checkout. Git replaces a file whole, so only changed folders are listed again. */
export async function takeInventory(top: string, file: string, commit: string): Promise<void> {
  const earlier = readInventory(file);
  const known = new Map(earlier?.folders.map((folder) => [folder.name, folder]));
  const [names, isDue] = [[''], createPacer()];
  const folders: Folder[] = [];
  fs.rmSync(file, { force: true });
  for (const name of names) {
    const [stat, was] = [fs.lstatSync(`${top}/${name}`), known.get(name)];
    const isSame = was?.ino === stat.ino && earlier?.isAsListed(stat, was.ctimeMs);
    const folder = isSame ? was : await listFolder(top, name, stat, isDue);
    if (!folder) return;
    folders.push(folder);
    for (const each of folder.subfolders) names.push(`${name}${each}/`);
  }
  fs.writeFileSync(file, JSON.stringify({ commit, folders }));
  remember(fs.statSync(file), { commit, folders });
}

/** Gives nothing if a name is not UTF-8. It could not be found again, so such a checkout has no inventory. */
async function listFolder(top: string, name: string, { ino, mode, ctimeMs }: fs.Stats, isDue: () => boolean) {
  const folder: Folder = { name, ino, mode, ctimeMs, subfolders: [], files: [], times: [] };
  for (const entry of fs.readdirSync(`${top}/${name}`)) {
    const stat = fs.lstatSync(`${top}/${name}${entry}`, MAY_BE_MISSING);
    if (!stat) return undefined;
    (stat.isDirectory() ? folder.subfolders : folder.files).push(entry);
    if (!stat.isDirectory()) folder.times.push(stat.ctimeMs);
    if (isDue()) await setImmediate();
  }
  return folder;
}

/** Gives nothing where it can't tell: the checkout has no inventory, or a part of it can't be read or named. */
export async function findTouched(top: string, inventoryFile: string): Promise<Touched | undefined> {
  const [found] = await Promise.allSettled([compare(top, inventoryFile)]);
  const touched = found.status === 'fulfilled' ? found.value : undefined;
  if (touched?.lostFolders.includes('') || touched?.added.some((name) => isGarbled(path.join(top, name))))
    return undefined;
  return touched;
}

async function compare(top: string, inventoryFile: string): Promise<Touched | undefined> {
  const inventory = readInventory(inventoryFile);
  if (!inventory) return undefined;
  const touched: Touched = { commit: inventory.commit, files: [], added: [], lostFolders: [], modes: new Map() };
  const [underLost, isDue] = [new Set<string>(), createPacer()];
  for (const { name, ino, mode, ctimeMs, subfolders, files, times } of inventory.folders) {
    const here = `${top}/${name}`;
    // Without its last slash, so that a link in its place is not followed.
    const stat = underLost.has(name) ? undefined : fs.lstatSync(here.slice(0, -1), MAY_BE_MISSING);
    // A folder that was moved here holds old files, so it is known by its inode.
    if (!stat?.isDirectory() || stat.ino !== ino) {
      touched.lostFolders.push(name);
      if (stat) touched.added.push(name.slice(0, -1));
      for (const file of files) touched.files.push(name + file);
      for (const each of subfolders) underLost.add(`${name}${each}/`);
      continue;
    }
    if (stat.mode !== mode) touched.modes.set(name, mode);
    if (!inventory.isAsListed(stat, ctimeMs)) {
      const listed = new Set([...subfolders, ...files]);
      for (const entry of fs.readdirSync(here)) if (!listed.has(entry)) touched.added.push(name + entry);
    }
    for (const [index, file] of files.entries()) {
      if (isDue()) await setImmediate();
      const now = fs.lstatSync(here + file, MAY_BE_MISSING);
      if (inventory.isAsListed(now, times[index])) continue;
      touched.files.push(name + file);
      if (now?.isDirectory()) touched.added.push(name + file);
    }
  }
  return touched;
}

/** Removes all that was touched, and gives folders their modes back. Git must then write `files` again. */
export async function sweep(top: string, { files, added, lostFolders, modes }: Touched): Promise<void> {
  for (const [name, mode] of modes) fs.chmodSync(path.join(top, name), mode);
  // These go first, since one may be a link in a lost folder's place.
  for (const name of added) await removeTree(path.join(top, name));
  const lost = new Set(lostFolders);
  for (const name of files)
    if (!lost.has(name.slice(0, name.lastIndexOf('/') + 1))) await removeTree(path.join(top, name));
}

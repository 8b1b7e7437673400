import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../../shared/problem.ts';
import type { Env } from '../../config/places.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { isInside, realPath, statOf, unlessMissing, walkTree } from '../../system/paths.ts';
import { createTurns } from '../../system/slots.ts';
import { MAX_EDITED_BYTES } from '../files/file-state.ts';
import { harmlessPart, leadsTo } from '../git/git-settings.ts';
import { findGuarded, nameOf } from './guarded-paths.ts';

/** Each is a mount, which every command pays for. Those past this are checked afterwards instead. */
const MAX_CLOSED = 100;

type Found = Awaited<ReturnType<typeof findGuarded>>;

interface Guard {
  roots: string[];
  env: Env;
  before: Found;
  /** The sandbox keeps the command from these, so a change to one is the user's. */
  closed: string[];
  /** The state of each path that the command could change. */
  stamps: Map<string, string>;
  spared: string[];
}

/** What commands have made stays open to them, so that a clone or a copy can be worked on and removed. */
const made = new Set<string>();
const guards = new Set<Guard>();
const inTurn = createTurns();

/** Says that Fanout itself has written a file, which the rules or the user allowed. */
export function spareOwnWrite(file: string): void {
  for (const guard of guards) guard.spared.push(file);
}

/** Whether a command that is still running may have written the settings of this repository. */
export function isUnchecked(gitDir: string): boolean {
  const config = path.join(gitDir, 'config');
  return [...guards].some(
    ({ roots, closed }) => roots.some((root) => isInside(root, gitDir)) && !closed.includes(config),
  );
}

/**
 * A mount can close only a path that exists. This gives those to close, and `finish` sets aside the ones that a command
 * has made, and says which.
 */
export async function guardPaths(folders: string[], denied: string[], env: Env) {
  const roots = folders.map(realPath);
  const before = await inTurn('guard', () => findGuarded(roots, env));
  const held = denied.filter((file) => !isLink(file) && !roots.some((root) => isInside(file, root)));
  const open = [...before.files].filter((file) => !held.some((folder) => isInside(folder, file)));
  // What a running command may just have made is not yet known to be the user's.
  const isUsers = (file: string) => !made.has(file) && !newTo((found) => found.files, file);
  const closing = open.filter((file) => isUsers(file) && !isLink(file)).slice(0, MAX_CLOSED);
  const stamps = new Map<string, string>();
  for (const file of open) if (!closing.includes(file)) stamps.set(file, await stampOf(file));
  const guard: Guard = { roots, env, before, closed: [...held, ...closing], stamps, spared: [] };
  const redirects = [...before.gitDirs].map((folder) => path.join(folder, 'commondir'));
  const revoke = ifKilled({ files: redirects.filter((file) => !before.files.has(file)) });
  guards.add(guard);
  return {
    closing,
    finish: () =>
      inTurn('guard', () => sweep(guard)).finally(() => {
        guards.delete(guard);
        revoke();
      }),
  };
}

/** Whether a path has appeared since some running command, which could have made it, began. */
function newTo(list: (found: Found) => Set<string>, file: string): boolean {
  return [...guards].some(({ roots, before }) => roots.some((root) => isInside(root, file)) && !list(before).has(file));
}

async function sweep(guard: Guard): Promise<string[]> {
  const now = await findEvenIfHidden(guard);
  for (const tree of now.trees) if (newTo((found) => found.trees, tree)) made.add(tree);
  const notes: string[] = [];
  let hasRenamed = false;
  for (const file of now.files) {
    if (guard.closed.some((folder) => isInside(folder, file))) continue;
    if (guard.spared.some((own) => isInside(file, own))) continue;
    const stamp = await stampOf(file);
    if (guard.stamps.get(file) === stamp) continue;
    guard.stamps.set(file, stamp);
    // Replacing a file lifts the mount that closed it to other commands.
    for (const other of guards) other.closed = other.closed.filter((each) => each !== file);
    try {
      const aside = await unlessMissing(check(file, now, guard));
      if (statOf(file, 'keep')) made.add(file);
      else made.delete(file);
      hasRenamed ||= aside !== null;
      if (aside) notes.push(`${file} is protected, so it was renamed to ${path.basename(aside)}.`);
    } catch (error) {
      notes.push(`${file} is protected, and could not be set aside: ${messageOf(error)}.`);
    }
  }
  // Under its new name, a folder is searched like any other.
  return hasRenamed ? [...notes, ...(await sweep(guard))] : notes;
}

/** Git can pass through a folder that a command has made unlistable. */
async function findEvenIfHidden({ roots, before, env }: Guard): Promise<Found> {
  const tried = new Set(before.unlisted);
  for (;;) {
    const found = await findGuarded(roots, env);
    const hidden = [...found.unlisted].filter((folder) => !tried.has(folder));
    if (hidden.length === 0) return found;
    for (const folder of hidden) tried.add(folder);
    await Promise.allSettled(hidden.map(openToOwner));
  }
}

/** Gives the new name, if the path had to be set aside. */
async function check(file: string, now: Found, guard: Guard): Promise<string | null> {
  const [name, stat] = [nameOf(file), await fs.lstat(file)];
  const isSmallFile = stat.isFile() && stat.size < MAX_EDITED_BYTES;
  if (name === '.git' || name === 'commondir') {
    return isSmallFile && (await leadsTo(now.gitDirs, file)) ? null : setAside(file);
  }
  if (name === 'hooks') {
    const isInert = stat.isDirectory() && (await fs.readdir(file)).every((hook) => hook.endsWith('.sample'));
    return isInert ? null : setAside(file);
  }
  if (name.startsWith('config') && isSmallFile) {
    const harmless = stat.size === 0 ? null : await harmlessPart(file, guard.env);
    if (harmless === null) return null;
    const aside = await setAside(file);
    await fs.writeFile(file, harmless, { flag: 'wx' });
    return aside;
  }
  return !stat.isSymbolicLink() && (await isOrdinary(file, now, guard)) ? null : setAside(file);
}

/** An empty folder, part of a clone, or a copy of one of the user's own. */
async function isOrdinary(file: string, now: Found, { before, closed, roots }: Guard): Promise<boolean> {
  if ((await filesIn(file)).length === 0) return true;
  const isClone = (tree: string) => made.has(tree) && !roots.some((root) => isInside(tree, root));
  if ([...now.trees].some((tree) => isInside(tree, file) && isClone(tree))) return true;
  for (const original of closed.filter((each) => each !== file && nameOf(each) === nameOf(file))) {
    if (before.files.has(original) && (await digestOf(original)) === (await digestOf(file))) return true;
  }
  return false;
}

/** Renamed, never removed: the user may have made it while the command ran. */
async function setAside(file: string): Promise<string> {
  const aside = `${file}.blocked-${randomUUID().slice(0, 8)}`;
  await fs.rename(file, aside).catch(async () => {
    await openToOwner(path.dirname(file));
    await fs.rename(file, aside);
  });
  // A link in a git folder would be found again under its new name.
  if (isLink(aside)) spareOwnWrite(aside);
  return aside;
}

const isLink = (file: string) => statOf(file, 'keep')?.isSymbolicLink() ?? false;
const openToOwner = async (folder: string) => fs.chmod(folder, (await fs.stat(folder)).mode | 0o700);

async function filesIn(target: string): Promise<string[]> {
  if (!statOf(target, 'keep')?.isDirectory()) return [target];
  const files: string[] = [];
  await walkTree(target, (file, entry) => entry.isDirectory() || files.push(file) > 0);
  return files.sort();
}

async function stampOf(target: string): Promise<string> {
  const stats = [target, ...(await filesIn(target))].map((file) => statOf(file, 'keep'));
  return stats.map((stat) => `${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`).join();
}

async function digestOf(target: string): Promise<string> {
  const hash = createHash('sha256');
  for (const file of await filesIn(target)) {
    const stat = statOf(file, 'keep');
    const isComparable = stat?.isFile() && stat.size < MAX_EDITED_BYTES;
    hash.update(`${file.slice(target.length)}\0${stat?.size}\0`).update(isComparable ? await fs.readFile(file) : file);
  }
  return hash.digest('hex');
}

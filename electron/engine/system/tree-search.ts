import fs from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasCode } from './file-errors.ts';
import { settledStamp } from './settled-stamp.ts';
import { stampOf, statOf } from './paths.ts';

const MAX_FOLDERS = 100_000;
const MAX_REMEMBERED_FOLDERS = 300_000;
const FOLDERS_A_TURN = 500;
const LISTINGS_A_TURN = 100;

export interface Sifted<Found> {
  found: Found[];
  /** The folders to search next. */
  enter: string[];
}

/** Picks from one folder's entries, which are `null` if it can't be listed. */
type Sift<Found> = (folder: string, entries: fs.Dirent[] | null) => Sifted<Found>;
type Folders<Found> = Map<string, Sifted<Found> & { folder: string; stamp: string | undefined }>;
/** Gives a find with each of its paths passed through `move`. */
type Relocate<Found> = (found: Found, move: (file: string) => string) => Found;

/**
 * Gives a function that searches a tree by its names, shallowest first. It lists again only the folders that have
 * changed: no program can set a folder's change time back. That holds too when the whole tree has been moved, as a
 * recycled worktree has. `key` stands for all that `sift` depends on, apart from the entries and the path below `start`.
 */
export function createTreeSearch<Found>(relocate: Relocate<Found>) {
  const remembered = new Map<string, Folders<Found>>();
  let count = 0;

  return async (start: string, sift: Sift<Found>, key = ''): Promise<Found[]> => {
    if (count > MAX_REMEMBERED_FOLDERS) {
      remembered.clear();
      count = 0;
    }
    const known: Folders<Found> = remembered.get(key) ?? new Map();
    remembered.set(key, known);
    const top = path.resolve(start);
    const folders = [top];
    const found: Found[] = [];
    let listed = 0;
    for (const [index, folder] of folders.entries()) {
      if (index === MAX_FOLDERS) break;
      if (index % FOLDERS_A_TURN === FOLDERS_A_TURN - 1) await setImmediate();
      const stat = statOf(folder);
      if (!stat) continue;
      const id = `${stat.dev} ${stat.ino} ${folder === top ? top : folder.slice(top.length)}`;
      let sifted = known.get(id);
      if (sifted?.stamp !== stampOf(stat)) {
        const stamp = settledStamp(stat);
        if (!sifted) count++;
        if (++listed % LISTINGS_A_TURN === 0) await setImmediate();
        sifted = { ...sift(folder, listNow(folder)), folder, stamp };
        known.set(id, sifted);
      }
      const { length } = sifted.folder;
      const move = (file: string) => folder + file.slice(length);
      for (const each of sifted.found) found.push(relocate(each, move));
      for (const next of sifted.enter) folders.push(move(next));
    }
    return found;
  };
}

/** Every entry under a folder, links included but not entered. A folder that `visit` returns false for is passed over. */
export async function walkTree(dir: string, visit: (file: string, entry: fs.Dirent) => boolean): Promise<void> {
  const pending = [dir];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    for (const entry of (await list(next)) ?? []) {
      const file = path.join(next, entry.name);
      if (visit(file, entry) && entry.isDirectory()) pending.push(file);
    }
  }
}

const list = (folder: string) => fs.promises.readdir(folder, { withFileTypes: true }).catch(asUnlisted);

/** Several times cheaper than `list`, which matters where every command waits for a search. */
function listNow(folder: string): fs.Dirent[] | null {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    return asUnlisted(error);
  }
}

/** `null` stands for a folder that a command running as the same user couldn't list either. */
function asUnlisted(error: unknown): null {
  // Running out of file handles says nothing of the folder, and must not pass for an empty one.
  if (hasCode(error, 'EMFILE', 'ENFILE')) throw error;
  return null;
}

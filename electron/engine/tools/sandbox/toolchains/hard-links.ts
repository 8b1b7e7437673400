// pnpm, uv, Bun and conda install a file as a hard link to the copy in the user's cache. A command that edited it in
// place would change that copy too, and so every other project that uses it.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { messageOf, Problem } from '../../../../../shared/problem.ts';
import { unlessMissing } from '../../../system/file-errors.ts';
import { createLocks } from '../../../system/locks.ts';
import { realPath, stampOf, statOf } from '../../../system/paths.ts';
import { createTreeSearch, type Sifted, walkTree } from '../../../system/tree-search.ts';

const COPIES_AT_ONCE = 8;
const PYTHON_MARKER = /^(pyvenv\.cfg|conda-meta)$/;
/** Within a folder of packages, an install changes at least one of these. */
const CHANGED_BY_INSTALL = ['.', '.modules.yaml', '.pnpm', '.bun', '.yarn-state.yml', 'conda-meta'];

const searchTree = createTreeSearch<string>((folder, move) => move(folder));
const withLock = createLocks();
/** The state in which each folder of packages was last checked. */
const checked = new Map<string, string>();

/** Gives each hard-linked file among the packages under `roots` a copy of its own. It is done once for each install. */
export async function separateFromCaches(roots: string[], signal: AbortSignal): Promise<void> {
  for (const root of roots) {
    for (const folder of await searchTree(realPath(root), sift)) {
      await withLock(folder, async () => {
        const stamp = stampOfInstall(folder);
        if (checked.get(folder) === stamp) return;
        await separateAll(folder, signal);
        checked.set(folder, stamp);
      });
    }
  }
}

function sift(folder: string, entries: fs.Dirent[] | null): Sifted<string> {
  if (path.basename(folder) === 'node_modules' || entries?.some(({ name }) => PYTHON_MARKER.test(name))) {
    return { found: [folder], enter: [] };
  }
  const folders = (entries ?? []).filter((entry) => entry.isDirectory() && entry.name !== '.git');
  return { found: [], enter: folders.map(({ name }) => path.join(folder, name)) };
}

function stampOfInstall(folder: string): string {
  const names = [...CHANGED_BY_INSTALL, ...fs.globSync('lib/*/site-packages', { cwd: folder })];
  return names.map((name) => stampOf(statOf(path.join(folder, name)))).join();
}

async function separateAll(folder: string, signal: AbortSignal): Promise<void> {
  const linked: [string, fs.Stats][] = [];
  await walkTree(folder, (file, entry) => {
    const stat = entry.isFile() ? statOf(file, 'keep') : undefined;
    // Another user's file is not from this user's cache.
    if (stat && stat.nlink > 1 && stat.uid === process.getuid?.()) linked.push([file, stat]);
    return true;
  });
  await pLimit(COPIES_AT_ONCE).map(linked, async ([file, stat]) => {
    signal.throwIfAborted();
    await unlessMissing(separate(file, stat)).catch((error: unknown) => {
      const why = `${file} is a hard link to a package cache, and could not be copied: ${messageOf(error)}`;
      throw new Problem('command-failed', `The command did not run, because ${why}`);
    });
  });
}

async function separate(file: string, { ino, atime, mtime }: fs.Stats): Promise<void> {
  // A running command may have put a link to somewhere else in a folder's place, or the user may be installing.
  const isSameFile = () => realPath(file) === file && statOf(file, 'keep')?.ino === ino;
  if (!isSameFile()) return;
  const draft = path.join(path.dirname(file), `.fanout-${randomUUID()}.tmp`);
  try {
    await fs.promises.copyFile(file, draft, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
    // Python's compiled files and build tools go by this time.
    fs.lutimesSync(draft, atime, mtime);
    if (isSameFile()) fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

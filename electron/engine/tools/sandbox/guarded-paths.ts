import type fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../../config/places.ts';
import { hasProtectedName } from '../../permissions/rules/protected-paths.ts';
import { isInside, realPath, shortPath, stampOf, statOf } from '../../system/paths.ts';
import { createTreeSearch, type Sifted } from '../../system/tree-search.ts';
import { anyRefusal, gitEnv, inRepository, submodulesIn } from '../git/git.ts';

/** Installed packages ship files with protected names, and installers must be free to replace them. */
const PACKAGE_FOLDER = /^(node_modules.*|site-packages|\.?venv|\.yarn)$/;
/** This holds packages too, but is searched for git settings, since users keep clones of their own there. */
const VENDOR_FOLDER = 'vendor';
/** The parts of a repository that name programs, or say where those are named. */
const GIT_SETTINGS = new Set(['config', 'config.worktree', 'commondir', 'hooks']);
const GIT_DATA = new Set(['objects', 'refs', 'logs', 'lfs']);

export interface GuardedPaths {
  /** Protected paths and git settings. A folder stands for all that it holds. */
  files: Set<string>;
  gitDirs: Set<string>;
  /** The folders that hold a `.git`. */
  checkouts: Set<string>;
  /** The folders that can't be listed. */
  unlisted: Set<string>;
}

interface Match {
  list: keyof GuardedPaths;
  file: string;
  /** It matched by a protected name such as `.npmrc`, and is not one of git's own files. */
  isByName?: boolean;
}

export const nameOf = (file: string): string => path.basename(file).toLowerCase();

const search = createTreeSearch<Match>((match, move) => ({ ...match, file: move(match.file) }));
const submodulesByCheckout = new Map<string, { indexStamp: string; names: string[] }>();

/** Finds the paths under some folders through which a command could have a program run later, outside the sandbox. */
export async function findGuarded(roots: string[], env: Env): Promise<GuardedPaths> {
  const guarded: GuardedPaths = { files: new Set(), gitDirs: new Set(), checkouts: new Set(), unlisted: new Set() };
  const starts = new Set(roots);
  for (const start of starts) {
    const matches = await search(start, sift);
    for (const { list, file, isByName } of matches) {
      if (!(isByName && shortPath(start, file).split(path.sep).includes(VENDOR_FOLDER))) guarded[list].add(file);
    }
    // `git status` enters each submodule, even one in a folder that the search passes over.
    for (const { file: checkout } of matches.filter(({ list }) => list === 'checkouts')) {
      for (const folder of await submodulesOf(checkout, env)) {
        if (!guarded.checkouts.has(folder) && roots.some((root) => isInside(root, folder))) starts.add(folder);
      }
    }
  }
  return guarded;
}

/** Says which submodules a checkout's index names as it is now, which saves asking git. */
export function noteSubmodules(checkout: string, names: string[]): void {
  submodulesByCheckout.set(checkout, { indexStamp: stampOf(statOf(path.join(checkout, '.git', 'index'))), names });
}

async function submodulesOf(checkout: string, env: Env): Promise<string[]> {
  const gitDir = path.join(checkout, '.git');
  const stat = statOf(path.join(gitDir, 'index'));
  if (!stat?.isFile()) return [];
  const indexStamp = stampOf(stat);
  let known = submodulesByCheckout.get(checkout);
  if (known?.indexStamp !== indexStamp) {
    const options = inRepository({ checkout, gitDir, commonDir: gitDir, env: gitEnv(env) });
    // Commands work without git.
    const [listed] = await Promise.allSettled([submodulesIn({ ...options, refusals: anyRefusal })]);
    known = { indexStamp, names: listed.status === 'fulfilled' ? listed.value : [] };
    submodulesByCheckout.set(checkout, known);
  }
  return known.names.map((name) => realPath(path.join(checkout, name)));
}

function sift(folder: string, entries: fs.Dirent[] | null): Sifted<Match> {
  if (!entries) return { found: [{ list: 'unlisted', file: folder }], enter: [] };
  const has = (name: string) => entries.some((entry) => entry.name.toLowerCase() === name);
  // Git takes any folder of this shape for a repository, whatever it is called.
  const isGitDir = nameOf(folder) === '.git' || (has('head') && (has('commondir') || (has('objects') && has('refs'))));
  const { found, enter }: Sifted<Match> = { found: [], enter: [] };
  if (isGitDir) found.push({ list: 'gitDirs', file: folder });
  if (has('.git')) found.push({ list: 'checkouts', file: folder });
  for (const entry of entries) {
    const name = entry.name.toLowerCase();
    const file = () => path.join(folder, entry.name);
    if (PACKAGE_FOLDER.test(name) || (isGitDir && GIT_DATA.has(name))) continue;
    if (isGitRedirect(folder, entry) || (isGitDir && GIT_SETTINGS.has(name)))
      found.push({ list: 'files', file: file() });
    else if (name !== '.git' && isProtectedIn(folder, name))
      found.push({ list: 'files', file: file(), isByName: true });
    else if (entry.isDirectory()) enter.push(file());
  }
  return { found, enter };
}

/** Through a `.git` file or a link, git would find a repository's settings somewhere that isn't searched. */
function isGitRedirect(folder: string, entry: fs.Dirent): boolean {
  if (entry.name.toLowerCase() === '.git') return !entry.isDirectory();
  return entry.isSymbolicLink() && /[\\/]\.git([\\/](modules|worktrees)\b.*)?$/i.test(folder);
}

function isProtectedIn(folder: string, name: string): boolean {
  if (name.startsWith('.')) return hasProtectedName(name);
  return nameOf(folder) === '.config' && hasProtectedName(path.join('.config', name));
}

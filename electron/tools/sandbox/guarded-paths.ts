import type fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../../config/places.ts';
import { hasProtectedName } from '../../permissions/protected-paths.ts';
import { isInside, realPath, statOf } from '../../system/paths.ts';
import { type Findings, searchTree } from '../../system/tree-search.ts';
import { anyRefusal, gitEnv, submodulesIn } from '../git/git.ts';

/** Installed packages ship files with protected names, and installers must be free to replace them. */
const PACKAGES = new Set(['node_modules', '.venv', 'venv', '.yarn']);
/** The parts of a repository that name programs, or say where those are named. */
const GIT_SETTINGS = new Set(['config', 'config.worktree', 'commondir', 'hooks']);
const GIT_DATA = new Set(['objects', 'refs', 'logs', 'lfs']);

export const nameOf = (file: string): string => path.basename(file).toLowerCase();

const indexes = new Map<string, { stamp: string; submodules: string[] }>();

/**
 * The protected paths and git settings under some folders. With them come the git folders, the working trees that have
 * a `.git`, and the folders that can't be listed.
 */
export async function findGuarded(roots: string[], env: Env) {
  const [files, gitDirs, trees, unlisted] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
  ];
  const byTag: Record<string, Set<string>> = { f: files, g: gitDirs, t: trees, u: unlisted };
  const starts = new Set(roots);
  for (const start of starts) {
    const lines = await searchTree(start, 'guarded', sift);
    for (const line of lines) byTag[line.charAt(0)]?.add(line.slice(1));
    // `git status` enters each submodule, even one in a folder that the search passes over.
    for (const line of lines.filter((each) => each.startsWith('t'))) {
      for (const folder of await submodulesOf(line.slice(1), env)) {
        if (!trees.has(folder) && roots.some((root) => isInside(root, folder))) starts.add(folder);
      }
    }
  }
  return { files, gitDirs, trees, unlisted };
}

async function submodulesOf(tree: string, env: Env): Promise<string[]> {
  const gitDir = path.join(tree, '.git');
  const stat = statOf(path.join(gitDir, 'index'));
  if (!stat?.isFile()) return [];
  const stamp = `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
  let known = indexes.get(tree);
  if (known?.stamp !== stamp) {
    const pinned = { ...gitEnv(env), GIT_DIR: gitDir, GIT_COMMON_DIR: gitDir, GIT_WORK_TREE: tree };
    // Commands work without git.
    const [listed] = await Promise.allSettled([submodulesIn({ cwd: tree, env: pinned, refusals: anyRefusal })]);
    known = { stamp, submodules: listed.status === 'fulfilled' ? listed.value : [] };
    indexes.set(tree, known);
  }
  return known.submodules.map((name) => realPath(path.join(tree, name)));
}

function sift(folder: string, entries: fs.Dirent[] | null): Findings {
  if (!entries) return { found: [`u${folder}`], enter: [] };
  const has = (name: string) => entries.some((entry) => entry.name.toLowerCase() === name);
  // Git takes any folder of this shape for a repository, whatever it is called.
  const isGitDir = nameOf(folder) === '.git' || (has('head') && (has('commondir') || (has('objects') && has('refs'))));
  const findings: Findings = { found: isGitDir ? [`g${folder}`] : [], enter: [] };
  if (has('.git')) findings.found.push(`t${folder}`);
  for (const entry of entries) {
    const [name, isFolder] = [entry.name.toLowerCase(), entry.isDirectory()];
    const file = () => path.join(folder, entry.name);
    if (PACKAGES.has(name) || (isGitDir && GIT_DATA.has(name))) continue;
    const isProtected =
      nameOf(folder) === '.config'
        ? hasProtectedName(path.join('.config', name))
        : name.startsWith('.') && !(name === '.git' && isFolder) && hasProtectedName(name);
    // Through a link, git would find a submodule's or worktree's settings somewhere that isn't searched.
    const isGitLink = entry.isSymbolicLink() && /[\\/]\.git([\\/](modules|worktrees)\b.*)?$/i.test(folder);
    if (isProtected || isGitLink || (isGitDir && GIT_SETTINGS.has(name))) findings.found.push(`f${file()}`);
    else if (isFolder) findings.enter.push(file());
  }
  return findings;
}

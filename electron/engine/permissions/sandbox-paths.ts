import type { Dirent } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Places } from '../config/places.ts';
import { isInside, namesOf, statOf } from '../system/paths.ts';
import { createTreeSearch, type Sifted } from '../system/tree-search.ts';
import type { Policy } from './rules/policy.ts';
import { PROTECTED_NAMES } from './rules/protected-paths.ts';

/** Searching these for denied names would cost every command more than it protects. */
const UNSEARCHED = new Set(['node_modules', '.git']);
const searchTree = createTreeSearch<string>((file, move) => move(file));

/** Only paths that exist are listed: the sandbox leaves an empty file in place of a missing one, which settings and git would see. */
export async function sandboxPathsFor(policy: Policy, root: string, places: Places) {
  const { scope, settings, mode } = policy;
  const isReadOnly = scope.readOnly || mode === 'plan';
  const allowWrite = isReadOnly ? [] : [scope.workspace, ...settings.additionalDirectories, ...scope.extraDirs()];
  const [sealed, unreadable, unwritable] = await Promise.all([
    // A worktree is opened again inside the hidden home. Listing all that is beside it would grow with the run.
    allBut(namesOf(places.home).real, namesOf(root).real),
    deniedPaths(policy, root, 'read'),
    deniedPaths(policy, root, 'edit'),
  ]);
  const present = (files: string[]) => [
    ...new Set(files.filter((file) => statOf(file)).map((file) => namesOf(file).real)),
  ];
  const configs = [places.claudeDir, places.managedDir].filter((dir) => !isInside(dir, scope.workspace));
  return {
    allowWrite,
    denyWrite: present([...allowWrite.flatMap(protectedIn), ...configs, ...sealed, ...unwritable]),
    denyRead: present([...sealed, ...unreadable]),
  };
}

/** Commits write to `.git` and installs to `.yarn`, so of those folders only the parts that name programs are closed. */
const CLOSED_PARTS: Record<string, string[]> = {
  '.git': ['hooks', 'config'],
  '.yarn': ['releases', 'plugins', 'sdks'],
};

function protectedIn(dir: string): string[] {
  return PROTECTED_NAMES.flatMap((name) => {
    const [file, parts] = [path.join(dir, name), CLOSED_PARTS[name]];
    return parts && statOf(file)?.isDirectory() ? parts.map((part) => path.join(file, part)) : file;
  });
}

/** The fewest paths that cover everything in `dir` except `kept`. */
async function allBut(dir: string, kept: string): Promise<string[]> {
  if (!isInside(dir, kept)) return [dir];
  if (dir === kept) return [];
  const children = await Promise.all((await fs.readdir(dir)).map((name) => allBut(path.join(dir, name), kept)));
  return children.flat();
}

async function deniedPaths(policy: Policy, root: string, kind: 'read' | 'edit'): Promise<string[]> {
  const { workspace } = policy.scope;
  const access = { kind, tool: 'Bash' };
  const found: string[] = [];
  const starts = new Set<string>();
  // A path that can't be read is hidden altogether, so its rule needs no second search.
  for (const rule of policy.fileRules('deny', access).filter(({ tool }) => kind === 'read' || tool !== 'Read')) {
    const { start, isLiteral } =
      rule.pattern === null ? { start: root, isLiteral: true } : policy.patternOf(rule, 'deny');
    const places = isInside(root, start) ? [start, path.join(workspace, path.relative(root, start))] : [start];
    if (isLiteral) found.push(...places);
    // A pattern for the whole disk or home folder is looked for where the agent works.
    else for (const dir of isInside(start, root) ? [rule.base ?? root, workspace] : places) starts.add(dir);
  }
  const key = JSON.stringify([kind, root, workspace, policy.fileRules('deny', access)]);
  const sift = (folder: string, entries: Dirent[] | null) => {
    const sifted: Sifted<string> = { found: [], enter: [] };
    for (const entry of entries ?? []) {
      const file = path.join(folder, entry.name);
      if (policy.findFileRule('deny', access, file, entry.isDirectory())) sifted.found.push(file);
      else if (entry.isDirectory() && !UNSEARCHED.has(entry.name)) sifted.enter.push(file);
    }
    return sifted;
  };
  for (const start of starts) for (const file of await searchTree(start, sift, key)) found.push(file);
  return found;
}

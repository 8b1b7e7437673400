import fs from 'node:fs';
import path from 'node:path';
import { Problem } from '../../../../shared/problem.ts';
import { foldersUpToRepository } from '../../config/files.ts';
import { realPath, shortPath } from '../../system/paths.ts';
import type { ToolContext } from '../tool.ts';
import { runRipgrep } from './ripgrep.ts';

export const MAX_FILES = 2000;
const MAX_CHARS = 60_000;

// Results are read a line at a time, so a name that holds a line end could pass as another file.
export const SKIPPED = ['--glob=!.git', '--glob=!*[\r\n]*'];
const COMMON = ['--no-config', '--hidden', '--no-messages', '--color=never'];

const SORTED = '--sort=path';

interface Search {
  /** An absolute file or folder. */
  target: string;
  /** Arguments for ripgrep. They must make it print each line as a path, optionally followed by a NUL and more text. */
  args: string[];
  maxLines: number;
}

export const isInRepository = (folder: string) =>
  fs.existsSync(path.join(foldersUpToRepository(folder).at(-1) ?? folder, '.git'));

/**
 * `--no-require-git` makes `.gitignore` files count outside a repository. Inside one it is left out, since it would also
 * make them reach into submodules, and count from above the repository.
 */
export const commonArguments = (folder: string) => (isInRepository(folder) ? COMMON : [...COMMON, '--no-require-git']);

/** ripgrep's findings in path order, without those in files that the caller may not read. */
export async function search({ target, args, maxLines }: Search, context: ToolContext): Promise<string> {
  const stat = fs.statSync(target, { throwIfNoEntry: false });
  if (!stat?.isDirectory() && !stat?.isFile()) throw new Problem('no-file', `There is no file or folder ${target}.`);
  const real = realPath(target);
  const mayRead = context.ports.permissions.readFilter(context.scope);
  const byFile = new Map<string, string[]>();
  let [lines, chars, more] = [0, 0, false];

  const onLine = (line: string): boolean => {
    const [found = '', rest] = line.split('\0', 2);
    // A notice about a binary file has no NUL, and names a file that was never checked.
    if (rest === undefined && args.includes('--null')) return true;
    const file = real === target ? found : path.join(target, path.relative(real, found));
    const name = shortPath(context.scope.workspace, file);
    const known = byFile.get(name);
    // A file that is itself the target has just been permitted.
    if (!known && stat.isDirectory() && !mayRead(file)) return true;
    more = lines >= maxLines || chars >= MAX_CHARS;
    if (more) return false;
    const text = rest === undefined ? name : `${name}:${rest}`;
    if (known) known.push(text);
    else byFile.set(name, [text]);
    lines++;
    chars += text.length;
    return true;
  };
  const cwd = stat.isDirectory() ? real : path.dirname(real);
  await runRipgrep({ args: [...commonArguments(cwd), ...args, ...SKIPPED], target: real, cwd, onLine }, context.signal);

  // Which findings come first is down to chance unless ripgrep sorts them, which is slower, so it does only when some
  // are left out. The same files then always give the same result.
  if (more && stat.isDirectory() && !args.includes(SORTED))
    return search({ target, args: [...args, SORTED], maxLines }, context);
  const shown = [...byFile.keys()].sort().flatMap((name) => byFile.get(name) ?? []);
  if (more) shown.push('[There are more. Narrow the search.]');
  return shown.join('\n') || 'No matches.';
}

/** The real path of every file that a search of `folder` with these arguments would look at, in any order. */
export async function listFiles(folder: string, args: string[], signal: AbortSignal): Promise<string[]> {
  const target = realPath(folder);
  const files: string[] = [];
  const onLine = (file: string) => files.push(file) > 0;
  await runRipgrep(
    { args: [...commonArguments(target), '--files', ...args, ...SKIPPED], target, cwd: target, onLine },
    signal,
  );
  return files;
}

export function globArguments(pattern: string): string[] {
  // A pattern outranks .gitignore, and one that matches every folder would bring all the ignored ones back.
  if (/^(\*|(\.\/)?\*\*(\/\*)?)$/.test(pattern)) return [];
  // ripgrep writes "in this very folder" with a leading slash.
  return [`--glob=${pattern.replace(/^\.\//, '/')}`];
}

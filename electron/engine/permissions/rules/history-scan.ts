// Git's history holds a guarded file even after it has been deleted, where the sandbox has nothing to hide. Ordinary
// patches leave such files out by a git attribute. This finds the files that a command could show in spite of that.
import fs from 'node:fs';
import path from 'node:path';
import { statOf } from '../../system/paths.ts';
import { hasSecretName } from '../secrets/secret-files.ts';
import { askGit, TooMuch } from './ask-git.ts';
import type { HistoryUse } from './need.ts';

/** Each path that any commit has added. A merge is compared with all of its parents at once. */
const EVER_ADDED =
  'log --all --reflog --root --full-history -c -z --format= --name-only --diff-filter=A --no-renames --no-relative --no-follow --no-show-signature';
/** A line of attributes that turns diffs on, and so overrules Fanout's. */
const SETS_DIFF = /^\s*(?!#)(\S+)\s(?:.*\s)?!?diff(?:=|\s|$)/gm;
const SOURCE_PATTERN = /^\*\.(?!json|ya?ml|local|prod|dev|test)\w+$/i;
const COMMIT = /^(commit|tag)$/;

interface Search {
  cwd: string;
  env: Record<string, string>;
  /** Whether a deny or ask rule guards any file. */
  hasRules: boolean;
  /** Whether the command's output goes straight to Fanout, which takes guarded files out of a patch. */
  isDirect: boolean;
  isGuarded: (file: string) => boolean;
}

type Git = (args: string[], input?: string) => Promise<string[]>;

/** The guarded files that the command could show. `undefined` if git can't tell, as in a vast history. */
export async function exposedFiles(use: HistoryUse, search: Search): Promise<string[] | undefined> {
  const gitIn =
    (cwd: string): Git =>
    async (args, input) =>
      (await askGit(args, { cwd, env: search.env, input })) ?? [];
  try {
    const [places = ''] = await gitIn(search.cwd)(['rev-parse', '--show-toplevel', '--git-path', 'info/attributes']);
    const [top = '', infoFile = ''] = places.split('\n').map((place) => place && path.resolve(search.cwd, place));
    if (top === '') return [];
    const [git, gitAtTop] = [gitIn(search.cwd), gitIn(top)];
    const fromTop = (name: string) => path.resolve(/^\.\.?\//.test(name) ? search.cwd : top, name);
    const objects = await objectsIn(use.operands, git);
    const named = objects.named.map(fromTop).filter(search.isGuarded);
    const isRaw = use.isRaw || objects.hasUnnamed || (use.isSearch && objects.hasCommit);
    const isFiltered = search.isDirect && !use.isReshaped;
    const overruling = isRaw || isFiltered ? [] : await overrulingLines(top, infoFile, gitAtTop, search);
    if (!isRaw && overruling.length === 0) return named;

    const paths = ['--', ...(objects.hasUnnamed ? [] : use.paths)];
    const added = await askGit([...EVER_ADDED.split(' '), ...paths], search);
    if (!added) return undefined;
    const staged = await git(['ls-files', '-z', '--full-name', ...paths]);
    const held = [...new Set([...added, ...staged])].map(fromTop).filter(search.isGuarded);
    // `!diff` clears the attribute, and git then reports it as it does one that nobody has set.
    if (isRaw || overruling.some((line) => line.includes('!diff'))) return [...named, ...held];
    const values = await gitAtTop(['check-attr', '-z', '--stdin', 'diff'], held.join('\0'));
    return [...named, ...held.filter((_, at) => !/^un(set|specified)$/.test(values[at * 3 + 2] ?? ''))];
  } catch (error) {
    if (error instanceof TooMuch) return undefined;
    throw error;
  }
}

/** Sorts a command's operands. `HEAD~:a.txt` names its file, whereas a blob's or a tree's id could hold any. */
async function objectsIn(operands: string[], git: Git) {
  const words = operands.flatMap((word) => [...new Set([word, ...word.replace(/^\^/, '').split(/\.{2,3}/)])]);
  const parts = words.map((word) => /^(:\d(?=:)|[^:]*):(.*)$/s.exec(word) ?? [word, word]);
  const queries = parts.flatMap(([whole, start]) => [whole, start]).map((word = '') => word.replace(/[\r\n]/g, ' '));
  const [answer = ''] =
    words.length > 0 ? await git(['cat-file', '--batch-check=%(objecttype)'], `${queries.join('\n')}\n`) : [];
  const types = answer.split('\n');
  const found = { named: [] as string[], hasUnnamed: false, hasCommit: false };
  for (const [at, [, start = '', name]] of parts.entries()) {
    const [type = '', typeOfStart = ''] = types.slice(at * 2);
    if (COMMIT.test(type)) found.hasCommit = true;
    else if (type === 'blob' && name && (/^(:\d)?$/.test(start) || COMMIT.test(typeOfStart))) found.named.push(name);
    else if (type === 'blob' || type === 'tree') found.hasUnnamed = true;
  }
  return found;
}

/** The repository's attributes that turn diffs on for files that could be guarded. Many do so for source files alone. */
async function overrulingLines(top: string, infoFile: string, git: Git, { hasRules }: Search): Promise<string[]> {
  const names = await git(['ls-files', '-z', '-co', '--exclude-standard', '--', ':(glob)**/.gitattributes']);
  const files = [infoFile, ...names.map((name) => path.join(top, name))].filter((file) => statOf(file)?.isFile());
  const mayBeGuarded = (pattern: string) => hasRules || !SOURCE_PATTERN.test(pattern) || hasSecretName(pattern);
  const found = files.flatMap((file) => [...fs.readFileSync(file, 'utf8').matchAll(SETS_DIFF)]);
  return found.flatMap(([line, pattern = '']) => (mayBeGuarded(pattern) ? line : []));
}

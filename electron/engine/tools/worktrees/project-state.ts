import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../system/file-errors.ts';
import { stampOf, statOf } from '../../system/paths.ts';
import { settledStamp } from '../../system/settled-stamp.ts';
import { anyRefusal, git, type GitOptions, splitAtNul } from '../git/git.ts';

/** Submodules are not entered, since that would run git under their own settings. */
const STATUS = [
  'status',
  '--porcelain=v2',
  '-z',
  '--branch',
  '--no-ahead-behind',
  '--no-renames',
  '--untracked-files=all',
  '--ignored=matching',
  '--ignore-submodules=dirty',
];
/** The fields before the path, in the line of a changed, an unmerged and an untracked file. */
const BEFORE_PATH = /^(1( \S+){7}|u( \S+){9}|\?) /;

export interface ProjectState {
  /** The user's last commit, if the files are exactly that. */
  cleanAt?: string;
  /** False if there is certainly no ignored file. */
  mayHaveIgnored: boolean;
  /** The same only while a snapshot would be. Absent where that can't be told, as just after a write. */
  fingerprint?: string;
}

/** Which of the user's indexes was last copied, and where to. Git refreshes the copy, which makes later looks quicker. */
let copied = '';

/** One pass over the project's files, where committing them takes three. `index` is the one that `scratch` names. */
export async function projectState(scratch: GitOptions, index: string, gitDir: string): Promise<ProjectState> {
  const source = path.join(gitDir, 'index');
  const copy = `${index} ${stampOf(statOf(source))}`;
  if (copied !== copy || !statOf(index)) {
    for (const file of [index, `${index}.lock`]) await fs.rm(file, { force: true });
    await unlessMissing(fs.cp(source, index, { preserveTimestamps: true }));
    copied = copy;
  }
  const lines = splitAtNul(await git(STATUS, { ...scratch, refusals: anyRefusal }));
  if (lines.length === 0) return { mayHaveIgnored: true };
  const stamps = lines
    .filter((line) => !/^[#!] /.test(line))
    .map((line) => {
      const stat = statOf(path.join(scratch.cwd, line.replace(BEFORE_PATH, '')), 'keep');
      // A folder here is a repository of its own, whose commit may have changed.
      if (stat?.isDirectory() || line.includes('\uFFFD')) return undefined;
      return stat ? settledStamp(stat) : 'deleted';
    });
  const head = lines.map((line) => /^# branch\.oid (\w+)$/.exec(line)?.[1]).find(Boolean);
  return {
    cleanAt: stamps.length === 0 ? head : undefined,
    mayHaveIgnored: lines.some((line) => line.startsWith('! ')),
    fingerprint: stamps.includes(undefined) ? undefined : JSON.stringify([lines, stamps]),
  };
}

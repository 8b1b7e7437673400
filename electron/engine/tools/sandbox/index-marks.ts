// Sets git's `skip-worktree` marks for as long as commands need them. Each command notes in Fanout's home which marks
// it set, and the last one to end, in any process, takes them all off. So the user's own marks are never touched, and
// marks left by a power cut go with the next command.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Problem } from '../../../../shared/problem.ts';
import { entriesOf } from '../../config/files.ts';
import type { Places } from '../../config/places.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { createLocks } from '../../system/locks.ts';
import { signalProcess } from '../../system/platform/process-tree.ts';
import { git, gitBytes, type GitOptions, splitAtNul } from '../git/git.ts';

/** Another git may hold the index's lock for a moment. */
const RETRY_WAITS_MS = [0, 20, 100, 400, 1000, 2000];
const withLock = createLocks();
/** For each index file, the functions that cancel the clean-up which would run if Fanout were killed. */
const revokers = new Map<string, (() => void)[]>();

export interface Index {
  file: string;
  options: GitOptions;
}

/** Sets `skip-worktree` on the tracked files under `hidden`. Call the function returned when the command has ended. */
export function acquireMarks(index: Index, hidden: string[], { home }: Places): Promise<() => Promise<void>> {
  const notes = path.join(home, 'marks', createHash('sha256').update(index.file).digest('hex').slice(0, 32));
  const note = path.join(notes, `${process.pid}-${randomUUID()}`);
  return withLock(index.file, async () => {
    const { plain, marked } = await trackedUnder(hidden, index.options);
    if (plain.length + marked.length === 0) return () => Promise.resolve();
    fs.mkdirSync(notes, { recursive: true });
    fs.writeFileSync(note, plain.join('\0'));
    if (plain.length > 0) unmarkIfKilled(index, plain);
    if (await setMarks('--skip-worktree', plain, index.options)) {
      return () => withLock(index.file, () => releaseMarks(index, note));
    }
    fs.rmSync(note);
    const remedy = `If no git is running, the user can remove ${index.file}.lock.`;
    throw new Problem('git-failed', `The command did not run, because git's index is locked or read-only. ${remedy}`);
  });
}

/** Copies the index and marks the copy. Says whether there was anything to mark. */
export async function markCopy({ file, options }: Index, hidden: string[], copy: string): Promise<boolean> {
  const { plain } = await trackedUnder(hidden, options);
  if (plain.length === 0) return false;
  await fs.promises.cp(file, copy, { preserveTimestamps: true });
  return setMarks('--skip-worktree', plain, { ...options, env: { ...options.env, GIT_INDEX_FILE: copy } });
}

async function releaseMarks({ file, options }: Index, note: string): Promise<void> {
  fs.renameSync(note, `${note}.ended`);
  const notes = entriesOf(path.dirname(note));
  const isInUse = (each: string) => !each.endsWith('.ended') && signalProcess(parseInt(path.basename(each)), 0);
  if (notes.some(isInUse)) return;
  const ours = new Set(notes.flatMap((each) => splitAtNul(fs.readFileSync(each, 'utf8'))));
  const marked = (await trackedUnder([], options)).marked.filter((name) => ours.has(name));
  if (!(await setMarks('--no-skip-worktree', marked, options))) return;
  for (const each of notes) fs.rmSync(each, { force: true });
  for (const revoke of revokers.get(file) ?? []) revoke();
  revokers.delete(file);
}

function unmarkIfKilled({ file, options }: Index, names: string[]): void {
  const variables = Object.entries(options.env).flatMap(([name, value]) => (value ? `${name}=${value}` : []));
  const program = ['env', ...variables, 'git', '-C', options.cwd, '-c', `core.hooksPath=${os.devNull}`];
  const revoke = ifKilled({ programs: [[...program, 'update-index', '--no-skip-worktree', '--', ...names]] });
  revokers.set(file, [...(revokers.get(file) ?? []), revoke]);
}

async function trackedUnder(paths: string[], options: GitOptions): Promise<Record<'plain' | 'marked', string[]>> {
  const listed = splitAtNul(await git(['--literal-pathspecs', 'ls-files', '-z', '-t', '--', ...paths], options));
  const tagged = (tag: string) => listed.flatMap((entry) => (entry.startsWith(tag) ? entry.slice(2) : []));
  return { plain: tagged('H'), marked: tagged('S') };
}

async function setMarks(flag: string, names: string[], options: GitOptions): Promise<boolean> {
  if (names.length === 0) return true;
  for (const waitMs of RETRY_WAITS_MS) {
    await setTimeout(waitMs);
    if (await gitBytes(['update-index', flag, '-z', '--stdin'], { ...options, input: names.join('\0') })) return true;
  }
  return false;
}

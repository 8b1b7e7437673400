import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { unlessMissing } from '../../system/file-errors.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { isFolder, isInside, realPath, stampOf, statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { type FileState, MAX_EDITED_BYTES, readState, sameState } from '../files/file-state.ts';
import { git, gitEnv, type GitOptions, inRepository, isGarbled, splitAtNul } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { spareOwnWrite } from '../sandbox/path-guard.ts';
import type { ToolPorts } from '../tool.ts';
import { MAX_RECORDED_BYTES } from './edits.ts';
import { changedSince, stampOutsideGit, type Stamps } from './outside-git.ts';

/** The memory for copies of files that differ from git's index. Small and large files each get this much. */
const MAX_CACHED_BYTES = 64 * 1024 * 1024;
const newRoom = () => ({ small: MAX_CACHED_BYTES, large: MAX_CACHED_BYTES });
type Room = ReturnType<typeof newRoom>;
const UNWATCHED = ['node_modules/', '.venv/', '.fanout-*.tmp'].map((pattern) => `--exclude=${pattern}`);

/** A side is `undefined` where its contents are not known. */
export interface Difference {
  file: string;
  before: FileState | undefined;
  after: FileState | undefined;
}

/** `state` is `undefined` for what is too large to hold, or is no file. */
interface Observation {
  stamp: string;
  state: FileState | undefined;
}

export type Observations = Map<string, Observation>;
export type ProjectWatch = Awaited<ReturnType<typeof watchProject>>;

const ownWrites = new Set<Difference[]>();

/** Says that Fanout itself has just written a file, so that no command is taken to have done it. */
export function noteOwnWrite(write: Difference): void {
  spareOwnWrite(write.file);
  for (const list of ownWrites) list.push(write);
}

/**
 * Finds what changes in a project from now on. A copy of git's index stands for the files that match it, so only the
 * others are read, and not even those if they are as in `earlier`. Nothing is written to the repository.
 */
export async function watchProject(ports: ToolPorts, repository: NonNullable<Repository>, earlier: Observations) {
  const scratch = realPath(await fs.mkdtemp(path.join(os.tmpdir(), 'fanout-watch-')));
  const revoke = ifKilled({ temporary: [scratch] });
  const since = (await fs.stat(scratch)).ctimeMs;
  const index = path.join(scratch, 'index');
  const env = { ...inRepository({ ...repository, env: gitEnv(ports.env) }).env, GIT_INDEX_FILE: index };
  const [known, writes]: [Observations, Difference[]] = [new Map(), []];
  const watch: Watch = {
    git: { cwd: realPath(ports.root), env },
    checkout: repository.checkout,
    scratch,
    known,
    writes,
    outside: new Map(),
  };
  const close = async () => {
    ownWrites.delete(writes);
    await removeTree(scratch).finally(revoke);
  };
  ownWrites.add(writes);
  try {
    await unlessMissing(fs.cp(path.join(repository.gitDir, 'index'), index, { preserveTimestamps: true }));
    const room = newRoom();
    const [dirty, outside] = await Promise.all([listDirty(watch), stampOutsideGit(watch.git, watch.checkout)]);
    watch.outside = outside;
    for (const file of dirty.keys()) {
      const { now } = await settledLook(file, earlier.get(file), room, writes);
      known.set(file, now);
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { known, scratch, close, differences: () => differences(watch, since) };
}

interface Watch {
  git: GitOptions;
  checkout: string;
  scratch: string;
  known: Observations;
  writes: Difference[];
  outside: Stamps;
}

/** What has changed since the last call, but for Fanout's own writes. */
async function* differences(watch: Watch, since: number): AsyncGenerator<Difference> {
  const { known, writes, checkout } = watch;
  const dirty = await listDirty(watch);
  const fresh = [...dirty].flatMap(([file, isTracked]) =>
    isTracked && !known.has(file) && !isGarbled(file) ? [file] : [],
  );
  const originals = await checkOutOriginals(watch, fresh);
  const room = newRoom();
  for (const file of new Set([...known.keys(), ...dirty.keys()])) {
    const last = known.get(file);
    if (!last && isGarbled(file)) yield { file, before: undefined, after: undefined };
    const { now, own } = await settledLook(file, last, room, writes);
    known.set(file, now);
    let before = last?.state;
    if (!last && dirty.get(file)) before = await original(path.join(originals, path.relative(checkout, file)), now);
    // A file that has only stopped being ignored is not new.
    else if (!last && (statOf(file, 'keep')?.ctimeMs ?? since) >= since) before = null;
    if (own.length === 0 && (last ? last.stamp === now.stamp : before === undefined && !dirty.get(file))) continue;
    // Git lists a folder where it is a repository of its own, or has taken the place of a file.
    const isRepository = isFolder(file) && before === null && now.state === undefined;
    if (isRepository) yield { file, before: undefined, after: undefined };
    const state = now.state === undefined ? await stateAtAnySize(file) : now.state;
    yield* aroundOwnWrites({ file, before, after: state }, own);
  }
  const isExplained = (file: string) => known.has(file) || writes.some((write) => write.file === file);
  for (const file of changedSince(watch.outside, isExplained)) yield { file, before: undefined, after: undefined };
}

/**
 * Yields only the changes made between Fanout's own writes. If a file went A, B, C and Fanout wrote B to C, that is A
 * to B.
 */
function* aroundOwnWrites({ file, before, after }: Difference, own: Difference[]): Generator<Difference> {
  let from = before;
  for (const next of [...own, { before: after, after }]) {
    const to = next.before;
    const differs = from === undefined || to === undefined ? own.length === 0 && !isFolder(file) : !sameState(from, to);
    if (differs) yield { file, before: from, after: to };
    from = next.after;
  }
}

/** Each file that differs from the index, and whether the index has it. */
async function listDirty({ git: options }: IndexCopy): Promise<Map<string, boolean>> {
  const args = ['ls-files', '-z', '-t', '--modified', '--others', '--exclude-standard', ...UNWATCHED];
  const entries = splitAtNul(await git(args, options));
  return new Map(entries.map((entry) => [path.resolve(options.cwd, entry.slice(2)), !entry.startsWith('?')]));
}

/** Git keeps only whether a file is executable, so the rest of its mode is taken to be unchanged. */
async function original(copy: string, now: Observation): Promise<FileState | undefined> {
  const { state } = await lookAtAnySize(copy);
  if (!state || !now.state) return state ?? undefined;
  const differs = (state.mode ^ now.state.mode) & (fs.constants.S_IFMT | fs.constants.S_IXUSR);
  return differs ? state : { ...state, mode: now.state.mode };
}

/** The file as it is, with the writes that Fanout made to it before that moment. */
async function settledLook(file: string, last: Observation | undefined, room: Room, writes: Difference[]) {
  const own: Difference[] = [];
  const take = () => {
    const taken = writes.filter((write) => write.file === file);
    for (const write of taken) writes.splice(writes.indexOf(write), 1);
    own.push(...taken);
    return taken.length;
  };
  take();
  let now = await look(file, last, room);
  while (take() > 0) now = await look(file, undefined, room);
  return { now, own };
}

const lookAtAnySize = (file: string) => look(file, undefined, { small: MAX_RECORDED_BYTES, large: MAX_RECORDED_BYTES });

const stateAtAnySize = async (file: string) => (isFolder(file) ? null : (await lookAtAnySize(file)).state);

async function look(file: string, last: Observation | undefined, room: Room): Promise<Observation> {
  const stat = await unlessMissing(fs.lstat(file));
  if (!stat) return { stamp: '', state: null };
  const stamp = stampOf(stat);
  const isFile = stat.isFile() || stat.isSymbolicLink();
  // To git, a folder in a file's place means that the file has gone.
  if (stat.isDirectory() && last?.state) return { stamp, state: null };
  const size = stat.size > MAX_EDITED_BYTES ? 'large' : 'small';
  if (!isFile || stat.size > room[size]) return { stamp, state: undefined };
  room[size] -= stat.size;
  if (last?.stamp === stamp) return last;
  // If a parent folder has become a symlink, the file counts as deleted.
  if (!isInside(realPath(path.dirname(file)), file)) return { stamp, state: null };
  // A running command may take the file away, and some files are closed to this user.
  const [read] = await Promise.allSettled([readState(file, MAX_RECORDED_BYTES)]);
  if (read.status === 'rejected') return { stamp, state: undefined };
  return { stamp, state: read.value };
}

type IndexCopy = Pick<Watch, 'git' | 'checkout' | 'scratch'>;

/** Writes these files as the index has them, and gives the folder that holds them. */
async function checkOutOriginals(watch: IndexCopy, fresh: string[]): Promise<string> {
  const { checkout } = watch;
  const originals = path.join(watch.scratch, 'originals');
  if (fresh.length > 0) {
    const input = fresh.map((file) => path.relative(checkout, file).replaceAll(path.sep, '/')).join('\0');
    const args = ['checkout-index', '-z', '--stdin', '--force', `--prefix=${originals}/`];
    // It refuses a file that is in conflict, which then has no original.
    await git(args, { ...watch.git, cwd: checkout, input, refusals: (code) => code === 1 });
  }
  return originals;
}

/** Compares the wanted files with a saved index. `others` are looked at even if git doesn't list them. */
export async function* differencesFromIndex(
  source: IndexCopy,
  others: string[],
  isWanted: (file: string) => boolean,
): AsyncGenerator<Difference> {
  const dirty = await listDirty(source);
  const files = [...new Set([...dirty.keys(), ...others])].filter(isWanted);
  const originals = await checkOutOriginals(
    source,
    files.filter((file) => dirty.get(file) && !isGarbled(file)),
  );
  for (const file of files) {
    const now = await lookAtAnySize(file);
    const copy = path.join(originals, path.relative(source.checkout, file));
    yield { file, before: dirty.get(file) ? await original(copy, now) : null, after: now.state };
  }
}

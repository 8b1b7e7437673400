import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { settingsScope } from '../../permissions/settings-scope.ts';
import { Problem } from '../../../../shared/problem.ts';
import type { Places } from '../../config/places.ts';
import { systemClock } from '../../system/clock.ts';
import { unlessMissing } from '../../system/file-errors.ts';
import { isInside, realPath, statOf } from '../../system/paths.ts';
import { countOfWrites, withReviewLock } from '../changes/review-lock.ts';
import { stageFile } from '../files/file-state.ts';
import {
  anyRefusal,
  git,
  gitBytes,
  gitEnv,
  type GitOptions,
  inRepository,
  listIgnored,
  type RepositoryParts,
  splitAtNul,
  submodulesIn,
} from '../git/git.ts';
import { currentRepository } from '../git/repository.ts';
import type { ToolPorts } from '../tool.ts';
import { isVirtualEnv } from './dependencies.ts';
import { projectState } from './project-state.ts';

const DEPENDENCY_FOLDER = /(^|\/)(node_modules|\.venv|venv|vendor)\/$/;
/** With the project's filters, a commit in a worktree encrypts and leaves out what one in the project would. */
const COPIED_SETTINGS = String.raw`^((user|filter|transcrypt)\.|remote\..*\.(url|fetch)$|core\.(autocrlf|eol|attributesfile|excludesfile)$)`;

export const LAUNCH_COMMIT = { author: 'Fanout', subject: 'Uncommitted work at launch' };

const ADD_ATTEMPTS = 3;
/** An agent that waited for a slot may miss an edit that the user made this shortly before it started. */
const SHARED_FOR_MS = 1000;

/** The project as it was when an agent started. */
const LaunchSnapshot = z.object({
  /** The top of the user's working tree, and the project's path below it. */
  checkout: z.string(),
  prefix: z.string(),
  gitDir: z.string(),
  commonDir: z.string(),
  objectFormat: z.string(),
  /** Holds the files as they were, uncommitted edits included. */
  commit: z.string(),
  /** When the files were first looked at. Earlier versions didn't store it. */
  takenAt: z.number().default(0),
  /** As lines of a `packed-refs` file. */
  refs: z.string(),
  settings: z.array(z.string()),
  dependencies: z.array(z.string()),
  env: z.record(z.string(), z.string().optional()),
});
export type LaunchSnapshot = z.infer<typeof LaunchSnapshot>;

/** The part that differs between a run's agents. The rest is stored once for the run, in `launch.json`. */
const OwnPart = LaunchSnapshot.pick({ commit: true, takenAt: true, refs: true, settings: true, dependencies: true });

/** For each run's folder, a snapshot that has been asked for and not begun, and the latest call that waits for it. */
const queued = new Map<string, { calledAt: number; snapshot: Promise<LaunchSnapshot> }>();
let newest: { folder: string; beganAt: number; writes: number; snapshot: LaunchSnapshot } | undefined;

export function runFolder(places: Places, runId: string): string {
  return path.join(realPath(places.home), 'worktrees', encodeURIComponent(runId));
}

async function readJson<Value>(schema: z.ZodType<Value>, file: string): Promise<Value | null> {
  const text = await unlessMissing(fs.readFile(file, 'utf8'));
  return text === null ? null : schema.parse(JSON.parse(text));
}

async function writeJson(file: string, value: unknown): Promise<void> {
  (await stageFile(file, { bytes: Buffer.from(JSON.stringify(value)), mode: 0o600 })).commit();
}

/** What a worktree started from. One from store format 6 has no part of its own, and started from the run's. */
export async function snapshotOf({ run, folder }: { run: string; folder: string }): Promise<LaunchSnapshot | null> {
  const first = await readJson(LaunchSnapshot, path.join(run, 'launch.json'));
  return first && { ...first, ...(await readJson(OwnPart, `${folder}.start`)) };
}

export const saveSnapshot = ({ folder }: { folder: string }, snapshot: LaunchSnapshot): Promise<void> =>
  writeJson(`${folder}.start`, OwnPart.parse(snapshot));

/**
 * The project as it is now. Looking at it costs a pass over every file, so agents share a snapshot that began after they
 * were called, for a moment and while Fanout has written nothing to the project.
 */
export function snapshotFor(ports: ToolPorts, runId: string, calledAt = performance.now()): Promise<LaunchSnapshot> {
  const folder = runFolder(ports.places, runId);
  const waiting = queued.get(folder) ?? { calledAt, snapshot: withReviewLock(() => takeOrShare(ports, folder)) };
  waiting.calledAt = Math.max(waiting.calledAt, calledAt);
  queued.set(folder, waiting);
  return waiting.snapshot;
}

async function takeOrShare(ports: ToolPorts, folder: string): Promise<LaunchSnapshot> {
  const [beganAt, writes] = [performance.now(), countOfWrites()];
  const notBefore = Math.max(queued.get(folder)?.calledAt ?? beganAt, beganAt - SHARED_FOR_MS);
  queued.delete(folder);
  if (newest?.folder !== folder || newest.writes !== writes || newest.beganAt < notBefore)
    newest = { folder, beganAt, writes, snapshot: await takeSnapshot(ports, folder) };
  return newest.snapshot;
}

/** Has git use the user's repository and its settings, but write only to an index and objects of the run's own. */
export function withOwnIndex(launch: RepositoryParts, folder: string, tree: string, index: string): GitOptions {
  const objects = path.join(folder, 'objects');
  const own = { GIT_WORK_TREE: tree, GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: objects };
  return { cwd: tree, env: { ...inRepository(launch).env, ...own } };
}

async function takeSnapshot(ports: ToolPorts, folder: string): Promise<LaunchSnapshot> {
  // Files' times have fractions of a millisecond.
  const [env, takenAt] = [gitEnv(ports.env), systemClock.now() + 1];
  const repository = await currentRepository(ports);
  if (!repository) {
    const next = 'Run git init there, or leave isolation out.';
    throw new Problem(
      'no-repository',
      `isolation: 'worktree' needs a git repository, and ${ports.root} is not in one. ${next}`,
    );
  }
  const { commonDir } = repository;
  const isFirst = !statOf(path.join(folder, 'launch.json'));
  if (isFirst) {
    await fs.mkdir(path.join(folder, 'objects', 'info'), { recursive: true });
    await fs.writeFile(path.join(folder, 'objects', 'info', 'alternates'), `${path.join(commonDir, 'objects')}\n`);
  }

  const denied = await deniedPaths(ports);
  const here = inRepository({ ...repository, env });
  const [files, refs, settings] = await Promise.all([
    snapshotFiles({ ...repository, env }, folder, denied),
    git(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags', 'refs/remotes'], here),
    git(['config', '-z', '--get-regexp', COPIED_SETTINGS], { ...here, refusals: anyRefusal }),
  ]);
  const launch = { ...repository, ...files, takenAt, refs, settings: splitAtNul(settings), env };
  if (isFirst) await writeJson(path.join(folder, 'launch.json'), launch);
  return launch;
}

/** The latest snapshot's files, which serve again while the project stays as it was. */
let latest: { key: string; files: Pick<LaunchSnapshot, 'commit' | 'dependencies'> } | undefined;

async function snapshotFiles(repository: RepositoryParts, folder: string, denied: string[]) {
  const { checkout, gitDir } = repository;
  const scratch = (index: string) => withOwnIndex(repository, folder, checkout, index);
  const statusIndex = path.join(folder, 'status-index');
  const look = () => projectState(scratch(statusIndex), statusIndex, gitDir);
  const { cleanAt, mayHaveIgnored, fingerprint } = await look();
  const key = JSON.stringify([folder, denied, fingerprint]);
  if (latest?.key === key) return latest.files;
  const [commit, ignored] = await Promise.all([
    cleanAt ?? commitFiles(scratch(path.join(folder, 'index')), gitDir, folder, denied),
    mayHaveIgnored ? listIgnored(inRepository(repository)) : [],
  ]);
  const dependencies = ignored.filter(
    (entry) => DEPENDENCY_FOLDER.test(entry) || isVirtualEnv(path.join(checkout, entry)),
  );
  // A file may have changed between the look and the commit.
  const isSteady = fingerprint && (cleanAt ?? (await look()).fingerprint === fingerprint);
  latest = isSteady ? { key, files: { commit, dependencies } } : undefined;
  return { commit, dependencies };
}

/** What the user's rules hide from agents. Uncommitted work there stays out of the snapshot, where git would show it. */
async function deniedPaths({ permissions, root }: ToolPorts): Promise<string[]> {
  return (await permissions.sandboxPaths(settingsScope(root, 'Launch'))).denyRead;
}

/** `git add` would run `git status` in each submodule, under that one's own settings, so those are updated apart. */
async function addAll(scratch: GitOptions, denied: string[]): Promise<void> {
  const nested = await submodulesIn(scratch);
  if (nested.length > 0) {
    const input = nested.join('\0');
    await git(['update-index', '--remove', '-z', '--stdin'], { ...scratch, input, refusals: anyRefusal });
  }
  const isOwn = (file: string) =>
    file !== scratch.cwd &&
    isInside(scratch.cwd, file) &&
    !nested.some((name) => isInside(path.join(scratch.cwd, name), file));
  const excluded = [...nested, ...denied.filter(isOwn).map((file) => path.relative(scratch.cwd, file))];
  const input = ['.', ':(exclude,glob)**/.fanout-*.tmp', ...excluded.map((name) => `:(exclude,literal)${name}`)].join(
    '\0',
  );
  const args = ['add', '--all', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'];
  // What can't be added, such as a nested repository with no commit, is left out.
  const add = (refusals: GitOptions['refusals']) => gitBytes(args, { ...scratch, input, refusals });
  // Git gives up if a file goes while it works, and other agents may be at work in the project.
  for (let attempt = 1; attempt < ADD_ATTEMPTS; attempt++) if (await add(anyRefusal)) return;
  await add((code) => code === 1);
}

async function commitFiles(scratch: GitOptions, gitDir: string, folder: string, denied: string[]): Promise<string> {
  // A process that was killed here has left these behind.
  for (const name of ['index', 'index.lock']) await fs.rm(path.join(folder, name), { force: true });
  // From a copy of the user's index, git reads only the files that have changed. It needs the copy's age to tell.
  await unlessMissing(fs.cp(path.join(gitDir, 'index'), path.join(folder, 'index'), { preserveTimestamps: true }));
  await addAll(scratch, denied);
  const tree = await git(['write-tree'], scratch);
  await fs.rm(path.join(folder, 'index'), { force: true });
  const known = await git(['rev-parse', 'HEAD', 'HEAD^{tree}'], { ...scratch, refusals: anyRefusal });
  const [head = '', headTree] = known.split('\n');
  if (tree === headTree) return head;
  const author = {
    GIT_AUTHOR_NAME: LAUNCH_COMMIT.author,
    GIT_AUTHOR_EMAIL: '',
    GIT_COMMITTER_NAME: LAUNCH_COMMIT.author,
    GIT_COMMITTER_EMAIL: '',
  };
  const args = ['commit-tree', tree, ...(head ? ['-p', head] : []), '--no-gpg-sign', '-m', LAUNCH_COMMIT.subject];
  return git(args, { ...scratch, env: { ...scratch.env, ...author } });
}

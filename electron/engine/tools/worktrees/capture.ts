import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { FileEdit } from '../../store/changes.ts';
import { unlessMissing } from '../../system/file-errors.ts';
import { realPath, statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { isRegenerated } from '../changes/outside-git.ts';
import { MAX_RECORDED_BYTES, saveEdit } from '../changes/edits.ts';
import { type FileState, readState, sameContent, sameState } from '../files/file-state.ts';
import { git, type GitOptions, isGarbled, listIgnored, splitAtNul, submodulesIn } from '../git/git.ts';
import type { WorktreePlace } from './place.ts';
import { isVirtualEnv } from './dependencies.ts';
import { findTouched, type Touched } from './inventory.ts';
import { type LaunchSnapshot, withOwnIndex } from './launch-snapshot.ts';

/** Git compares every name with each path that it is given, and Windows limits a command's length. */
const MAX_NAMED = { paths: 50, chars: 8000 };

/** `ls-files --modified` would look at every file, and through a link that has taken a folder's place. */
const LIST_MODIFIED = ['diff', '--name-only', '--no-renames', '--ignore-submodules=dirty', '-O/dev/null'];

export interface Capture {
  edits: FileEdit[];
  /** Files outside git that a command made, or that would replace one of the project's. Often they are build output. */
  ignored: FileEdit[];
  /** Files that could not be read. */
  unrecorded: string[];
  /** Some of `edits` are in an ignored path or a submodule. */
  hasEditsOutsideGit?: boolean;
  /** All that must be taken out before another agent has the checkout, if that is known. */
  touched?: Touched;
}

interface Capturing {
  launch: LaunchSnapshot;
  place: WorktreePlace;
  versions: string;
  scratch: GitOptions;
  found: Capture;
}

/**
 * How the worktree's files differ from the launch, committed or not. Git is never pointed at the worktree's own
 * repository for this: the agent could have put settings there that run a program.
 */
export async function captureWorktree(
  launch: LaunchSnapshot,
  place: WorktreePlace,
  versions: string,
): Promise<Capture> {
  const scratch = withOwnIndex(launch, place.run, place.folder, place.index);
  const found = { edits: [], ignored: [], unrecorded: [], touched: await findTouched(place.folder, place.inventory) };
  const capturing: Capturing = { launch, place, versions, scratch, found };
  await captureOutsideGit(capturing, await captureInGit(capturing));
  return capturing.found;
}

/** Returns the names of the files that it compared. */
async function captureInGit(capturing: Capturing): Promise<Set<string>> {
  const { place, versions, scratch, found } = capturing;
  const { tracked, others } = await listChanged(scratch, found.touched);
  const readable = tracked.filter((name) => !isGarbled(path.join(place.folder, name)));
  const originals = `${place.folder}.before-${randomUUID()}`;
  try {
    if (readable.length > 0) {
      const args = ['checkout-index', '-z', '--stdin', '--force', `--prefix=${originals}/`];
      await git(args, { ...scratch, input: readable.join('\0') });
    }
    const names = new Set((await withNestedFiles(capturing, [...tracked, ...others])).sort());
    for (const name of names) {
      const sides = await sidesOf(capturing, originals, name);
      if (sides && !sameState(...sides)) found.edits.push(await saveEdit(versions, name, ...sides));
    }
    return names;
  } finally {
    if (readable.length > 0) await removeTree(originals);
  }
}

const isOutsideRepository = (name: string) => path.posix.basename(name) !== '.git';

/** Asks git which files are changed, and which are new. Where few were touched, it is asked about those alone. */
async function listChanged(scratch: GitOptions, touched: Touched | undefined) {
  async function list(args: string[], names: string[] | undefined): Promise<string[]> {
    if (names?.length === 0) return [];
    const areFew = names && names.length <= MAX_NAMED.paths && names.join().length <= MAX_NAMED.chars;
    const paths = areFew ? names.map((name) => `:(literal)${name}`) : [];
    return splitAtNul(await git([...args, '-z', '--', ...paths], scratch));
  }
  const [tracked, others] = await Promise.all([
    list(LIST_MODIFIED, touched?.files),
    list(['ls-files', '--others', '--exclude-standard'], touched?.added.filter(isOutsideRepository)),
  ]);
  return { tracked, others };
}

/** The files in ignored paths. Git walks the whole tree for these, so it is asked only if a new file is unaccounted for. */
async function ignoredFiles({ launch, place, scratch, found }: Capturing, done: Set<string>): Promise<string[]> {
  const filesOf = (names: string[]) =>
    names
      .filter((name) => !launch.dependencies.some((folder) => `${name}/`.startsWith(folder)))
      .flatMap((name) => filesUnder(place.folder, name));
  if (found.touched && filesOf(found.touched.added).every((name) => done.has(name))) return [];
  return filesOf(await listIgnored(scratch));
}

/** Ignored paths and submodules start out absent or empty, so all that is in them is the agent's work. */
async function captureOutsideGit(capturing: Capturing, done: Set<string>): Promise<void> {
  const { launch, place, versions, scratch, found } = capturing;
  const written = statOf(place.written) ? splitAtNul(fs.readFileSync(place.written, 'utf8')) : [];
  const submodules = statOf(path.join(place.folder, '.gitmodules')) ? await submodulesIn(scratch) : [];
  const inSubmodules = submodules.flatMap((name) => filesUnder(place.folder, name));
  const ignored = await ignoredFiles(capturing, done);
  const unlisted = written.filter((name) => !done.has(name) && !name.split('/').includes('.git'));
  // A tracked file that was saved as it had been is no change.
  const tracked = new Set(unlisted.length > 0 ? splitAtNul(await git(['ls-files', '-z'], scratch)) : []);
  const intended = new Set([...unlisted.filter((name) => !tracked.has(name)), ...inSubmodules]);
  for (const name of [...new Set([...intended, ...ignored])].filter((each) => !done.has(each)).sort()) {
    const [before, after] = (await sidesOf(capturing, launch.checkout, name)) ?? [];
    if (!after || before === undefined || sameContent(before, after)) continue;
    const edit = await saveEdit(versions, name, before, before ? { ...after, mode: before.mode } : after);
    const isWork = intended.has(name) && !before;
    (isWork ? found.edits : found.ignored).push(edit);
    found.hasEditsOutsideGit ||= isWork;
  }
}

/** The file in another tree and in the worktree. One that can't be read is named, and spoils no other. */
async function sidesOf({ place, found }: Capturing, other: string, name: string) {
  const [read] = await Promise.allSettled([Promise.all([fileIn(other, name), fileIn(place.folder, name)])]);
  if (read.status === 'fulfilled' && !isGarbled(path.join(place.folder, name))) return read.value;
  found.unrecorded.push(name);
  return undefined;
}

function filesUnder(tree: string, name: string): string[] {
  const file = path.resolve(tree, name);
  if (isRegenerated(file) || isVirtualEnv(file)) return [];
  if (!statOf(file, 'keep')?.isDirectory()) return [name];
  return fs.readdirSync(file).flatMap((entry) => filesUnder(tree, path.posix.join(name, entry)));
}

/** Git names only the folder of a repository that the agent made or cloned, but the files in it are its work too. */
async function withNestedFiles(capturing: Capturing, names: string[]): Promise<string[]> {
  const { launch, place } = capturing;
  const groups = [names.filter((name) => !name.endsWith('/'))];
  for (const folder of names.filter((name) => name.endsWith('/'))) {
    const scratch = withOwnIndex(launch, place.run, path.join(place.folder, folder), `${place.index}.none`);
    const args = ['ls-files', '-z', '--others', '--exclude-standard', '--exclude=node_modules/'];
    const inside = splitAtNul(await git(args, scratch)).map((name) => folder + name);
    groups.push(await withNestedFiles(capturing, inside));
  }
  return groups.flat();
}

/** A path counts as deleted if it is now a folder, or if one of its parents is now a symlink. */
async function fileIn(tree: string, name: string): Promise<FileState> {
  const file = path.join(tree, name);
  if (realPath(path.dirname(file)) !== path.dirname(file)) return null;
  const stat = await unlessMissing(fs.promises.lstat(file));
  return stat?.isFile() || stat?.isSymbolicLink() ? readState(file, MAX_RECORDED_BYTES) : null;
}

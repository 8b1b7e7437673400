import fs from 'node:fs';
import path from 'node:path';
import type { Step } from '../../store/changes.ts';
import { unlessMissing } from '../../system/file-errors.ts';
import { realPath } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { saveStep } from '../changes/steps.ts';
import { type FileState, readState, sameState } from '../files/file-state.ts';
import { anyRefusal, git, gitBytes, inRepository, splitAtNul } from '../git/git.ts';
import type { WorktreePlace } from './checkout.ts';
import { type LaunchSnapshot, withOwnIndex } from './launch-snapshot.ts';

/**
 * How the worktree's files differ from the launch, committed or not. Git is never pointed at the worktree's own
 * repository for this: the agent could have put settings there that run a program.
 */
export async function worktreeSteps(launch: LaunchSnapshot, place: WorktreePlace, versions: string): Promise<Step[]> {
  const scratch = withOwnIndex(launch, place.run, place.folder, place.index);
  const listed = splitAtNul(
    await git(['ls-files', '-z', '-t', '--modified', '--others', '--exclude-standard'], scratch),
  );
  const tracked = listed.filter((entry) => !entry.startsWith('?')).map((entry) => entry.slice(2));
  const originals = `${place.folder}.before`;
  try {
    if (tracked.length > 0) {
      const args = ['checkout-index', '-z', '--stdin', '--force', `--prefix=${originals}/`];
      await git(args, { ...scratch, input: tracked.join('\0') });
    }
    const steps: Step[] = [];
    const names = await withNestedFiles(
      launch,
      place,
      listed.map((entry) => entry.slice(2)),
    );
    for (const name of new Set(names.sort())) {
      const [before, after] = [await fileIn(originals, name), await fileIn(place.folder, name)];
      if (sameState(before, after)) continue;
      steps.push(await saveStep(versions, name, before, after));
    }
    return steps;
  } finally {
    await removeTree(originals);
  }
}

/** Git names only the folder of a repository that the agent made or cloned, but the files in it are its work too. */
async function withNestedFiles(launch: LaunchSnapshot, place: WorktreePlace, names: string[]): Promise<string[]> {
  const groups = [names.filter((name) => !name.endsWith('/'))];
  for (const folder of names.filter((name) => name.endsWith('/'))) {
    const scratch = withOwnIndex(launch, place.run, path.join(place.folder, folder), `${place.index}.none`);
    const inside = splitAtNul(
      await git(['ls-files', '-z', '--others', '--exclude-standard', '--exclude=node_modules/'], scratch),
    );
    groups.push(
      await withNestedFiles(
        launch,
        place,
        inside.map((name) => folder + name),
      ),
    );
  }
  return groups.flat();
}

/** What is now a folder, or lies behind a link to one, is not a file of this tree. */
async function fileIn(tree: string, name: string): Promise<FileState> {
  const file = path.join(tree, name);
  if (realPath(path.dirname(file)) !== path.dirname(file)) return null;
  const stat = await unlessMissing(fs.promises.lstat(file));
  return stat?.isFile() || stat?.isSymbolicLink() ? readState(file) : null;
}

/**
 * Copies the branches that the agent made or committed to, and its stash, into the project, for later agents to merge. None that the
 * project had at launch is moved. Says whether every commit is now safe there.
 */
export async function publishBranches(launch: LaunchSnapshot, { folder, branch }: WorktreePlace): Promise<boolean> {
  const { cwd, env } = inRepository(launch);
  // Fetching a missing object would follow the worktree's own settings.
  const project = { cwd, env: { ...env, GIT_NO_LAZY_FETCH: '1' }, refusals: anyRefusal };
  const known = new Map(launch.refs.split('\n').map((line) => [line.split(' ')[1], line.split(' ')[0]]));
  const heads = [
    ...(await git(['ls-remote', folder, 'refs/heads/*', 'refs/stash'], project)).matchAll(/^(\w+)\t(.+)$/gm),
  ];
  const moved = heads.flatMap(([, commit, ref = '']) =>
    commit === launch.commit || known.get(ref) === commit ? [] : ref,
  );
  if (moved.length === 0) return true;
  const refspecs = moved.map((ref) => {
    if (ref === `refs/heads/${branch}`) return `+${ref}:${ref}`;
    const isNewBranch = !known.has(ref) && ref !== 'refs/stash';
    return isNewBranch ? `${ref}:${ref}` : `+${ref}:refs/heads/${branch}-${ref.replace(/^refs\/(heads\/)?/, '')}`;
  });
  const quiet = ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules'];
  return (await gitBytes(['fetch', ...quiet, folder, ...refspecs], project)) !== null;
}

export async function deleteBranch(launch: LaunchSnapshot, branch: string): Promise<void> {
  if (!fs.existsSync(launch.checkout)) return;
  // git refuses if there is no such branch, or the user has it checked out.
  await git(['branch', '-D', branch], { ...inRepository(launch), refusals: anyRefusal });
}

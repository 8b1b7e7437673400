import fs from 'node:fs';
import path from 'node:path';
import { statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { asWrite } from '../changes/review-lock.ts';
import { hashOf, stageFile } from '../files/file-state.ts';
import { anyRefusal, git, gitBytes, inRepository } from '../git/git.ts';
import type { WorktreePlace } from './place.ts';
import type { LaunchSnapshot } from './launch-snapshot.ts';
import { withoutLaunchCommit } from './strip-launch.ts';

const BRANCHES_A_COMMAND = 200;

/**
 * Copies the branches that the agent made or committed to, and its stash, into the project, for later agents to merge. None that the
 * project had when the agent started is moved. Says whether every commit is now safe there.
 */
export async function publishBranches(launch: LaunchSnapshot, { folder, branch }: WorktreePlace): Promise<boolean> {
  const { cwd, env } = inRepository(launch);
  // Fetching a missing object would follow the worktree's own settings.
  const project = { cwd, env: { ...env, GIT_NO_LAZY_FETCH: '1' }, refusals: anyRefusal };
  const known = new Map(launch.refs.split('\n').map((line) => [line.split(' ')[1], line.split(' ')[0]]));
  const listing = await git(['ls-remote', folder, 'refs/heads/*', 'refs/stash'], project);
  const moved = [...listing.matchAll(/^(\w+)\t(.+)$/gm)].flatMap(([, commit = '', ref = '']) =>
    commit === launch.commit || known.get(ref) === commit ? [] : { ref, commit },
  );
  if (moved.length === 0) return true;
  if (await lacksFilters(launch)) return false;
  const refspecs = moved.map(({ ref }) => {
    if (ref === `refs/heads/${branch}`) return `+${ref}:${ref}`;
    const isNewBranch = !known.has(ref) && ref !== 'refs/stash';
    return isNewBranch ? `${ref}:${ref}` : `+${ref}:refs/heads/${branch}-${ref.replace(/^refs\/(heads\/)?/, '')}`;
  });
  const staging = await fs.promises.mkdtemp(`${folder}.branches-`);
  try {
    const source = await withoutLaunchCommit(launch, { folder, staging }, moved);
    await copyLfsObjects(path.join(folder, '.git'), launch.commonDir);
    const quiet = ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules'];
    return (await asWrite(() => gitBytes(['fetch', ...quiet, source, ...refspecs], project))) !== null;
  } finally {
    await removeTree(staging);
  }
}

/** A worktree made before the project had one of its filters may have committed in clear what that would encrypt. */
async function lacksFilters(launch: LaunchSnapshot): Promise<boolean> {
  const args = ['config', '--local', '--includes', '--name-only', '--get-regexp', String.raw`^filter\.`];
  const keys = (await git(args, { ...inRepository(launch), refusals: anyRefusal })).split('\n').filter(Boolean);
  return keys.some((key) => !launch.settings.some((entry) => entry.split('\n')[0] === key));
}

/** A commit holds only a pointer to a Git LFS file. Its content lies beside the repository, under its hash. */
async function copyLfsObjects(gitDir: string, commonDir: string): Promise<void> {
  for (const name of fs.globSync('lfs/objects/*/*/*', { cwd: gitDir })) {
    const [source, target] = [path.join(gitDir, name), path.join(commonDir, name)];
    if (statOf(target) || !statOf(source, 'keep')?.isFile()) continue;
    const bytes = await fs.promises.readFile(source);
    if (hashOf(bytes) === path.basename(name)) (await stageFile(target, { bytes, mode: 0o644 })).commit();
  }
}

export async function deleteBranches(launch: LaunchSnapshot, branches: string[]): Promise<void> {
  if (!fs.existsSync(launch.checkout)) return;
  const options = { ...inRepository(launch), refusals: anyRefusal };
  const listed = await git(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/fanout'], options);
  // Git refuses one that the user has checked out, and goes on to the rest.
  const present = [...new Set(listed.split('\n')).intersection(new Set(branches))];
  for (let at = 0; at < present.length; at += BRANCHES_A_COMMAND)
    await git(['branch', '-D', ...present.slice(at, at + BRANCHES_A_COMMAND)], options);
}

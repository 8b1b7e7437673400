import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../system/file-errors.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { configText } from '../git/git-settings.ts';
import { git } from '../git/git.ts';
import { type LaunchSnapshot, withOwnIndex } from './launch-snapshot.ts';

/** Build tools write to these, so each worktree makes its own. */
const UNSHARED = /^\.(cache|vite|vitest|vite-temp|tmp|package-lock\.json)$/;

export interface WorktreePlace {
  /** The run's folder. */
  run: string;
  folder: string;
  /** Fanout's own index of the files as they were checked out. The agent can't reach it. */
  index: string;
  branch: string;
}

export function worktreePlace(run: string, agentId: number): WorktreePlace {
  const folder = path.join(run, String(agentId));
  return {
    run,
    folder,
    index: `${folder}.index`,
    branch: `fanout/${path.basename(run).replace(/\W/g, '-')}-${agentId}`,
  };
}

/**
 * Makes a repository of its own that borrows the project's objects. One made by `git worktree` would share the
 * project's branches, stash and hooks, and committing there would need the right to write to them.
 */
export async function checkOut(launch: LaunchSnapshot, { run, folder, index, branch }: WorktreePlace): Promise<void> {
  await fs.mkdir(path.join(folder, launch.prefix), { recursive: true });
  const own = { cwd: folder, env: { ...launch.env, GIT_DEFAULT_REF_FORMAT: 'files' } };
  await git(['init', '--template=', `--object-format=${launch.objectFormat}`, `--initial-branch=${branch}`], own);
  const inGit = (...names: string[]) => path.join(folder, '.git', ...names);
  const refs = launch.refs.split('\n').filter((line) => line && !line.endsWith(` refs/heads/${branch}`));
  await fs.mkdir(inGit('hooks'));
  await fs.writeFile(inGit('objects', 'info', 'alternates'), `${path.join(run, 'objects')}\n`);
  await fs.writeFile(inGit('packed-refs'), [...refs, `${launch.commit} refs/heads/${branch}\n`].join('\n'));
  await fs.appendFile(inGit('config'), launch.settings.map(configText).join(''));
  for (const name of ['shallow', 'info/exclude'])
    await unlessMissing(fs.cp(path.join(launch.commonDir, name), inGit(name)));

  const draft = `${index}.new`;
  await git(['read-tree', '--reset', '-u', launch.commit], withOwnIndex(launch, run, folder, draft));
  await fs.cp(draft, inGit('index'), { preserveTimestamps: true });
  for (const name of launch.dependencies) {
    await unlessMissing(linkEntries(path.join(launch.checkout, name), path.join(folder, name)));
  }
  // Last, since it marks the worktree as whole.
  await fs.rename(draft, index);
}

/**
 * Shares installed packages without copying them. The folder itself is real, so that more can be installed into it,
 * and links are copied as written, so that a monorepo's own packages resolve to the worktree's.
 */
async function linkEntries(from: string, to: string): Promise<void> {
  const entries = await fs.readdir(from, { withFileTypes: true });
  await fs.mkdir(to, { recursive: true });
  const linking = entries.map(async (entry) => {
    const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
    if (UNSHARED.test(entry.name)) return;
    if (entry.isSymbolicLink()) await fs.symlink(await fs.readlink(source), target, 'junction');
    else if (!entry.isDirectory()) await fs.copyFile(source, target);
    else if (/^(@|\.bin$)/.test(entry.name)) await linkEntries(source, target);
    else await fs.symlink(source, target, 'junction');
  });
  await Promise.all(linking);
}

/** Links are removed, never followed. */
export async function removeCheckout({ folder, index }: WorktreePlace): Promise<void> {
  for (const file of [index, `${index}.new`, folder]) await removeTree(file);
}

import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { Problem } from '../../../../shared/problem.ts';
import type { Commit, CommitRequest, CommitOptions } from '../../../../shared/protocol/change.ts';
import type { Env } from '../../config/places.ts';
import type { ChangeRecord, FileEdit } from '../../store/changes.ts';
import { unlessMissing } from '../../system/file-errors.ts';
import { isInside, realPath, statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { anyRefusal, git, gitEnv, type GitOptions, inRepository, splitAtNul, submodulesIn } from '../git/git.ts';
import { currentRepository } from '../git/repository.ts';
import { treeWithEdits } from './commit-tree.ts';
import type { ChangePorts } from './move-edits.ts';
import { versionsFolder } from './edits.ts';

/** Who commits, and what signing needs. */
const COMMITTER = /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|EMAIL|GNUPGHOME|GPG_TTY|SSH_AUTH_SOCK|DISPLAY)$/;
const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

export type CommitTarget = Awaited<ReturnType<typeof findCommitTarget>>;

/** Where a commit would go. Throws if git would refuse it, so a caller can ask before it applies anything. */
export async function findCommitTarget(root: string, env: Env, { message, branch }: CommitOptions) {
  const refuse = (text: string) => new Problem('git-failed', text);
  if (message.trim() === '') throw new Problem('bad-input', 'A commit needs a message.');
  const repository = await currentRepository({ root, env });
  if (!repository) throw new Problem('no-repository', `${root} is not in a git repository. Run git init there.`);
  if (UNDER_WAY.some((name) => statOf(path.join(repository.gitDir, name))))
    throw refuse('A merge, rebase, revert or cherry-pick is under way here. Finish it, then commit.');
  const committer = Object.fromEntries(Object.entries(env).filter(([name]) => COMMITTER.test(name)));
  const project = inRepository({ ...repository, env: { ...gitEnv(env), ...committer } });
  const ask = (...args: string[]) => git(args, { ...project, refusals: anyRefusal });
  const [head, current, author] = await Promise.all([
    ask('rev-parse', '--verify', 'HEAD'),
    ask('branch', '--show-current'),
    ask('var', 'GIT_AUTHOR_IDENT'),
  ]);
  if (!author) throw refuse('git doesn’t know who you are. Set user.name and user.email with git config.');
  const newBranch = branch === current ? undefined : branch;
  if (newBranch !== undefined) {
    if (!newBranch || (await ask('check-ref-format', '--branch', newBranch)) !== newBranch)
      throw refuse(`"${newBranch}" can’t be the name of a branch. Choose another.`);
    if (await ask('for-each-ref', `refs/heads/${newBranch}`))
      throw refuse(`There is a branch ${newBranch} already. Switch to it first, or choose another name.`);
  }
  return { project, gitDir: repository.gitDir, head, current, newBranch };
}

/** Commits applied changes, and nothing else. Gives `null` if the last commit holds them all already. */
export async function commitChanges(
  ports: ChangePorts,
  target: CommitTarget,
  changes: ChangeRecord[],
  { runId, message, keep = [] }: CommitRequest,
): Promise<Commit | null> {
  const { project, gitDir, head, current, newBranch } = target;
  const { edits, leftOut } = await editsInGit(ports, project, changes, new Set(keep));
  if (edits.length === 0) return null;
  const scratch = realPath(await fs.mkdtemp(path.join(os.tmpdir(), 'fanout-commit-')));
  try {
    const work = { project, scratch, versions: versionsFolder(ports.places, runId), edits };
    const index = path.join(scratch, 'index');
    await unlessMissing(fs.cp(path.join(gitDir, 'index'), index, { preserveTimestamps: true }));
    const staged = await git(['write-tree'], { ...project, env: { ...project.env, GIT_INDEX_FILE: index } });
    const last = await git(head ? ['rev-parse', `${head}^{tree}`] : ['mktree'], project);
    const tree = await treeWithEdits(work, last);
    if (tree === last) return null;
    const newStaged = staged === last ? tree : await treeWithEdits(work, staged);
    const id = await writeCommit(project, tree, head, message);
    // The index goes first: a crash here leaves the run's changes staged, and Commit can be repeated.
    await stage(project, await entriesBetween(project, staged, newStaged));
    await moveHead(target, id);
    const files = [...(await entriesBetween(project, last, tree)).keys()];
    return { id, branch: newBranch ?? (current || null), files, leftOut };
  } finally {
    await removeTree(scratch);
  }
}

/** The edits that a commit can hold, with paths from the top of the repository, and the paths of the others. */
async function editsInGit({ store }: ChangePorts, project: GitOptions, changes: ChangeRecord[], keep: Set<string>) {
  const top = project.cwd;
  const nested = (await submodulesIn(project)).map((name) => path.join(top, name));
  const leftOut = new Set(changes.flatMap(({ id }) => store.unrecorded(id)));
  const all = changes.flatMap(({ id, folder }) => store.edits(id).map((edit) => ({ edit, folder })));
  const inside: FileEdit[] = [];
  for (const { edit, folder } of all.sort((a, b) => a.edit.id - b.edit.id)) {
    const file = path.resolve(folder, edit.path);
    const isOwn = isInside(top, file) && ![path.join(top, '.git'), ...nested].some((each) => isInside(each, file));
    if (isOwn && !keep.has(edit.path))
      inside.push({ ...edit, path: path.relative(top, file).replaceAll(path.sep, '/') });
    else leftOut.add(edit.path);
  }
  // The prefix keeps a name that starts with a colon from being read as a pattern.
  const input = inside.map((edit) => `./${edit.path}`).join('\0');
  const listed = await git(['check-ignore', '-z', '--stdin'], { ...project, input, refusals: (code) => code === 1 });
  const ignored = new Set(splitAtNul(listed).map((name) => name.slice('./'.length)));
  return { edits: inside.filter((edit) => !ignored.has(edit.path)), leftOut: [...leftOut.union(ignored)] };
}

/** Each path that differs between two trees, with its mode and object in the second. A deleted file's are zeros. */
async function entriesBetween(project: GitOptions, from: string, to: string): Promise<Map<string, string>> {
  const raw = await git(['diff-tree', '-r', '-z', '--no-renames', from, to], project);
  const entries = [...raw.matchAll(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0/g)];
  return new Map(entries.map(([, mode, object, name = '']) => [name, `${mode} ${object}`]));
}

async function writeCommit(project: GitOptions, tree: string, head: string, message: string): Promise<string> {
  const signs = await git(['config', '--type=bool', '--default=false', 'commit.gpgsign'], project);
  const args = ['commit-tree', tree, ...(head ? ['-p', head] : []), ...(signs === 'true' ? ['-S'] : [])];
  return git(args, { ...project, input: `${message.trim()}\n` });
}

async function stage(project: GitOptions, entries: Map<string, string>): Promise<void> {
  const input = Array.from(entries, ([name, entry]) => `${entry}\t${name}\0`).join('');
  await git(['update-index', '-z', '--index-info'], { ...project, input });
  // Without the files' times in the index, some git commands would call them changed.
  await git(['update-index', '-q', '--ignore-submodules', '--refresh'], { ...project, refusals: anyRefusal });
}

/** Naming the old commit makes git refuse if the user has committed meanwhile. */
async function moveHead({ project, head, newBranch }: CommitTarget, id: string): Promise<void> {
  const reason = ['-m', 'commit: changes of a Fanout run'];
  const [ref, old] = newBranch === undefined ? ['HEAD', head] : [`refs/heads/${newBranch}`, ''];
  await git(['update-ref', ...reason, ref, id, old], project);
  if (newBranch !== undefined) await git(['symbolic-ref', ...reason, 'HEAD', ref], project);
}

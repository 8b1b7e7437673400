import fs from 'node:fs/promises';
import path from 'node:path';
import { Problem } from '../../../../shared/problem.ts';
import type { FileEdit } from '../../store/changes.ts';
import { isFolder } from '../../system/paths.ts';
import { type FileState, hashOf, readState, sameContent } from '../files/file-state.ts';
import { git, type GitOptions } from '../git/git.ts';
import { applyMoves } from './apply-moves.ts';
import { forwardMove } from './move-edits.ts';

const MAX_NAMED = 10;

export interface TreeWork {
  project: GitOptions;
  /** An empty folder to work in. */
  scratch: string;
  versions: string;
  /** In order, with paths from the top of the repository. */
  edits: FileEdit[];
}

/**
 * The git tree that results from making the run's edits in `tree`, and no others. The user's own edits to the same
 * files stay out, because each file starts from `tree` and not from the disk.
 */
export async function treeWithEdits({ project, scratch, versions, edits }: TreeWork, tree: string): Promise<string> {
  const folder = await fs.mkdtemp(path.join(scratch, 'tree-'));
  const own = { cwd: folder, env: { ...project.env, GIT_WORK_TREE: folder, GIT_INDEX_FILE: `${folder}.index` } };
  const byPath = Map.groupBy(edits, (edit) => edit.path);
  await git(['read-tree', tree], own);
  // It exits 1 for the files that are new.
  const input = [...byPath.keys()].join('\0');
  await git(['checkout-index', '-q', '-z', '--stdin'], { ...own, input, refusals: (code) => code === 1 });

  const missing: FileEdit[] = [];
  for (const [name, ofFile] of byPath) {
    const [inTree, onDisk] = [await fileAt(folder, name), await fileAt(project.cwd, name)];
    if (sameContent(inTree, onDisk) && isExecutable(inTree?.mode) === isExecutable(onDisk?.mode)) continue;
    // An earlier commit may hold the first of its edits.
    const hash = inTree && hashOf(inTree.bytes);
    const isMade = (edit: FileEdit) =>
      edit.afterHash === hash && isExecutable(edit.afterMode) === isExecutable(inTree?.mode);
    missing.push(...ofFile.slice(ofFile.findLastIndex(isMade) + 1));
  }
  const { conflicts } = await applyMoves(
    missing.map((edit) => forwardMove(versions, folder, edit)),
    project.env,
  );
  if (conflicts.length > 0) throw entangled(conflicts.map((conflict) => conflict.path));
  const changed = [...new Set(missing.map((edit) => edit.path))].join('\0');
  await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { ...own, input: changed });
  return git(['write-tree'], own);
}

const isExecutable = (mode = 0) => (mode & fs.constants.S_IXUSR) !== 0;

async function fileAt(folder: string, name: string): Promise<FileState> {
  const file = path.join(folder, name);
  return isFolder(file) && !(await fs.lstat(file)).isSymbolicLink() ? null : readState(file);
}

function entangled(names: string[]): Problem {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return new Problem(
    'conflict',
    `Nothing was committed. In ${names.slice(0, MAX_NAMED).join(', ')}${more}, the run’s changes can’t be parted from other uncommitted work. Commit those files yourself, then commit the rest here.`,
  );
}

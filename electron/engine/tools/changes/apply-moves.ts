import fs from 'node:fs';
import path from 'node:path';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import type { Env } from '../../config/places.ts';
import { isFolder, realPath, statOf } from '../../system/paths.ts';
import {
  type FileState,
  readState,
  removeEmptyFolders,
  sameContent,
  type StagedFile,
  stageFile,
  isUnchanged,
} from '../files/file-state.ts';
import { crashPoint } from '../../system/crash-points.ts';
import { mergeStates } from './merge.ts';
import { noteOwnWrite } from './project-watch.ts';

export interface Move {
  folder: string;
  name: string;
  load(): Promise<{ from: FileState; to: FileState }>;
  /** Called before anything is written, if the file no longer equals `from`, with its current and merged contents. */
  onMerge?(before: FileState, after: FileState): Promise<void>;
}

/** With any conflict, nothing was written. */
export interface MoveOutcome {
  conflicts: { path: string; message: string }[];
}

interface Planned {
  move: Move;
  file: string;
  original: FileState;
  result: FileState;
}

const isRealFolder = (file: string) => statOf(file, 'keep')?.isDirectory() ?? false;

/** Applies all the moves in order. If any conflicts or fails, no file is left changed. */
export async function applyMoves(moves: Move[], env: Env, beforeWriting?: () => void): Promise<MoveOutcome> {
  const plans = new Map<string, Planned>();
  const conflicts = new Map<string, string>();
  for (const move of moves) {
    const file = path.resolve(move.folder, move.name);
    try {
      if (!isFolder(move.folder)) throw new Problem('conflict', `${move.folder} has been moved or deleted.`);
      if (realPath(path.dirname(file)) !== path.dirname(file))
        throw new Problem('conflict', 'Its folder is now a link.');
      const original = plans.has(file) || isRealFolder(file) ? null : await readState(file);
      const plan = plans.get(file) ?? { move, file, original, result: original };
      const { from, to } = await move.load();
      const result = await mergeStates(plan.result, from, to, env);
      if (!sameContent(plan.result, from)) await move.onMerge?.(plan.result, result);
      plans.set(file, { ...plan, result });
    } catch (error) {
      if (!conflicts.has(move.name)) conflicts.set(move.name, messageOf(error));
    }
  }
  if (conflicts.size > 0) return { conflicts: [...conflicts].map(([name, message]) => ({ path: name, message })) };
  beforeWriting?.();
  return writeAll([...plans.values()].filter(({ original, result }) => original ?? result));
}

/** Where a file becomes a folder, or a folder a file, the new can't be staged until the old has gone. */
function isInTheWay({ file, move }: Planned, deleted: Set<string>): boolean {
  for (let at = path.dirname(file); at.length > move.folder.length; at = path.dirname(at))
    if (deleted.has(at)) return true;
  return isRealFolder(file);
}

async function writeAll(plans: Planned[]): Promise<MoveOutcome> {
  const deleted = new Set(plans.flatMap(({ file, result }) => (result ? [] : file)));
  const staged = new Map<Planned, StagedFile>();
  const written: Planned[] = [];
  let name = '';
  try {
    for (const plan of plans) {
      name = plan.move.name;
      if (!isInTheWay(plan, deleted)) staged.set(plan, await stageFile(plan.file, plan.result));
    }
    for (const plan of plans.toSorted((a, b) => Number(deleted.has(b.file)) - Number(deleted.has(a.file)))) {
      name = plan.move.name;
      const draft = staged.get(plan) ?? (await stageFile(plan.file, plan.result));
      staged.set(plan, draft);
      // This await keeps the window responsive by letting other events run between files.
      await fs.promises.access(plan.move.folder);
      if (isRealFolder(plan.file)) throw new Problem('conflict', 'A folder now has this name.');
      if (!isUnchanged(plan.file, plan.original)) throw new Problem('conflict', 'It changed just now. Try again.');
      draft.commit();
      written.push(plan);
      crashPoint('apply.wroteFile');
      await afterWrite(plan);
    }
  } catch (error) {
    for (const draft of [...staged.values()].reverse()) await draft.discard();
    for (const plan of written.reverse()) {
      (await stageFile(plan.file, plan.original)).commit();
      await afterWrite({ ...plan, original: plan.result, result: plan.original });
    }
    return { conflicts: [{ path: name, message: messageOf(error) }] };
  }
  return { conflicts: [] };
}

async function afterWrite({ file, move, original, result }: Planned): Promise<void> {
  noteOwnWrite({ file, before: original, after: result });
  if (!result) await removeEmptyFolders(path.dirname(file), move.folder);
}

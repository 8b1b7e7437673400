import type { Env, Places } from '../../config/places.ts';
import type { ChangeRecord, ChangeStore, FileEdit, FileEditRecord } from '../../store/changes.ts';
import { crashPoint } from '../../system/crash-points.ts';
import { sameContent } from '../files/file-state.ts';
import { applyMoves, type Move, type MoveOutcome } from './apply-moves.ts';
import { loadEdit, saveEdit, versionsFolder } from './edits.ts';

export interface ChangePorts {
  store: ChangeStore;
  places: Places;
  env: Env;
}

/** What Apply really did with an edit. It is `unfinished` from before the first write until the new status is stored. */
type AppliedEdit = FileEdit & { unfinished?: true };

const appliedAs = ({ merged }: FileEditRecord) => (merged ? (JSON.parse(merged) as AppliedEdit) : undefined);

export type Goal = 'applied' | 'reverted';

/** Applies or reverts all the changes or none, and stores their new status. Paths in `keep` are left untouched. */
export async function moveEdits(
  { store, places, env }: ChangePorts,
  changes: ChangeRecord[],
  goal: Goal,
  keep: Set<string>,
): Promise<MoveOutcome> {
  const edits = changes
    .flatMap((change) => store.edits(change.id).map((edit) => ({ edit, change })))
    .filter(({ edit }) => !keep.has(edit.path))
    .sort((a, b) => a.edit.id - b.edit.id);
  const merged = new Map<number, FileEdit>();
  const moves = edits.map(({ edit, change: { runId, folder } }): Move => {
    const versions = versionsFolder(places, runId);
    if (goal === 'reverted') return backwardMove(versions, folder, edit);
    return {
      ...forwardMove(versions, folder, edit),
      async onMerge(before, after) {
        // If the file already has the change because an Apply crashed after writing it, Revert must still take it out.
        const { unfinished, ...earlier } = appliedAs(edit) ?? { ...edit, unfinished: undefined };
        const isOurs = unfinished && sameContent(before, after);
        merged.set(edit.id, isOurs ? earlier : await saveEdit(versions, edit.path, before, after));
      },
    };
  });
  const recordEach = (how: (edit: FileEditRecord) => AppliedEdit | undefined) =>
    store.atomically(() => edits.forEach(({ edit }) => store.setMerged(edit.id, how(edit))));
  const noteIntent = () =>
    recordEach((edit) => ({ ...(merged.get(edit.id) ?? { ...edit, merged: null }), unfinished: true }));
  const outcome = await (goal === 'applied' ? applyMoves(moves, env, noteIntent) : applyMoves(moves.reverse(), env));
  if (outcome.conflicts.length > 0) {
    recordEach(appliedAs);
    return outcome;
  }
  crashPoint('apply.wroteAll');
  store.atomically(() => {
    recordEach(({ id }) => merged.get(id));
    for (const change of changes) settle(store, change, goal, keep);
  });
  return outcome;
}

export function forwardMove(versions: string, folder: string, edit: FileEdit): Move {
  const load = () => loadEdit(versions, edit).then(({ before, after }) => ({ from: before, to: after }));
  return { folder, name: edit.path, load };
}

/** Undoes what Apply really did, so that a line or a file which the user already had is not taken out with it. */
function backwardMove(versions: string, folder: string, edit: FileEditRecord): Move {
  const made = appliedAs(edit) ?? edit;
  const load = () => loadEdit(versions, made).then(({ before, after }) => ({ from: after, to: before }));
  return { folder, name: edit.path, load };
}

/** Where only some files moved, the change is split in two. */
function settle(store: ChangeStore, change: ChangeRecord, goal: Goal, keep: Set<string>): void {
  const edits = keep.size > 0 ? store.edits(change.id) : [];
  const [kept, moved] = [edits.filter(({ path }) => keep.has(path)), edits.filter(({ path }) => !keep.has(path))];
  if (kept.length === 0) return void store.setStatus(change.id, goal);
  if (moved.length === 0) return;
  const { id } = store.add(change);
  // What still waits keeps its record, which also lists the files that only its worktree holds.
  const waits = change.status === 'pending';
  for (const edit of waits ? moved : kept) store.moveEdit(edit.id, id);
  store.setStatus(waits ? id : change.id, goal);
}

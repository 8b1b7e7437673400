import fs from 'node:fs';
import path from 'node:path';
import { Problem } from '../../../../shared/problem.ts';
import type { Places } from '../../config/places.ts';
import type { ChangeRecord, ChangeStore } from '../../store/changes.ts';
import { applyMoves } from '../changes/apply-moves.ts';
import { loadEdit, versionsFolder } from '../changes/edits.ts';
import { readState } from '../files/file-state.ts';
import { statOf } from '../../system/paths.ts';
import { anyRefusal, git } from '../git/git.ts';
import { type LaunchSnapshot, withOwnIndex } from './launch-snapshot.ts';
import type { WorktreePlace } from './place.ts';

/** Gives an agent that comes back to a new checkout its edits so far: those applied one by one, and those that wait. */
export async function restoreWork(
  { store, places }: { store: ChangeStore; places: Places },
  launch: LaunchSnapshot,
  place: WorktreePlace,
  pending: ChangeRecord,
): Promise<void> {
  const versions = versionsFolder(places, pending.runId);
  async function write(changes: ChangeRecord[]): Promise<string[]> {
    const all = changes.flatMap(({ id }) => store.edits(id)).sort((a, b) => a.id - b.id);
    const latest = new Map(all.map((edit) => [edit.path, edit]));
    const moves = [...latest.values()].map((edit) => {
      const file = path.join(place.folder, edit.path);
      // An ignored file was compared with the project's, which the checkout lacks, so each replaces whatever is there.
      const current = () => (statOf(file, 'keep')?.isDirectory() === false ? readState(file) : null);
      const load = async () => ({ from: await current(), to: (await loadEdit(versions, edit)).after });
      return { folder: place.folder, name: edit.path, load };
    });
    const [conflict] = (await applyMoves(moves, launch.env)).conflicts;
    if (conflict) throw new Problem('conflict', `${conflict.path} could not be put back. ${conflict.message}`);
    return [...latest.keys()];
  }
  // Applying some of a change's files moves them to a later record.
  const later = store
    .ofAgent(pending.runId, pending.agentId)
    .filter((change) => change.place === 'worktree' && change.id > pending.id && change.status !== 'dropped');
  const applied = await write(later.filter(({ caution }) => caution !== 'ignored'));
  await countAsUnchanged(launch, place, place.draft, applied);
  await write([pending, ...later.filter(({ caution }) => caution === 'ignored')]);
}

/** Has these files count as changed only from how they are now. */
export async function countAsUnchanged(launch: LaunchSnapshot, place: WorktreePlace, index: string, names: string[]) {
  if (names.length === 0) return;
  // The index no longer stands for a commit, so the checkout can't be recycled.
  fs.rmSync(place.inventory, { force: true });
  const scratch = withOwnIndex(launch, place.run, place.folder, index);
  // Git refuses a file in a submodule. Those are compared with the project itself.
  const options = { ...scratch, input: names.join('\0'), refusals: anyRefusal };
  await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], options);
}

import fs from 'node:fs';
import path from 'node:path';
import type { Places } from '../../config/places.ts';
import { createChangeStore, type ChangeStore, DOUBT, type Doubt, type FileEdit } from '../../store/changes.ts';
import { realPath, shortPath } from '../../system/paths.ts';
import { diffFile } from '../files/file-diff.ts';
import { type FileState, hashOf, stageFile } from '../files/file-state.ts';
import type { Caller } from '../tool.ts';

/** Whose change it is, and where it is stored. */
export interface Author {
  ports: Pick<Caller['ports'], 'db' | 'places' | 'root'>;
  scope: Pick<Caller['scope'], 'requester'>;
}

/** Each version is read into memory, so a larger file is only listed as changed and can't be reverted. */
export const MAX_RECORDED_BYTES = 256 * 1024 * 1024;

/** Each version of a changed file is kept here under its hash, so that the database stays small. */
export function versionsFolder(places: Places, runId: string): string {
  return path.join(places.home, 'changes', encodeURIComponent(runId));
}

export async function saveEdit(versions: string, name: string, before: FileState, after: FileState): Promise<FileEdit> {
  const { added, removed } = await diffFile(name, before, after);
  const [beforeHash, afterHash] = [await saveVersion(versions, before), await saveVersion(versions, after)];
  return {
    path: name,
    beforeHash,
    beforeMode: before?.mode ?? 0,
    afterHash,
    afterMode: after?.mode ?? 0,
    added,
    removed,
    uncertain: DOUBT.none,
  };
}

async function saveVersion(versions: string, state: FileState): Promise<string | null> {
  if (!state) return null;
  const hash = hashOf(state.bytes);
  const file = path.join(versions, hash);
  if (!fs.existsSync(file)) (await stageFile(file, { bytes: state.bytes, mode: 0o600 })).commit();
  return hash;
}

export async function loadEdit(versions: string, edit: FileEdit): Promise<{ before: FileState; after: FileState }> {
  const load = async (hash: string | null, mode: number) =>
    hash ? { bytes: await fs.promises.readFile(path.join(versions, hash)), mode } : null;
  return { before: await load(edit.beforeHash, edit.beforeMode), after: await load(edit.afterHash, edit.afterMode) };
}

/** Finds the record of an agent's edits outside a worktree. A conversation's edits are not recorded. */
function projectChangeOf({ scope, ports }: Author, store: ChangeStore) {
  const { runId, agentId, label } = scope.requester;
  if (runId === undefined || agentId === undefined) return undefined;
  const folder = realPath(ports.root);
  const find = () => store.current(runId, agentId, 'project');
  const fresh = { runId, agentId, label, folder, owner: null, caution: null };
  const findOrAdd = () => find() ?? store.add({ ...fresh, place: 'project', status: 'applied' });
  return { runId, folder, find, findOrAdd };
}

/** Saves what reverting an agent's edit in the project will need. The function returned enters it in the run's changes. */
export async function prepareRecord(caller: Author, file: string, before: FileState, after: FileState) {
  const store = createChangeStore(caller.ports.db);
  const target = projectChangeOf(caller, store);
  if (!target) return undefined;
  const versions = versionsFolder(caller.ports.places, target.runId);
  const name = shortPath(target.folder, file);

  const changeId = target.find()?.id;
  const last = changeId === undefined ? undefined : store.lastEdit(changeId, name);
  // Consecutive edits by one agent are merged. If someone else edited in between they stay apart, so that Revert keeps
  // that edit.
  const joined = last && !last.merged && before && last.afterHash === hashOf(before.bytes) ? last : undefined;
  const edit = await saveEdit(versions, name, joined ? (await loadEdit(versions, joined)).before : before, after);
  return ({ uncertain = DOUBT.none }: { uncertain?: Doubt } = {}) =>
    store.atomically(() => {
      const change = target.findOrAdd();
      if (joined?.changeId === change.id) store.removeEdit(joined.id);
      if (edit.beforeHash === edit.afterHash && edit.beforeMode === edit.afterMode) return;
      const greatest = [DOUBT.whole, DOUBT.part].find((doubt) => doubt === uncertain || doubt === joined?.uncertain);
      store.addEdits(change.id, [{ ...edit, uncertain: greatest ?? DOUBT.none }]);
    });
}

/** The absolute paths of the project's files that hold an edit which is known to be the run's. */
export function filesEditedByRun({ scope, ports }: Author): Set<string> {
  const { runId } = scope.requester;
  const edits = runId === undefined ? [] : createChangeStore(ports.db).ownEdits(runId);
  return new Set(edits.map((edit) => path.resolve(edit.folder, edit.path)));
}

/** Names a path that changed in the project and that Revert won't be able to restore. */
export function noteUnrecorded(caller: Author, file: string): void {
  const store = createChangeStore(caller.ports.db);
  const target = projectChangeOf(caller, store);
  if (target) store.atomically(() => store.addUnrecorded(target.findOrAdd().id, shortPath(target.folder, file)));
}

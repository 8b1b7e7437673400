import fs from 'node:fs';
import path from 'node:path';
import type { Places } from '../../config/places.ts';
import { createChangeStore, type Step } from '../../store/changes.ts';
import { realPath, shortPath } from '../../system/paths.ts';
import { diffFile } from '../files/file-diff.ts';
import { type FileState, hashOf, stageFile } from '../files/file-state.ts';
import type { Caller } from '../tool.ts';

/** Each version of a changed file is kept here under its hash, so that the database stays small. */
export function versionsFolder(places: Places, runId: string): string {
  return path.join(places.home, 'changes', encodeURIComponent(runId));
}

export async function saveStep(versions: string, name: string, before: FileState, after: FileState): Promise<Step> {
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
  };
}

async function saveVersion(versions: string, state: FileState): Promise<string | null> {
  if (!state) return null;
  const hash = hashOf(state.bytes);
  const file = path.join(versions, hash);
  if (!fs.existsSync(file)) (await stageFile(file, { bytes: state.bytes, mode: 0o600 })).commit();
  return hash;
}

export async function loadStep(versions: string, step: Step): Promise<{ before: FileState; after: FileState }> {
  const load = async (hash: string | null, mode: number) =>
    hash ? { bytes: await fs.promises.readFile(path.join(versions, hash)), mode } : null;
  return { before: await load(step.beforeHash, step.beforeMode), after: await load(step.afterHash, step.afterMode) };
}

/** Saves what reverting an agent's edit in the project will need. The function returned enters it in the run's changes. */
export async function prepareRecord(caller: Caller, file: string, before: FileState, after: FileState) {
  const { runId, agentId, label } = caller.scope.requester;
  if (runId === undefined || agentId === undefined) return undefined;
  const store = createChangeStore(caller.ports.db);
  const versions = versionsFolder(caller.ports.places, runId);
  const folder = realPath(caller.ports.root);
  const name = shortPath(folder, file);
  const current = () => store.current(runId, agentId, 'project');

  const changeId = current()?.id;
  const last = changeId === undefined ? undefined : store.lastStep(changeId, name);
  // Edits in a row are one step. With someone else's edit between them they stay apart, so a revert spares it.
  const joined = last && before && last.afterHash === hashOf(before.bytes) ? last : undefined;
  const step = await saveStep(versions, name, joined ? (await loadStep(versions, joined)).before : before, after);
  return () =>
    store.atomically(() => {
      const change =
        current() ?? store.add({ runId, agentId, label, place: 'project', status: 'applied', folder, ownerPid: null });
      if (joined?.changeId === change.id) store.removeStep(joined.id);
      if (step.beforeHash !== step.afterHash || step.beforeMode !== step.afterMode) store.addSteps(change.id, [step]);
    });
}

// Fanout can't record a command's changes once it has been killed. So the shell that clears up after a kill saves the
// watch's copy of git's index and a note of what was running, and the next process to use the run records from those.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { entriesOf } from '../../config/files.ts';
import type { Places } from '../../config/places.ts';
import { createChangeStore, DOUBT } from '../../store/changes.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { createLocks } from '../../system/locks.ts';
import { isFolder, shortPath, stampOf, statOf } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { hashOf } from '../files/file-state.ts';
import { gitEnv, inRepository } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import type { ToolPorts } from '../tool.ts';
import { differencesFromIndex, type ProjectWatch } from './project-watch.ts';
import { type Author, noteUnrecorded, prepareRecord, versionsFolder } from './edits.ts';

interface Note {
  root: string;
  repository: NonNullable<Repository>;
  requester: Author['scope']['requester'];
  /** The files that already differed from the index, each with its stamp. */
  known: [string, string][];
}

const SAVE = 'mkdir -p "$2" && cp -p "$1/index" "$2"; cp "$1/note" "$2/draft" && mv "$2/draft" "$2/note"';
const withLock = createLocks();
const killedFolder = (places: Places, runId: string) => path.join(versionsFolder(places, runId), 'killed');

/** Has the watch's state saved should Fanout be killed, until the function returned is called. */
export function saveIfKilled(watch: ProjectWatch, { ports, scope }: Author, repository: Note['repository']) {
  const known: Note['known'] = [...watch.known].map(([file, { stamp }]) => [file, stamp]);
  const note: Note = { root: ports.root, repository, requester: scope.requester, known };
  fs.writeFileSync(path.join(watch.scratch, 'note'), JSON.stringify(note));
  const folder = path.join(killedFolder(ports.places, scope.requester.runId ?? ''), randomUUID());
  return ifKilled({ programs: [['sh', '-c', SAVE, 'sh', watch.scratch, folder]] });
}

type Ports = Pick<ToolPorts, 'db' | 'places' | 'env'>;

/** Enters in a run's changes what its commands had done when Fanout was killed. */
export function recordKilledCommands(ports: Ports, runId: string): Promise<void> {
  return withLock(runId, async () => {
    for (const folder of entriesOf(killedFolder(ports.places, runId))) {
      const killedAt = statOf(path.join(folder, 'note'))?.mtimeMs;
      if (killedAt === undefined) continue;
      const note: Note = JSON.parse(fs.readFileSync(path.join(folder, 'note'), 'utf8'));
      const author = { ports: { ...ports, root: note.root }, scope: { requester: note.requester } };
      // If git fails, as it does once the project has moved, the row says that anything may have changed.
      await record(ports, author, { ...note, runId, folder, killedAt }).catch(() => noteUnrecorded(author, note.root));
      await removeTree(folder);
    }
  });
}

async function record(ports: Ports, author: Author, job: Note & { runId: string; folder: string; killedAt: number }) {
  const { root, repository, folder } = job;
  const store = createChangeStore(ports.db);
  const edits = store.ofRun(job.runId).flatMap(({ id, place }) => (place === 'project' ? store.edits(id) : []));
  const editsByPath = Map.groupBy(edits, (edit) => edit.path);
  const known = new Map(job.known);
  const hasChangedInTime = (file: string) => {
    const stat = statOf(file, 'keep');
    return known.get(file) !== (stat ? stampOf(stat) : '') && (!stat || stat.ctimeMs <= job.killedAt);
  };
  const { env } = inRepository({ ...repository, env: gitEnv(ports.env) });
  const git = { cwd: root, env: { ...env, GIT_INDEX_FILE: path.join(folder, 'index') } };
  const source = { git, checkout: repository.checkout, scratch: folder };
  for await (const { file, before, after } of differencesFromIndex(source, [...known.keys()], hasChangedInTime)) {
    const recorded = editsByPath.get(shortPath(root, file)) ?? [];
    if (isFolder(file) || recorded.some(({ afterHash }) => afterHash === (after && hashOf(after.bytes)))) continue;
    // What an uncommitted file held was only in memory.
    if (before === undefined || after === undefined || known.has(file) || recorded.length > 0)
      noteUnrecorded(author, file);
    else (await prepareRecord(author, file, before, after))?.({ uncertain: DOUBT.whole });
  }
}

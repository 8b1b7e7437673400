import path from 'node:path';
import { Problem } from '../../../shared/problem.ts';
import type { Handlers } from '../../../shared/protocol/commands.ts';
import { isInside, realPath } from '../system/paths.ts';
import { MAX_EDITED_BYTES, readState } from '../tools/files/file-state.ts';
import type { Session } from './session.ts';

export function changeHandlers({ services: { changes }, runs }: Session) {
  const rootOf = (runId: string) => runs.row(runId).project;
  return {
    'change.list': ({ runId }) => changes.list(runId),
    'change.diff': ({ runId, id }) => changes.diff(runId, id),
    'change.apply': ({ runId, ids, keep }) => changes.apply(runId, ids, keep),
    'change.revert': ({ runId, ids, keep }) => changes.revert(runId, ids, keep),
    'change.drop': ({ runId, ids }) => changes.drop(runId, ids),
    'change.checkCommit': (options) => changes.checkCommit(rootOf(options.runId), options),
    'change.commit': (request) => changes.commit(rootOf(request.runId), request),
    'finding.source': ({ runId, file }) => sourceOf(realPath(rootOf(runId)), file),
  } satisfies Partial<Handlers>;
}

/** A model wrote the name, so it opens nothing outside the project. */
async function sourceOf(root: string, name: string): Promise<string> {
  const file = realPath(path.resolve(root, name));
  if (!isInside(root, file)) throw new Problem('denied', `${name} is outside the project, so it is not shown here.`);
  const state = await readState(file, MAX_EDITED_BYTES);
  if (!state) throw new Problem('no-file', `The project has no file ${name}. It may have been moved since the run.`);
  if (state.bytes.includes(0)) throw new Problem('not-text', `${name} is not UTF-8 text.`);
  return new TextDecoder().decode(state.bytes);
}

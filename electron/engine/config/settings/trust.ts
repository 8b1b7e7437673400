import path from 'node:path';
import { isTextList } from '../../../../shared/json.ts';
import { readJsonObject, writeJson } from '../files.ts';
import type { Places } from '../places.ts';
import type { Flags } from './settings-shape.ts';

export const trustFile = (places: Places) => path.join(places.home, 'trusted-projects.json');

/** `withdrawn` is an append-only log: a folder is added each time that the user chooses "Stop trusting". */
function readTrust(places: Places): { projects: string[]; withdrawn: string[] } {
  const { projects, withdrawn } = readJsonObject(trustFile(places)).data;
  return { projects: isTextList(projects) ? projects : [], withdrawn: isTextList(withdrawn) ? withdrawn : [] };
}

/** Trust is for one folder: a repository cloned inside a trusted one is not trusted with it. */
export function isTrusted(places: Places, root: string, flags: Flags): boolean {
  const { projects, withdrawn } = readTrust(places);
  return projects.includes(root) || (flags.trust === true && !withdrawn.includes(root, flags.trustedAfter));
}

/**
 * Records the length of the `withdrawn` log when `--trust` was given, so that a later "Stop trusting" overrides the
 * flag everywhere.
 */
export function withDatedTrust(places: Places, flags: Flags): Flags {
  return flags.trust ? { ...flags, trustedAfter: readTrust(places).withdrawn.length } : flags;
}

export function recordTrust(places: Places, root: string, trusted: boolean): void {
  const { projects, withdrawn } = readTrust(places);
  const others = projects.filter((project) => project !== root);
  writeJson(
    trustFile(places),
    trusted ? { projects: [...others, root], withdrawn } : { projects: others, withdrawn: [...withdrawn, root] },
  );
}

import fs from 'node:fs';
import path from 'node:path';
import { isInside, realPath, shortPath } from '../../system/paths.ts';
import { foldersUpToRepository } from '../files.ts';
import type { Findings } from '../settings/layers.ts';
import type { Places } from '../places.ts';

/** Decides which files may reach a model as instructions or skills. */
export interface FileAccess {
  root: string | null;
  places: Places;
  trusted: boolean;
  /** False for a file that a rule denies or that holds secrets. */
  mayRead: (file: string) => boolean;
}

/** How a file came to be read. A project's author chooses where its imports and links lead, so those are checked. */
export interface FileOrigin {
  isProject: boolean;
  isImport?: boolean;
}

/** The file's real path if it may be read. Otherwise `findings` gains the reason. */
export function admit(file: string, origin: FileOrigin, access: FileAccess, findings: Findings): string | undefined {
  const real = fs.realpathSync.native(file);
  if (real === file && !origin.isImport) return real;
  const { root, trusted } = access;
  const top = root === null ? undefined : realPath(foldersUpToRepository(root).at(-1) ?? root);
  if (!access.mayRead(file)) {
    findings.unsupported.push(`${file} is not given to agents, because a rule guards it or it holds secrets.`);
  } else if (origin.isProject && !trusted && !(top && isInside(top, real) && !isInside(path.join(top, '.git'), real))) {
    findings.awaitingTrust.push(`Instructions from outside the folder: ${real}`);
  } else return real;
  return undefined;
}

/** A name that stays the same when the project or the home folder moves, so that prompts do too. */
export function portableName(file: string, { root, places }: Pick<FileAccess, 'root' | 'places'>): string {
  if (root !== null && isInside(root, file)) return shortPath(root, file);
  if (isInside(places.userHome, file)) return path.join('~', shortPath(places.userHome, file));
  return file;
}

import fs from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { statOf } from './paths.ts';

const MAX_FOLDERS = 100_000;
const MAX_REMEMBERED_FOLDERS = 300_000;
const FOLDERS_A_TURN = 500;
/** Some file systems keep whole seconds, so a folder changed this lately may change again and keep its time. */
const SETTLE_MS = 2000;

export interface Findings {
  found: string[];
  /** The folders to search next. */
  enter: string[];
}

/** `entries` is `null` for a folder that can't be listed. */
type Sift = (folder: string, entries: fs.Dirent[] | null) => Findings;

const remembered = new Map<string, Map<string, Findings & { ino: number; ctimeMs: number }>>();
let count = 0;

/**
 * Searches a tree by its names, shallowest first, and lists again only the folders that have changed: no program can
 * set a folder's change time back. `key` stands for all that `sift` depends on, apart from its arguments.
 */
export async function searchTree(start: string, key: string, sift: Sift): Promise<string[]> {
  if (count > MAX_REMEMBERED_FOLDERS) {
    remembered.clear();
    count = 0;
  }
  const known = remembered.get(key) ?? new Map<string, Findings & { ino: number; ctimeMs: number }>();
  remembered.set(key, known);
  const [folders, found]: [string[], string[]] = [[path.resolve(start)], []];
  for (const [index, folder] of folders.entries()) {
    if (index === MAX_FOLDERS) break;
    if (index % FOLDERS_A_TURN === FOLDERS_A_TURN - 1) await setImmediate();
    const stat = statOf(folder);
    if (!stat) continue;
    const { ino, ctimeMs } = stat;
    let findings = known.get(folder);
    if (findings?.ino !== ino || findings.ctimeMs !== ctimeMs) {
      const isSettled = Date.now() - ctimeMs > SETTLE_MS;
      const entries = await fs.promises.readdir(folder, { withFileTypes: true }).catch(() => null);
      if (!findings) count++;
      findings = { ...sift(folder, entries), ino, ctimeMs: isSettled ? ctimeMs : NaN };
      known.set(folder, findings);
    }
    for (const file of findings.found) found.push(file);
    for (const next of findings.enter) folders.push(next);
  }
  return found;
}

import fs from 'node:fs';
import path from 'node:path';
import { ifKilled } from '../../system/if-killed.ts';
import { isInside, statOf } from '../../system/paths.ts';
import { PROJECT_SETTINGS } from './filesystem.ts';
import type { Filesystem } from './runtime.ts';
import { sandboxKind } from '../../system/platform/traits.ts';

/** For each path, the function that removes its placeholder. */
const clearers = new Map<string, () => void>();
let runningCommands = 0;

/**
 * On Linux a path is closed by a mount, which needs something to stand there. The runtime would put a device, on which
 * `git add`, `cp -r` and `grep -r` fail, so the project's settings get an empty folder. All are taken away when no
 * command at all is running, since removing one would lift another command's mount.
 */
export function acquirePlaceholders({ allowWrite, denyWrite }: Filesystem): () => void {
  const isWritable = (file: string) => allowWrite.some((folder) => isInside(folder, file));
  const absent =
    sandboxKind() === 'bubblewrap' ? denyWrite.filter((file) => isWritable(file) && !statOf(file, 'keep')) : [];
  for (const file of absent) {
    // The path is absent, so any earlier placeholder has gone. Cancel that one's clean-up.
    clearers.get(file)?.();
    const revoke = ifKilled({ placeholders: [file] });
    const isMadeHere = PROJECT_SETTINGS.includes(path.basename(file)) && succeeds(() => fs.mkdirSync(file));
    clearers.set(file, () => {
      if (isMadeHere) succeeds(() => fs.rmdirSync(file));
      revoke();
    });
  }
  runningCommands++;
  return () => {
    if (--runningCommands > 0) return;
    for (const clear of clearers.values()) clear();
    clearers.clear();
  };
}

/** A project may be read-only, and the user may have put a file in the folder meanwhile. */
function succeeds(work: () => void): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

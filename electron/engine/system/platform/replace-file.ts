import fs from 'node:fs';
import { hasCode } from '../file-errors.ts';
import type { Platform } from './environment.ts';

/** Short, because the caller's check that the file is unchanged must hold until it is replaced, so the thread waits. */
const PAUSES_MS = [5, 15, 40, 100];

function isPlain(file: string): boolean {
  const stat = fs.lstatSync(file, { throwIfNoEntry: false });
  return !stat || (stat.isFile() && stat.nlink === 1);
}

/**
 * Puts a finished draft in a file's place. Windows refuses the rename while another program has the file open. A virus
 * scanner soon lets go. An editor or a watcher may not, but does allow writing, so then the bytes are copied in.
 */
export function replaceFile(draft: string, file: string, platform: Platform = process.platform): void {
  for (const pauseMs of PAUSES_MS) {
    try {
      return fs.renameSync(draft, file);
    } catch (error) {
      const isHeld = platform === 'win32' && hasCode(error, 'EPERM', 'EACCES', 'EBUSY');
      // Copying would write through a link, symbolic or hard, where a rename replaces it.
      if (!isHeld || !isPlain(draft) || !isPlain(file)) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs);
    }
  }
  fs.copyFileSync(draft, file);
  fs.rmSync(draft, { force: true });
}

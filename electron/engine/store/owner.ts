import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';

export type Owner = ReturnType<typeof createOwner>;

/**
 * A process proves that it is alive by holding a file lock, which the system frees however the process ends.
 * Process ids are reused and heartbeats stop while a machine sleeps, so neither would do.
 */
export function createOwner(home: string) {
  const id = randomUUID();
  const lockFile = (owner: string) => path.join(home, 'owners', `${owner}.lock`);
  let held: Database.Database | undefined;

  function lock(owner: string): Database.Database {
    const file = new Database(lockFile(owner), { timeout: 0 });
    try {
      return file.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    } catch (error) {
      file.close();
      throw error;
    }
  }

  return {
    id,
    /** Call before writing `id` where another process can see it. */
    acquire(): void {
      if (held) return;
      fs.mkdirSync(path.dirname(lockFile(id)), { recursive: true });
      held = lock(id);
    },
    isAlive(owner: string): boolean {
      if (!fs.existsSync(lockFile(owner))) return false;
      try {
        lock(owner).close();
      } catch (error) {
        if (error instanceof Database.SqliteError && error.code.startsWith('SQLITE_BUSY')) return true;
        throw error;
      }
      fs.rmSync(lockFile(owner), { force: true });
      return false;
    },
    release(): void {
      held?.close();
      if (held) fs.rmSync(lockFile(id), { force: true });
      held = undefined;
    },
  };
}

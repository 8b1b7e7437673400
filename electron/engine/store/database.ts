import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { Problem, type ProblemCode } from '../../../shared/problem.ts';
import { MIGRATIONS } from './migrations.ts';

export type Db = Database.Database;

const BUSY_TIMEOUT_MS = 10_000;
const PAGES_A_STEP = 1000;
/** Rebuilding blocks this process and locks out the others, for a time that grows with the store. */
const MAX_REBUILT_BYTES = 64 * 2 ** 20;

export function openDatabase(home: string): Db {
  const file = path.join(home, 'fanout.db');
  let db: Db | undefined;
  try {
    fs.mkdirSync(home, { recursive: true, mode: 0o700 });
    db = new Database(file, { timeout: BUSY_TIMEOUT_MS });
    const version = formatVersion(db, file);
    if (version === 0) {
      // An empty store has nothing to lose, so setting it up need not wait for the disk.
      db.pragma('synchronous = OFF');
      // This takes effect only before the first table; it lets a deleted run give its space back.
      db.pragma('auto_vacuum = INCREMENTAL');
    }
    db.pragma('journal_mode = WAL');
    // With a write-ahead log, NORMAL loses nothing when a process dies, and stays consistent when the power goes.
    db.pragma('synchronous = NORMAL');
    db.pragma('foreign_keys = ON');
    // What is deleted or replaced is overwritten with zeros, rather than left in the file.
    db.pragma('secure_delete = ON');
    if (version < MIGRATIONS.length) migrate(db, file);
    return db;
  } catch (error) {
    db?.close();
    throw storeProblem(error, file) ?? error;
  }
}

function formatVersion(db: Db, file: string): number {
  const version = Number(db.pragma('user_version', { simple: true }));
  if (version <= MIGRATIONS.length) return version;
  throw new Problem(
    'store-newer',
    `${file} was written by a newer Fanout, and is untouched. Update Fanout to open it.`,
  );
}

function migrate(db: Db, file: string): void {
  db.transaction(() => {
    // Read again under the lock: another process may have got there first.
    for (const sql of MIGRATIONS.slice(formatVersion(db, file))) db.exec(sql);
    db.pragma(`user_version = ${MIGRATIONS.length}`);
  }).immediate();
}

/** The user's version of a fault in the disk or the database; `undefined` for any other error. */
export function storeProblem(error: unknown, file = 'The store'): Problem | undefined {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  const problem = (name: ProblemCode, message: string) => new Problem(name, message, { cause: error });
  if (/^(SQLITE_FULL|ENOSPC|EDQUOT)/.test(code)) {
    return problem('store-full', 'The disk is full. Saved work is kept: free some space, then resume.');
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) {
    const next = 'Restore it from a backup, or move it aside to start afresh.';
    return problem('store-damaged', `${file} is damaged, and has been left as it is. ${next}`);
  }
  if (code.startsWith('SQLITE_BUSY')) {
    const next = 'If one is suspended, continue it (fg, or kill -CONT) or end it, then try again.';
    return problem('store-locked', `${file} is locked by another Fanout process. Saved work is kept. ${next}`);
  }
  if (/^(SQLITE_(IOERR|READONLY|CANTOPEN)|EACCES|EROFS|ENOTDIR|EEXIST)/.test(code)) {
    const next = 'Check the free space and permissions of that folder, or set FANOUT_HOME to another.';
    return problem('store-unwritable', `${file} can't be written (${code}). Saved work is kept. ${next}`);
  }
  return undefined;
}

/** Clears deleted rows out of the file and its log. Their pages go a few at a time, so that other work goes on. */
export async function releaseSpace(db: Db): Promise<void> {
  const freePages = () => (db.open ? Number(db.pragma('freelist_count', { simple: true })) : 0);
  for (let steps = Math.ceil(freePages() / PAGES_A_STEP); steps > 0 && db.open; steps--) {
    db.exec(`PRAGMA incremental_vacuum(${PAGES_A_STEP})`);
    await nextTurn();
  }
  if (!db.open) return;
  db.pragma('wal_checkpoint(TRUNCATE)');
  if (fs.statSync(db.name).size <= MAX_REBUILT_BYTES) rebuild(db);
}

/** A page that is still in use can hold an old copy of a row that SQLite moved, or that was deleted without zeroing. */
function rebuild(db: Db): void {
  try {
    db.exec('VACUUM');
  } catch (error) {
    // Users delete runs to free a full disk, so the deletion stands even if there is no room to rebuild the file.
    if (!storeProblem(error)) throw error;
  }
  db.pragma('wal_checkpoint(TRUNCATE)');
}

import type { Caution, Change, ChangeSummary } from '../../../shared/protocol/change.ts';
import type { Db } from './database.ts';
import { replacedChanges } from './replaced-changes.ts';
import { cachingPrepare } from './statements.ts';

export interface ChangeRecord extends Omit<Change, 'files' | 'unrecorded' | 'working'> {
  runId: string;
  folder: string;
  /** The lock that is held while the agent is in its worktree. */
  owner: string | null;
}

/**
 * How much of an edit may be the user's, saved while a command ran: `part` if the command named the file, and `whole`
 * if it did not. These numbers are stored.
 */
export const DOUBT = { none: 0, whole: 1, part: 2 } as const;
export type Doubt = (typeof DOUBT)[keyof typeof DOUBT];

/** One file, before and after an agent changed it. These are the rows of `change_steps`. */
export interface FileEdit {
  path: string;
  beforeHash: string | null;
  beforeMode: number;
  afterHash: string | null;
  afterMode: number;
  added: number;
  removed: number;
  uncertain: Doubt;
}

export interface FileEditRecord extends FileEdit {
  id: number;
  changeId: number;
  /** As JSON, the edit that Apply really made, where it had to merge. */
  merged: string | null;
}

export type ChangeStore = ReturnType<typeof createChangeStore>;

const CHANGE = `SELECT id, run_id AS runId, agent_id AS agentId, label, place, status, folder, owner, caution
  FROM changes`;
const EDIT = `SELECT id, change_id AS changeId, path, before_hash AS beforeHash, before_mode AS beforeMode,
  after_hash AS afterHash, after_mode AS afterMode, added, removed, uncertain, merged FROM change_steps`;

const runnerOf =
  (db: Db) =>
  (sql: string, ...values: unknown[]) =>
    cachingPrepare(db)(sql).run(...values);

export function createChangeStore(db: Db) {
  const [prepare, run] = [cachingPrepare(db), runnerOf(db)];

  return {
    atomically: (work: () => void): void => db.transaction(work).immediate(),
    ofRun: (runId: string) => prepare<[string], ChangeRecord>(`${CHANGE} WHERE run_id = ? ORDER BY id`).all(runId),
    ofAgent: (runId: string, agentId: number) =>
      prepare<unknown[], ChangeRecord>(`${CHANGE} WHERE run_id = ? AND agent_id = ? ORDER BY id`).all(runId, agentId),
    revision: () => prepare<[], number>('SELECT revision FROM change_revision').pluck().get(),
    replaced: (runId: string) => replacedChanges(db, runId),
    summary: (runId: string) => summaryOf(db, runId),
    /** The change that an agent's further work joins. */
    current: (runId: string, agentId: number, place: Change['place']) =>
      prepare<unknown[], ChangeRecord>(`${CHANGE} WHERE run_id = ? AND agent_id = ? AND place = ? AND status = ?
          AND caution IS NOT 'ignored'`).get(runId, agentId, place, place === 'project' ? 'applied' : 'pending'),
    add(change: Omit<ChangeRecord, 'id'>): ChangeRecord {
      const sql = `INSERT INTO changes (run_id, agent_id, label, place, status, folder, owner, caution)
        VALUES (@runId, @agentId, @label, @place, @status, @folder, @owner, @caution)`;
      return { ...change, id: Number(run(sql, change).lastInsertRowid) };
    },
    setStatus: (id: number, status: Change['status']) => run('UPDATE changes SET status = ? WHERE id = ?', status, id),
    setOwner: (id: number, owner: string | null) => run('UPDATE changes SET owner = ? WHERE id = ?', owner, id),
    setCaution: (id: number, caution: Caution | null) =>
      run('UPDATE changes SET caution = ? WHERE id = ?', caution, id),
    remove: (id: number) => run('DELETE FROM changes WHERE id = ?', id),
    removeRun: (runId: string) => run('DELETE FROM changes WHERE run_id = ?', runId),
    ...editQueries(db),
  };
}

function editQueries(db: Db) {
  const [prepare, run] = [cachingPrepare(db), runnerOf(db)];
  return {
    edits: (changeId: number) =>
      prepare<[number], FileEditRecord>(`${EDIT} WHERE change_id = ? ORDER BY id`).all(changeId),
    lastEdit: (changeId: number, path: string) =>
      prepare<unknown[], FileEditRecord>(`${EDIT} WHERE change_id = ? AND path = ? ORDER BY id DESC`).get(
        changeId,
        path,
      ),
    /** A run's applied edits, without those that may be wholly the user's. */
    ownEdits: (runId: string) =>
      prepare<unknown[], { folder: string; path: string }>(`SELECT folder, path FROM changes
          JOIN change_steps ON change_id = changes.id WHERE run_id = ? AND status = 'applied' AND uncertain != ?`).all(
        runId,
        DOUBT.whole,
      ),
    addEdits(changeId: number, edits: FileEdit[]): void {
      const insert = prepare(`INSERT INTO change_steps
        (change_id, path, before_hash, before_mode, after_hash, after_mode, added, removed, uncertain)
        VALUES (@changeId, @path, @beforeHash, @beforeMode, @afterHash, @afterMode, @added, @removed, @uncertain)`);
      for (const edit of edits) insert.run({ ...edit, changeId });
    },
    removeEdit: (id: number) => run('DELETE FROM change_steps WHERE id = ?', id),
    moveEdit: (id: number, changeId: number) => run('UPDATE change_steps SET change_id = ? WHERE id = ?', changeId, id),
    setMerged: (id: number, merged: FileEdit | undefined) =>
      run('UPDATE change_steps SET merged = ? WHERE id = ?', merged ? JSON.stringify(merged) : null, id),
    unrecorded: (changeId: number) =>
      prepare<[number], string>('SELECT path FROM unrecorded_paths WHERE change_id = ?').pluck().all(changeId),
    addUnrecorded: (changeId: number, path: string) =>
      run('INSERT OR IGNORE INTO unrecorded_paths VALUES (?, ?)', changeId, path),
    clear(changeId: number): void {
      run('DELETE FROM change_steps WHERE change_id = ?', changeId);
      run('DELETE FROM unrecorded_paths WHERE change_id = ?', changeId);
    },
  };
}

function summaryOf(db: Db, runId: string): ChangeSummary {
  const sql = `SELECT changes.id, agent_id AS agentId, status, path FROM changes JOIN change_steps ON change_id = changes.id
    WHERE run_id = @runId AND status IN ('pending', 'applied')
    UNION SELECT changes.id, agent_id, status, path FROM changes JOIN unrecorded_paths ON change_id = changes.id
    WHERE run_id = @runId AND status = 'pending' ORDER BY path`;
  const all = db.prepare<[object], { id: number; agentId: number; status: string; path: string }>(sql).all({ runId });
  const replaced = replacedChanges(db, runId);
  const rows = all.filter(({ id }) => !replaced.has(id));
  const agents = (wanted: string) =>
    new Set(rows.flatMap(({ agentId, status }) => (status === wanted ? agentId : []))).size;
  return { pending: agents('pending'), applied: agents('applied'), files: [...new Set(rows.map(({ path }) => path))] };
}

import type { Change } from '../../shared/protocol/change.ts';
import type { Db } from './database.ts';

export interface ChangeRecord extends Omit<Change, 'files'> {
  runId: string;
  folder: string;
  ownerPid: number | null;
}

export interface Step {
  path: string;
  beforeHash: string | null;
  beforeMode: number;
  afterHash: string | null;
  afterMode: number;
  added: number;
  removed: number;
}

export interface StepRecord extends Step {
  id: number;
  changeId: number;
}

export type ChangeStore = ReturnType<typeof createChangeStore>;

const CHANGE = `SELECT id, run_id AS runId, agent_id AS agentId, label, place, status, folder, owner_pid AS ownerPid
  FROM changes`;
const STEP = `SELECT id, change_id AS changeId, path, before_hash AS beforeHash, before_mode AS beforeMode,
  after_hash AS afterHash, after_mode AS afterMode, added, removed FROM change_steps`;

export function createChangeStore(db: Db) {
  const run = (sql: string, ...values: unknown[]) => db.prepare(sql).run(...values);

  return {
    atomically: (work: () => void): void => db.transaction(work).immediate(),
    ofRun: (runId: string) => db.prepare<[string], ChangeRecord>(`${CHANGE} WHERE run_id = ? ORDER BY id`).all(runId),
    /** The change that an agent's further work joins. */
    current: (runId: string, agentId: number, place: Change['place']) =>
      db
        .prepare<unknown[], ChangeRecord>(`${CHANGE} WHERE run_id = ? AND agent_id = ? AND place = ? AND status = ?`)
        .get(runId, agentId, place, place === 'project' ? 'applied' : 'pending'),
    add(change: Omit<ChangeRecord, 'id'>): ChangeRecord {
      const sql = `INSERT INTO changes (run_id, agent_id, label, place, status, folder, owner_pid)
        VALUES (@runId, @agentId, @label, @place, @status, @folder, @ownerPid)`;
      return { ...change, id: Number(run(sql, change).lastInsertRowid) };
    },
    setStatus: (id: number, status: Change['status']) => run('UPDATE changes SET status = ? WHERE id = ?', status, id),
    setOwner: (id: number, pid: number | null) => run('UPDATE changes SET owner_pid = ? WHERE id = ?', pid, id),
    remove: (id: number) => run('DELETE FROM changes WHERE id = ?', id),
    removeRun: (runId: string) => run('DELETE FROM changes WHERE run_id = ?', runId),

    steps: (changeId: number) =>
      db.prepare<[number], StepRecord>(`${STEP} WHERE change_id = ? ORDER BY id`).all(changeId),
    lastStep: (changeId: number, path: string) =>
      db
        .prepare<unknown[], StepRecord>(`${STEP} WHERE change_id = ? AND path = ? ORDER BY id DESC`)
        .get(changeId, path),
    addSteps(changeId: number, steps: Step[]): void {
      const insert = db.prepare(`INSERT INTO change_steps
        (change_id, path, before_hash, before_mode, after_hash, after_mode, added, removed)
        VALUES (@changeId, @path, @beforeHash, @beforeMode, @afterHash, @afterMode, @added, @removed)`);
      for (const step of steps) insert.run({ ...step, changeId });
    },
    removeStep: (id: number) => run('DELETE FROM change_steps WHERE id = ?', id),
    removeSteps: (changeId: number) => run('DELETE FROM change_steps WHERE change_id = ?', changeId),
  };
}

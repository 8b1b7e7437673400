import { z } from 'zod';
import { LogLine } from '../../../shared/protocol/run.ts';
import type { Db } from './database.ts';
import { RunRecord, statusOf } from './run-record.ts';
import { prepareRunSearch, type RunQuery } from './run-search.ts';

/** What one process asks of the process that owns a run. */
const Control = z.union([
  z.object({ action: z.enum(['pause', 'stop']) }),
  z.object({ action: z.enum(['stopAgent', 'restartAgent']), agentId: z.number() }),
  z.object({ action: z.literal('answer'), agentId: z.number(), answer: z.string() }),
]);
export type Control = z.infer<typeof Control>;

const Failures = z.array(z.object({ label: z.string(), message: z.string() }));
export type Failures = z.infer<typeof Failures>;

export type RunStore = ReturnType<typeof createRunStore>;

type LaunchId = Pick<RunRecord, 'id' | 'launch'>;

const parse = (json: string) => RunRecord.parse(JSON.parse(json));

export function createRunStore(db: Db) {
  return { ...summaries(db), ...launches(db), ...log(db), ...controls(db) };
}

function summaries(db: Db) {
  const texts = <Params extends unknown[]>(sql: string) => db.prepare<Params, string>(sql).pluck();
  const nextRevision = db.prepare<[], number>('UPDATE run_revision SET value = value + 1 RETURNING value').pluck();
  const put = db.prepare(`
    INSERT INTO runs (id, project, conversation_id, name, status, rehearsal, created_at, owner, revision, summary)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET conversation_id = excluded.conversation_id, name = excluded.name, status = excluded.status,
      owner = excluded.owner, revision = excluded.revision, summary = excluded.summary`);
  const one = texts<[string]>('SELECT summary FROM runs WHERE id = ?');
  const save = db.transaction((run: RunRecord, owner: string | null) => {
    const { id, project, conversationId, name, state, createdAt } = run;
    const rest = [Number(run.rehearsal), createdAt, owner, nextRevision.get(), JSON.stringify(run)];
    put.run(id, project, conversationId, name, statusOf(state), ...rest);
  });
  const search = prepareRunSearch(db);
  const running = db.prepare<[], { id: string; owner: string }>("SELECT id, owner FROM runs WHERE status = 'running'");
  const asking = texts<[string]>(`
    SELECT summary FROM runs WHERE project = ? AND status IN ('paused', 'interrupted') AND summary ->> 'questions' NOT NULL`);
  const changed = texts<[number]>('SELECT summary FROM runs WHERE revision > ? ORDER BY revision');
  const revision = db.prepare<[], number>('SELECT value FROM run_revision').pluck();
  const untold = texts<[string]>(`
    SELECT id FROM runs WHERE conversation_id = ? AND NOT told AND NOT rehearsal
      AND status IN ('completed', 'failed', 'stopped') ORDER BY revision`);
  const setTold = db.prepare('UPDATE runs SET told = ? WHERE id = ?');

  return {
    save: (run: RunRecord, owner: string | null) => save.immediate(run, owner),
    find(id: string): RunRecord | undefined {
      const json = one.get(id);
      return json === undefined ? undefined : parse(json);
    },
    search: (project: string, query: RunQuery) => search(project, query).map(parse),
    /** Those at rest that wait for an answer, however old they are. */
    asking: (project: string) => asking.all(project).map(parse),
    running: () => running.all(),
    recent: () =>
      db.prepare<[], { id: string; name: string }>('SELECT id, name FROM runs ORDER BY rowid DESC LIMIT 1000').all(),
    revision: () => revision.get() ?? 0,
    changedSince: (after: number) => changed.all(after).map(parse),
    untold: (conversationId: string) => untold.all(conversationId),
    setTold: (id: string, told: boolean) => void setTold.run(Number(told), id),
    remove(id: string): void {
      db.prepare('DELETE FROM runs WHERE id = ?').run(id);
    },
  };
}

function launches(db: Db) {
  const add = db.prepare('INSERT INTO launches (run_id, number, plan, steering) VALUES (?, ?, ?, ?)');
  const setSwallowed = db.prepare('UPDATE launches SET swallowed = ? WHERE run_id = ? AND number = ?');
  const setResult = db.prepare('UPDATE launches SET result = ? WHERE run_id = ? AND number = ?');
  const config = db.prepare<[string], { plan: string; overrides: string }>(
    'SELECT plan, steering AS overrides FROM launches WHERE run_id = ? ORDER BY number DESC LIMIT 1',
  );
  const ending = db.prepare<[string], { swallowed: string; result: string | null }>(
    'SELECT swallowed, result FROM launches WHERE run_id = ? ORDER BY number DESC LIMIT 1',
  );
  return {
    /** Takes the pilot out of a launch's overrides, so that the next launch doesn't inherit it. */
    endPilot: (run: LaunchId) =>
      void db
        .prepare("UPDATE launches SET steering = json_remove(steering, '$.pilot') WHERE run_id = ? AND number = ?")
        .run(run.id, run.launch),
    addLaunch: (run: LaunchId, plan: unknown, overrides: unknown) =>
      void add.run(run.id, run.launch, JSON.stringify(plan), JSON.stringify(overrides)),
    saveSwallowed: (run: LaunchId, errors: Failures) =>
      void setSwallowed.run(JSON.stringify(errors), run.id, run.launch),
    saveResult: (run: LaunchId, json: string) => void setResult.run(json, run.id, run.launch),
    lastConfig: (runId: string) => config.get(runId),
    lastEnding(runId: string): { swallowed: Failures; result: string | null } {
      const found = ending.get(runId);
      return { swallowed: Failures.parse(JSON.parse(found?.swallowed ?? '[]')), result: found?.result ?? null };
    },
    /** What the user typed is kept only where a run may go on, since auto mode's review of its calls needs it. */
    forgetRequests(conversationId: string): void {
      const sql = `UPDATE launches SET plan = json_set(plan, '$.userRequest', '')
        WHERE run_id IN (SELECT id FROM runs WHERE conversation_id = ? AND status IN ('completed', 'failed'))`;
      db.prepare(sql).run(conversationId);
    },
    /** The runs that wait at a `--max-daily-cost` of their own go by the setting from now on. */
    dropReachedDailyCaps(): void {
      db.exec(`UPDATE launches SET plan = json_remove(plan, '$.flags.dailyCapUsd')
        WHERE run_id IN (SELECT id FROM runs WHERE status = 'paused' AND summary ->> '$.state.pause.kind' = 'dailyCap')`);
    },
  };
}

function log(db: Db) {
  const add = db.prepare('INSERT INTO run_log VALUES (?, ?, ?, ?, ?, ?)');
  const read = db.prepare(
    'SELECT id, at, level, text FROM run_log WHERE run_id = ? AND launch = ? AND id > ? ORDER BY id',
  );
  return {
    addLogLine: (run: LaunchId, line: LogLine) =>
      void add.run(run.id, run.launch, line.id, line.at, line.level, line.text),
    log: (run: LaunchId, afterId = 0) => z.array(LogLine).parse(read.all(run.id, run.launch, afterId)),
  };
}

const parseControl = (json: string) => Control.parse(JSON.parse(json));

function controls(db: Db) {
  const add = db.prepare('INSERT INTO run_controls VALUES (?, ?)');
  const waiting = db.prepare<[string], string>('SELECT control FROM run_controls WHERE run_id = ?').pluck();
  const take = db.prepare<[string], string>('DELETE FROM run_controls WHERE run_id = ? RETURNING control').pluck();
  return {
    sendControl: (runId: string, control: Control) => void add.run(runId, JSON.stringify(control)),
    /** Those that the run's owner has not taken yet. */
    waitingControls: (runId: string) => waiting.all(runId).map(parseControl),
    // Looking first spares the write lock on every poll.
    takeControls: (runId: string) => (waiting.get(runId) ? take.all(runId).map(parseControl) : []),
  };
}

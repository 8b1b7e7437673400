import { z } from 'zod';
import type { Grant } from '../../../shared/protocol/approval.ts';
import { ModelChoice } from '../../../shared/protocol/model.ts';
import type { Db } from './database.ts';
import { systemClock } from '../system/clock.ts';

/** The cap and models that a workflow was granted with. */
export const GrantTerms = z.object({
  capUsd: z.number(),
  /** The `runCapUsd` setting at the time. */
  defaultCapUsd: z.number(),
  phaseModels: z.record(z.string(), ModelChoice),
  /** The model chosen in the library, if any. */
  model: ModelChoice.optional(),
  economy: z.boolean().optional(),
  /** Launches in the window take earlier results that still hold. */
  reuse: z.boolean().optional(),
});
export type GrantTerms = z.infer<typeof GrantTerms>;

export type GrantStore = ReturnType<typeof createGrantStore>;

/** One project's Always answers. Nothing is cached, so a revocation reaches every process at its next check. */
export function createGrantStore(db: Db, project: string, clock = systemClock) {
  const subjects = db
    .prepare<[string, string], string>('SELECT subject FROM grants WHERE project = ? AND kind = ?')
    .pluck();
  return {
    subjects: (kind: Grant['kind']): string[] => subjects.all(project, kind),
    add(kind: Grant['kind'], subject: string, label = subject): void {
      const sql = 'INSERT OR IGNORE INTO grants (project, kind, subject, label, at) VALUES (?, ?, ?, ?, ?)';
      db.prepare(sql).run(project, kind, subject, label, clock.now());
    },
    setTerms(hash: string, terms: GrantTerms): void {
      const sql = `UPDATE grants SET terms = ? WHERE project = ? AND kind = 'workflow' AND subject = ?`;
      db.prepare(sql).run(JSON.stringify(terms), project, hash);
    },
    termsOf(hash: string): GrantTerms | undefined {
      const sql = `SELECT terms FROM grants WHERE project = ? AND kind = 'workflow' AND subject = ?`;
      const json = db.prepare<[string, string], string | null>(sql).pluck().get(project, hash);
      return json ? GrantTerms.parse(JSON.parse(json)) : undefined;
    },
    list: (): Grant[] =>
      db
        .prepare<[string], Grant>('SELECT id, kind, label, at FROM grants WHERE project = ? ORDER BY id DESC')
        .all(project),
    revoke(id: number): void {
      db.prepare('DELETE FROM grants WHERE project = ? AND id = ?').run(project, id);
    },
  };
}

export type RunGrantStore = ReturnType<typeof createRunGrantStore>;

/** For this run answers. The store itself deletes them when their run completes, fails or is stopped. */
export function createRunGrantStore(db: Db) {
  const rules = db.prepare<[string], string>('SELECT rule FROM run_grants WHERE run_id = ?').pluck();
  const add = db.prepare(`
    INSERT OR IGNORE INTO run_grants
    SELECT id, ? FROM runs WHERE id = ? AND status NOT IN ('completed', 'failed', 'stopped')`);
  return {
    rules: (runId: string): string[] => rules.all(runId),
    add(runId: string, granted: string[]): void {
      for (const rule of granted) add.run(rule, runId);
    },
  };
}

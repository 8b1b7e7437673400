import type { Grant } from '../../shared/protocol/approval.ts';
import type { Db } from './database.ts';

export type GrantStore = ReturnType<typeof createGrantStore>;

/** One project's Always answers. Nothing is cached, so a revocation reaches every process at its next check. */
export function createGrantStore(db: Db, project: string) {
  const subjects = db
    .prepare<[string, string], string>('SELECT subject FROM grants WHERE project = ? AND kind = ?')
    .pluck();
  return {
    subjects: (kind: Grant['kind']): string[] => subjects.all(project, kind),
    add(kind: Grant['kind'], subject: string, label = subject): void {
      const sql = 'INSERT OR IGNORE INTO grants (project, kind, subject, label, at) VALUES (?, ?, ?, ?, ?)';
      db.prepare(sql).run(project, kind, subject, label, Date.now());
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

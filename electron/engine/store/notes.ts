import { z } from 'zod';
import type { Db } from './database.ts';

/** With no `phase`, `label` or `agentId`, it is for every agent of the run. A change here needs a migration. */
export const StoredNote = z.object({
  id: z.number(),
  text: z.string(),
  at: z.number(),
  phase: z.string().optional(),
  label: z.string().optional(),
  agentId: z.number().optional(),
  /** It is also for agents that had already answered. */
  finished: z.boolean(),
  /** The number of the run's last ending when it was written, which says who had already answered. */
  afterEnding: z.number(),
});
export type StoredNote = z.infer<typeof StoredNote>;
export type NewNote = Omit<StoredNote, 'id' | 'afterEnding'>;

export type NoteStore = ReturnType<typeof createNoteStore>;

export function createNoteStore(db: Db) {
  const numbers = db.prepare<{ runId: string }, Pick<StoredNote, 'id' | 'afterEnding'>>(`SELECT
    (SELECT coalesce(max(id), 0) + 1 FROM run_notes WHERE run_id = @runId) AS id,
    (SELECT coalesce(max(number), 0) FROM call_endings WHERE run_id = @runId) AS afterEnding`);
  const put = db.prepare('INSERT INTO run_notes VALUES (?, ?, ?)');
  const count = db.prepare<[], number>('SELECT count(*) FROM run_notes').pluck();
  const after = db
    .prepare<[string, number], string>('SELECT note FROM run_notes WHERE run_id = ? AND id > ? ORDER BY id')
    .pluck();
  return {
    /** Call it within a commit, so that no other note or ending comes between the numbering and the write. */
    add(runId: string, note: NewNote): void {
      const stored = StoredNote.parse({ ...note, ...numbers.get({ runId }) });
      put.run(runId, stored.id, JSON.stringify(stored));
    },
    /** Over all runs. */
    count: () => count.get(),
    after: (runId: string, id = 0) => after.all(runId, id).map((json) => StoredNote.parse(JSON.parse(json))),
  };
}

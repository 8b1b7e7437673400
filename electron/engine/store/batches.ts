import { z } from 'zod';
import type { Db } from './database.ts';

export const BatchBilling = z.object({
  model: z.object({ account: z.string(), id: z.string(), contextTokens: z.number(), outside: z.boolean() }),
  project: z.string(),
  conversationId: z.string().optional(),
});

export interface StoredBatch {
  tag: string;
  remoteId: string | null;
  runId: string | null;
  billing: z.infer<typeof BatchBilling>;
  size: number;
  heldUsd: number;
  createdAt: number;
  cancelled: boolean;
}

export interface BatchMember {
  transcriptId: number;
  /** Tells this request from the transcript's others. */
  key: string;
  /** The limit that its reply was given. */
  outputTokens: number;
}

export type StoredRequest = BatchMember & { tag: string; outcome: string | null };

/** What the uncollected batches of one run can still cost. */
export interface BatchHold {
  runId: string | null;
  usd: number;
  requests: number;
  /** 1 if they were cancelled, and ended before today whether or not they can ever be collected. */
  isPast: number;
}

export type BatchStore = ReturnType<typeof createBatchStore>;

export function createBatchStore(db: Db) {
  const request = db.prepare<[number], StoredRequest>(`SELECT transcript_id AS transcriptId, key, tag, outcome,
    output_tokens AS outputTokens FROM batch_requests WHERE transcript_id = ?`);
  const holds = db.prepare<[number], BatchHold>(`SELECT run_id AS runId, sum(held_usd) AS usd, sum(size) AS requests,
    cancelled AND created_at < ? AS isPast FROM batches GROUP BY run_id, isPast`);
  const run = (sql: string, ...values: unknown[]) => db.prepare(sql).run(...values).changes;
  return {
    request: (transcriptId: number) => request.get(transcriptId),
    holds: (pastBefore: number) => holds.all(pastBefore),
    find: (tag: string) => selectBatches(db, 'tag = ?', tag)[0],
    /** The run's own, and those of any run that were cancelled and may still have something to pay for. */
    toFollow: (runId: string) => selectBatches(db, 'run_id = ? OR cancelled', runId),
    add: db.transaction((batch: Omit<StoredBatch, 'remoteId' | 'cancelled' | 'size'>, members: BatchMember[]) => {
      const { tag, runId, billing, heldUsd, createdAt } = batch;
      const values = [tag, runId, JSON.stringify(billing), members.length, heldUsd, createdAt];
      run('INSERT INTO batches VALUES (?, NULL, ?, ?, ?, ?, ?, 0)', ...values);
      const put = db.prepare('INSERT OR REPLACE INTO batch_requests VALUES (?, ?, ?, ?, ?, ?, NULL)');
      for (const [position, { transcriptId, key, outputTokens }] of members.entries())
        put.run(transcriptId, runId, key, tag, position, outputTokens);
    }),
    setRemoteId: (tag: string, id: string) => void run('UPDATE batches SET remote_id = ? WHERE tag = ?', id, tag),
    /** Call it in a transaction. Returns false if another process has collected the batch. */
    collect(tag: string, outcomes: Map<number, unknown>): boolean {
      if (run('DELETE FROM batches WHERE tag = ?', tag) === 0) return false;
      const put = db.prepare('UPDATE batch_requests SET outcome = ? WHERE tag = ? AND position = ?');
      for (const [position, outcome] of outcomes) put.run(JSON.stringify(outcome), tag, position);
      return true;
    },
    forgetOutcome: (transcriptId: number) =>
      void run('UPDATE batch_requests SET outcome = NULL WHERE transcript_id = ?', transcriptId),
    forgetRequest: (transcriptId: number) =>
      void run('DELETE FROM batch_requests WHERE transcript_id = ?', transcriptId),
  };
}

function selectBatches(db: Db, where: string, value: string): StoredBatch[] {
  type Row = Omit<StoredBatch, 'billing' | 'cancelled'> & { billing: string; cancelled: number };
  const sql = `SELECT tag, remote_id AS remoteId, run_id AS runId, terms AS billing, size, held_usd AS heldUsd,
    created_at AS createdAt, cancelled FROM batches WHERE ${where}`;
  const rows = db.prepare<[string], Row>(sql).all(value);
  return rows.map((row) => ({
    ...row,
    billing: BatchBilling.parse(JSON.parse(row.billing)),
    cancelled: row.cancelled > 0,
  }));
}

import { z } from 'zod';
import type { Db } from './database.ts';
import { createSharedCommit } from './shared-commit.ts';

/** A call that changed nothing, and so can be made again to see whether its result still holds. */
export const Observation = z.object({
  kind: z.literal('saw'),
  tool: z.string(),
  /** It was the form of the tool that a script's steps use. */
  forStep: z.boolean().optional(),
  /** JSON text, with a mark in place of the project's path. */
  input: z.string(),
  /** A hash of what the call returned. */
  digest: z.string(),
  /** A hash of the instructions that apply to the file, if there are any. */
  instructions: z.string().optional(),
  /** While the files that it looked at have this stamp, the call need not be made again. */
  stamp: z.string().optional(),
});
export type Observation = z.infer<typeof Observation>;

const Start = z.object({
  kind: z.literal('began'),
  /** A hash of the project's instructions. A step has none. */
  instructions: z.string().optional(),
  agentFile: z.object({ name: z.string(), digest: z.string() }).optional(),
  /** The agent's changes up to this id belong to its earlier attempts. */
  lastChange: z.number().optional(),
});
export type TraceStart = z.infer<typeof Start>;

export const TraceEntry = z.discriminatedUnion('kind', [
  Start,
  Observation,
  /** A command that changed no file. `project` is a hash of all the files that git would see. */
  z.object({ kind: z.literal('ran'), project: z.string() }),
  /** Each file's hash afterwards. There are none if the call was cut off, or if what it changes can't be seen. */
  z.object({
    kind: z.literal('wrote'),
    at: z.number(),
    files: z.array(z.tuple([z.string(), z.string()])),
    /** Those of them that the user may have saved while the command ran. */
    doubtful: z.array(z.string()).optional(),
  }),
  /** Something that can't be checked shaped the result, such as a web page or a denial, so no other run may take it. */
  z.object({ kind: z.literal('unchecked') }),
  /** The agent was told that some of what it had seen has changed. */
  z.object({ kind: z.literal('told') }),
]);
export type TraceEntry = z.infer<typeof TraceEntry>;

/** `order` compares entries across a run's calls. */
export type Trace = (TraceEntry & { order: number })[];

export type TraceStore = ReturnType<typeof createTraceStore>;

/** No call has this id. Its trace holds the writes of calls that have since begun afresh, which are still the run's own. */
export const EARLIER_ATTEMPTS = 0;

let compiled: typeof TraceEntry | undefined;
const parseEntry = (json: string) => (compiled ??= z.compile(TraceEntry)).parse(JSON.parse(json));
const parse = ({ id, json }: Row) => ({ ...parseEntry(json), order: id });

interface Row {
  id: number;
  callId: number;
  json: string;
}

const SQL = {
  // A tool may still be ending when its run is deleted.
  add: 'INSERT INTO trace_entries (run_id, call_id, reuse_key, json) SELECT id, ?, ?, ? FROM runs WHERE id = ?',
  remove: 'DELETE FROM trace_entries WHERE id = ?',
  keepWrites: `UPDATE trace_entries SET call_id = ${EARLIER_ATTEMPTS}
    WHERE run_id = ? AND call_id = ? AND json ->> 'kind' = 'wrote'`,
  clear: 'DELETE FROM trace_entries WHERE run_id = ? AND call_id = ?',
  ofRun: 'SELECT id, call_id AS callId, json FROM trace_entries WHERE run_id = ? ORDER BY call_id, id',
  ofCall: 'SELECT json FROM trace_entries WHERE run_id = ? AND call_id = ? ORDER BY id',
  keyOf: 'SELECT reuse_key FROM trace_entries WHERE run_id = ? AND call_id = ? ORDER BY id LIMIT 1',
  withKey: `SELECT run_id AS runId, call_id AS callId, runs.rowid AS place FROM trace_entries CROSS JOIN runs ON runs.id = run_id
    WHERE reuse_key = ? AND project = ?`,
  keyed: 'SELECT call_id AS callId, reuse_key AS key FROM trace_entries WHERE run_id = ? AND reuse_key IS NOT NULL',
  any: 'SELECT 1 FROM runs WHERE project = ? AND EXISTS (SELECT 1 FROM trace_entries WHERE run_id = runs.id)',
};

/** A call's trace is what its result depends on, and what it wrote. */
export function createTraceStore(db: Db) {
  const insert = db.prepare(SQL.add);
  const remove = db.prepare(SQL.remove);
  const keepWrites = db.prepare(SQL.keepWrites);
  const clear = db.prepare(SQL.clear);
  const ofRun = db.prepare<[string], Row>(SQL.ofRun);
  const ofCall = db.prepare<[string, number], string>(SQL.ofCall).pluck();
  const keyOf = db.prepare<[string, number], string | null>(SQL.keyOf).pluck();
  const withKey = db.prepare<[string, string], { runId: string; callId: number; place: number }>(SQL.withKey);
  const sharedCommit = createSharedCommit(db);
  const together = db.transaction((read: () => unknown) => read());

  const add = (runId: string, callId: number, entry: TraceEntry, key: string | null = null) =>
    Number(insert.run(callId, key, JSON.stringify(entry), runId).lastInsertRowid);

  function begin(runId: string, callId: number, key: string | null, entries: TraceEntry[]): void {
    // Nearly every call is new, and looking is quicker than clearing nothing.
    if (keyOf.get(runId, callId) !== undefined) {
      keepWrites.run(runId, callId);
      clear.run(runId, callId);
    }
    for (const [index, entry] of entries.entries()) add(runId, callId, entry, index === 0 ? key : null);
  }

  return {
    add,
    /** The same, in one commit with the other calls that end at this moment. */
    addWithOthers: (...entry: Parameters<typeof add>) => sharedCommit(() => add(...entry)),
    /** Puts `entry` in the place of an earlier one, at the end of the run's order, and gives its `order`. */
    replace: db.transaction((order: number, runId: string, callId: number, entry: TraceEntry): number => {
      const newOrder = add(runId, callId, entry);
      remove.run(order);
      return newOrder;
    }),
    /** Starts a call's trace afresh. Other runs find it by `key`. */
    begin: db.transaction(begin),
    /** The same, in one commit with the other calls that start at this moment. */
    beginWithOthers: (...trace: Parameters<typeof begin>) => sharedCommit(() => begin(...trace)),
    /** Reads that share a transaction take the store's lock only once. */
    readTogether: <Value>(read: () => Value) => together(read) as Value,
    ofCall: (runId: string, callId: number): TraceEntry[] => ofCall.all(runId, callId).map(parseEntry),
    ofRun(runId: string): Map<number, Trace> {
      const rows = Map.groupBy(ofRun.all(runId), ({ callId }) => callId);
      return new Map(Array.from(rows, ([callId, own]) => [callId, own.map(parse)]));
    },
    keyOf: (runId: string, callId: number) => keyOf.get(runId, callId) ?? undefined,
    /** The project's calls that have this key, from its newest run back. SQLite's own sort is slow to set up. */
    withKey: (project: string, key: string) =>
      withKey.all(key, project).sort((a, b) => b.place - a.place || a.callId - b.callId),
    keyedCalls: (runId: string) => db.prepare<[string], { callId: number; key: string }>(SQL.keyed).all(runId),
    hasAny: (project: string) => db.prepare(SQL.any).get(project) !== undefined,
  };
}

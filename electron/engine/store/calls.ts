import { z } from 'zod';
import { Usage } from '../../../shared/protocol/usage.ts';
import { hasRow, StoredCall } from './call-record.ts';
import { crashPoint } from '../system/crash-points.ts';
import type { Db } from './database.ts';

/** What the script is given: an answer as JSON text, an error to throw, or for a timer neither. */
export interface CallResult {
  json?: string;
  error?: string;
  outputTokens: number;
}

interface CallEnding {
  record: StoredCall;
  outcome: CallResult;
}

export interface PastAgent {
  workflow: string;
  phase: string;
  usage: z.infer<typeof Usage>;
  promptChars: number;
  promptEnds: string;
}

export type CallStore = ReturnType<typeof createCallStore>;

// Opening or resuming a large run parses thousands of these at once.
let compiled: typeof StoredCall | undefined;
const parse = (json: string) => (compiled ??= z.compile(StoredCall)).parse(JSON.parse(json));

export function createCallStore(db: Db) {
  const records = <Params extends unknown[]>(sql: string) => db.prepare<Params, string>(sql).pluck();
  const all = records<[string]>('SELECT record FROM calls WHERE run_id = ? ORDER BY id');
  const one = records<[string, number]>('SELECT record FROM calls WHERE run_id = ? AND id = ?');
  const ofLaunch = records<[string, number, number]>(
    'SELECT record FROM calls WHERE run_id = ? AND launch = ? AND revision > ? ORDER BY id',
  );
  const troubled = records<[string, number]>(`
    SELECT record FROM calls WHERE run_id = ? AND launch = ? AND (json_array_length(record, '$.denials') > 0
      OR record ->> '$.state.status' = 'failed'
      OR record ->> '$.ended' IS NOT NULL AND record ->> '$.state.status' <> 'done') ORDER BY id`);
  const newest = db.prepare<[object], Omit<PastAgent, 'usage'> & { usage: string }>(`
    SELECT run.name AS workflow, record ->> '$.phase' AS phase, record -> '$.usage' AS usage, length(prompt) AS promptChars,
      substr(prompt, 1, :chars) || ' ' || substr(prompt, -:chars) AS promptEnds
    FROM (SELECT id, name FROM runs WHERE project = :project AND NOT rehearsal
      ORDER BY name = :workflow DESC, created_at DESC LIMIT 20) run
    CROSS JOIN calls ON calls.run_id = run.id
    CROSS JOIN call_prompts ON call_prompts.run_id = run.id AND call_prompts.id = calls.id
    WHERE record ->> '$.kind' = 'agent' AND record ->> '$.state.status' = 'done'
      AND record ->> '$.reuse.from' IS NULL LIMIT :limit`);
  const lastEnding = db
    .prepare<[string], number | null>('SELECT max(number) FROM call_endings WHERE run_id = ?')
    .pluck();
  // The row gets the next revision, so a process that has read up to the current one finds it when it asks for newer
  // rows.
  const put = db.prepare(`
    INSERT INTO calls VALUES (?, ?, ?, (SELECT value + 1 FROM run_revision), ?)
    ON CONFLICT DO UPDATE SET launch = excluded.launch, revision = excluded.revision, record = excluded.record`);
  const putPrompt = db.prepare('INSERT OR IGNORE INTO call_prompts VALUES (?, ?, ?, ?)');
  const prompt = db.prepare<[string, number], { prompt: string; options: string }>(
    'SELECT prompt, options FROM call_prompts WHERE run_id = ? AND id = ?',
  );
  const putEnding = db.prepare('INSERT INTO call_endings VALUES (?, ?, ?, ?, ?, ?)');
  const ending = db.prepare<[string, number], { json: string | null; error: string | null; tokens: number }>(
    'SELECT json, error, output_tokens AS tokens FROM call_endings WHERE run_id = ? AND number = ?',
  );

  const save = (runId: string, record: StoredCall) =>
    void put.run(runId, record.id, record.launch, JSON.stringify(record));
  const end = db.transaction((runId: string, endings: CallEnding[]) => {
    for (const { record, outcome } of endings) {
      putEnding.run(runId, record.ended, record.id, outcome.json ?? null, outcome.error ?? null, outcome.outputTokens);
      save(runId, record);
    }
  });

  return {
    save,
    end(runId: string, endings: CallEnding[]): void {
      crashPoint('agent.ending');
      end.immediate(runId, endings);
      crashPoint('agent.ended');
    },
    /** Every record, and the highest number that the run's counter has given out. */
    history(runId: string): { records: StoredCall[]; counter: number } {
      const found = all.all(runId).map(parse);
      return { records: found, counter: Math.max(found.at(-1)?.id ?? 0, lastEnding.get(runId) ?? 0) };
    },
    find(runId: string, id: number): StoredCall | undefined {
      const json = one.get(runId, id);
      return json === undefined ? undefined : parse(json);
    },
    /** Steps too, since they are listed among the agents. */
    agentsOf: (runId: string, launch: number, afterRevision = -1) =>
      ofLaunch.all(runId, launch, afterRevision).map(parse).filter(hasRow),
    /** Those that were denied something, failed, or ended without an answer. */
    troubledAgents: (runId: string, launch: number) => troubled.all(runId, launch).map(parse).filter(hasRow),
    /** Finished agents of the project's latest runs, those of `workflow` first, with `chars` of each end of their prompts. */
    pastAgents: (query: { project: string; workflow: string; limit: number; chars: number }): PastAgent[] =>
      newest.all(query).map((agent) => ({ ...agent, usage: Usage.parse(JSON.parse(agent.usage)) })),
    savePrompt: (runId: string, id: number, text: string, options: string) =>
      void putPrompt.run(runId, id, text, options),
    prompt: (runId: string, id: number) => prompt.get(runId, id),
    outcome(runId: string, ended: number): CallResult {
      const found = ending.get(runId, ended);
      if (!found) throw new Error(`Run ${runId} has no ending ${ended}`);
      return { json: found.json ?? undefined, error: found.error ?? undefined, outputTokens: found.tokens };
    },
  };
}

import { hash } from 'node:crypto';
import type { Db } from './database.ts';
import { createSharedCommit } from './shared-commit.ts';
import { Entry, Preamble } from './transcripts-shape.ts';

export interface StoredTranscript {
  id: number;
  preamble: Preamble;
  entries: Entry[];
}

export type TranscriptStore = ReturnType<typeof createTranscriptStore>;

const SQL = {
  hasPreamble: 'SELECT 1 FROM preambles WHERE hash = ?',
  addPreamble: 'INSERT OR IGNORE INTO preambles (hash, json) VALUES (?, ?)',
  add: 'INSERT INTO transcripts (owner_id, agent_id, preamble) VALUES (?, ?, ?)',
  append: 'INSERT INTO transcript_entries (transcript_id, json) VALUES (?, ?)',
  setPreamble: 'UPDATE transcripts SET preamble = ? WHERE id = ?',
  abandon: 'UPDATE transcripts SET abandoned_why = ? WHERE owner_id = ? AND agent_id = ? AND abandoned_why IS NULL',
  remove: 'DELETE FROM transcripts WHERE owner_id = ?',
  prune: 'DELETE FROM preambles WHERE NOT EXISTS (SELECT 1 FROM transcripts WHERE preamble = hash)',
  findOpen: `SELECT id, json FROM transcripts JOIN preambles ON hash = preamble
    WHERE owner_id = ? AND agent_id = ? AND abandoned_why IS NULL ORDER BY id DESC LIMIT 1`,
  list: 'SELECT id, abandoned_why AS abandonedWhy FROM transcripts WHERE owner_id = ? AND agent_id = ? ORDER BY id',
  lastReply: `SELECT coalesce(json ->> 'tokens', 0) AS contextTokens, length(json ->> 'content') AS replyLength
    FROM transcripts JOIN transcript_entries entry ON transcript_id = transcripts.id
    WHERE owner_id = ? AND agent_id = ? AND json ->> 'kind' = 'reply' ORDER BY entry.id DESC LIMIT 1`,
  entries: 'SELECT json FROM transcript_entries WHERE transcript_id = ? ORDER BY id',
};

function encode(preamble: Preamble) {
  const json = JSON.stringify(preamble);
  return { preamble, json, key: hash('sha256', json) };
}

/** Schemas are compared by identity, which is quick. Missing that two are equal costs only time. */
function isSame(a: Preamble, b: Preamble): boolean {
  if (a.system.length !== b.system.length || a.tools.length !== b.tools.length) return false;
  const hasTool = ({ name, description, inputSchema }: Preamble['tools'][number], index: number) => {
    const other = b.tools[index];
    return other?.name === name && other.description === description && other.inputSchema === inputSchema;
  };
  return a.system.every((text, index) => text === b.system[index]) && a.tools.every(hasTool);
}

/** Transcripts are only added to. An owner is a run or a conversation. */
export function createTranscriptStore(db: Db) {
  const hasPreamble = db.prepare(SQL.hasPreamble).pluck();
  const addPreamble = db.prepare(SQL.addPreamble);
  const add = db.prepare(SQL.add);
  const addEntry = db.prepare(SQL.append);
  const abandon = db.prepare(SQL.abandon);
  const findOpen = db.prepare<[string, number], { id: number; json: string }>(SQL.findOpen);
  const list = db.prepare<[string, number], { id: number; abandonedWhy: string | null }>(SQL.list);
  const lastReply = db.prepare<[string, number], { contextTokens: number; replyLength: number }>(SQL.lastReply);
  const entryTexts = db.prepare<[number], string>(SQL.entries).pluck();

  const append = (id: number, entry: Entry): void => void addEntry.run(id, JSON.stringify(entry));
  const entries = (id: number): Entry[] => entryTexts.all(id).map((json) => Entry.parse(JSON.parse(json)));
  let latest: ReturnType<typeof encode> | undefined;
  /** Siblings have equal preambles. They are given one object, so that it is encoded once, here and in their requests. */
  const keep = (preamble: Preamble) => {
    if (!latest || !isSame(latest.preamble, preamble)) latest = encode(preamble);
    if (!hasPreamble.get(latest.key)) addPreamble.run(latest.key, latest.json);
    return latest;
  };

  const sharedCommit = createSharedCommit(db);

  function begin(ownerId: string, agentId: number, given: Preamble, first: Entry[]): StoredTranscript {
    const { key, preamble } = keep(given);
    const id = Number(add.run(ownerId, agentId, key).lastInsertRowid);
    for (const entry of first) append(id, entry);
    return { id, preamble, entries: first };
  }

  return {
    append,
    /** The same, in one commit with what other agents add at this moment. */
    appendWithOthers: (id: number, entry: Entry) => sharedCommit(() => append(id, entry)),
    entries,
    list: (ownerId: string, agentId: number) => list.all(ownerId, agentId),
    lastReply: (runId: string, agentId: number) =>
      lastReply.get(runId, agentId) ?? { contextTokens: 0, replyLength: 0 },
    begin: db.transaction(begin),
    /** The same, in one commit with the other agents that start at this moment. */
    beginWithOthers: (...opening: Parameters<typeof begin>) => sharedCommit(() => begin(...opening)),
    /** The transcript that the agent would continue. */
    findOpen(ownerId: string, agentId: number): StoredTranscript | undefined {
      const row = findOpen.get(ownerId, agentId);
      return row && { id: row.id, preamble: Preamble.parse(JSON.parse(row.json)), entries: entries(row.id) };
    },
    rebase: db.transaction((id: number, preamble: Preamble): void => {
      db.prepare(SQL.setPreamble).run(keep(preamble).key, id);
      append(id, { kind: 'rebased' });
    }),
    /** The agent's next attempt starts from its prompt. What it did stays as history, labelled with `why`. */
    abandon: (runId: string, agentId: number, why: string): void => void abandon.run(why, runId, agentId),
    removeRun: db.transaction((ownerId: string): void => {
      db.prepare(SQL.remove).run(ownerId);
      db.prepare(SQL.prune).run();
    }),
  };
}

import { z } from 'zod';
import { ChatContent, type ChatItem, ConversationOptions } from '../../../shared/protocol/conversation.ts';
import type { Db } from './database.ts';
import { FromFolder } from './run-modes.ts';
import { type Clock, systemClock } from '../system/clock.ts';

export const StoredOptions = ConversationOptions.extend({
  extraDirs: z.array(z.string()),
  /** The last thing that the user asked for. */
  request: z.string(),
  fromFolder: FromFolder.optional(),
});
export type StoredOptions = z.infer<typeof StoredOptions>;

/** Only `typed` calls for a reply; a note or the guide waits for the next one. */
export const QueuedMessage = z.object({
  typed: z.string().optional(),
  note: z.string().optional(),
  guide: z.boolean().optional(),
  /** `typed` names this skill, whose text is not in `note` yet. */
  skill: z.object({ name: z.string(), args: z.string() }).optional(),
  /** `typed` was sent during a reply, and is not among the items yet. */
  queued: z.boolean().optional(),
  /** `note` is about a reply that was cut short, and lapses if Try again finishes that reply. */
  unfinished: z.boolean().optional(),
});
export type QueuedMessage = z.infer<typeof QueuedMessage>;

export interface ConversationRecord {
  id: string;
  project: string;
  title: string | null;
  options: StoredOptions;
  owner: string | null;
  updatedAt: number;
}

export type ConversationStore = ReturnType<typeof createConversationStore>;

type RecordRow = Omit<ConversationRecord, 'options'> & { options: string };
type ItemRow = { id: number; at: number; json: string };

const PAGE_SIZE = 200;
const COLUMNS = 'id, project, title, options, owner, updated_at AS updatedAt';

const toRecord = (row: RecordRow) => ({ ...row, options: StoredOptions.parse(JSON.parse(row.options)) });
const toItem = ({ id, at, json }: ItemRow): ChatItem => ({ id, at, content: ChatContent.parse(JSON.parse(json)) });
const searchTextOf = (content: ChatContent) =>
  content.kind === 'user' || content.kind === 'assistant' ? content.text.toLowerCase() : null;

export function createConversationStore(db: Db, clock = systemClock) {
  return { ...recordsIn(db, clock), items: itemsIn(db, clock), inbox: inboxIn(db) };
}

function recordsIn(db: Db, clock: Clock) {
  const find = db.prepare<[string], RecordRow>(`SELECT ${COLUMNS} FROM conversations WHERE id = ?`);
  const set = (column: string, id: string, value: string | number | null): void =>
    void db.prepare(`UPDATE conversations SET ${column} = ? WHERE id = ?`).run(value, id);
  return {
    add(id: string, project: string, options: StoredOptions): void {
      const sql = 'INSERT INTO conversations (id, project, options, updated_at) VALUES (?, ?, ?, ?)';
      db.prepare(sql).run(id, project, JSON.stringify(options), clock.now());
    },
    find(id: string): ConversationRecord | undefined {
      const row = find.get(id);
      return row && toRecord(row);
    },
    /** Newest first. */
    list(project: string): ConversationRecord[] {
      const sql = `SELECT ${COLUMNS} FROM conversations WHERE project = ? ORDER BY updated_at DESC, rowid DESC`;
      return db.prepare<[string], RecordRow>(sql).all(project).map(toRecord);
    },
    setTitle: (id: string, title: string) => set('title', id, title),
    setOptions: (id: string, options: StoredOptions) => set('options', id, JSON.stringify(options)),
    setOwner: (id: string, owner: string | null) => set('owner', id, owner),
    touch: (id: string) => set('updated_at', id, clock.now()),
    remove: (id: string): void => void db.prepare('DELETE FROM conversations WHERE id = ?').run(id),
  };
}

function itemsIn(db: Db, clock: Clock) {
  const select = (rest: string) =>
    db.prepare<unknown[], ItemRow>(`SELECT id, at, json FROM conversation_items WHERE conversation_id = ? ${rest}`);
  return {
    add(conversationId: string, content: ChatContent): ChatItem {
      const at = clock.now();
      const sql = 'INSERT INTO conversation_items (conversation_id, at, json, search_text) VALUES (?, ?, ?, ?)';
      const { lastInsertRowid } = db
        .prepare(sql)
        .run(conversationId, at, JSON.stringify(content), searchTextOf(content));
      return { id: Number(lastInsertRowid), at, content };
    },
    update({ id, content }: ChatItem): void {
      const sql = 'UPDATE conversation_items SET json = ?, search_text = ? WHERE id = ?';
      db.prepare(sql).run(JSON.stringify(content), searchTextOf(content), id);
    },
    page(conversationId: string, before = Number.MAX_SAFE_INTEGER): { items: ChatItem[]; more: boolean } {
      const rows = select('AND id < ? ORDER BY id DESC LIMIT ?').all(conversationId, before, PAGE_SIZE + 1);
      return { items: rows.slice(0, PAGE_SIZE).reverse().map(toItem), more: rows.length > PAGE_SIZE };
    },
    ofKind: (conversationId: string, kind: ChatContent['kind']): ChatItem[] =>
      select(`AND search_text IS NULL AND json ->> 'kind' = ? ORDER BY id`).all(conversationId, kind).map(toItem),
    isEmpty: (conversationId: string): boolean => select('LIMIT 1').get(conversationId) === undefined,
    hasText: (conversationId: string, text: string): boolean =>
      select('AND instr(search_text, ?) LIMIT 1').get(conversationId, text.toLowerCase()) !== undefined,
  };
}

function inboxIn(db: Db) {
  return {
    add(conversationId: string, message: QueuedMessage): void {
      const sql = 'INSERT INTO conversation_inbox (conversation_id, json) VALUES (?, ?)';
      db.prepare(sql).run(conversationId, JSON.stringify(message));
    },
    list: (conversationId: string): QueuedMessage[] =>
      db
        .prepare<[string], string>('SELECT json FROM conversation_inbox WHERE conversation_id = ? ORDER BY id')
        .pluck()
        .all(conversationId)
        .map((json) => QueuedMessage.parse(JSON.parse(json))),
    /** Adds a skill's text to the notes of the messages that wait for it. */
    settleSkill(conversationId: string, { name, args }: { name: string; args: string }, note: string): void {
      const sql = `UPDATE conversation_inbox
        SET json = json_set(json_remove(json, '$.skill'), '$.note', concat_ws(char(10), json ->> 'note', ?))
        WHERE conversation_id = ? AND json ->> '$.skill.name' = ? AND json ->> '$.skill.args' = ?`;
      db.prepare(sql).run(note, conversationId, name, args);
    },
    markShown(conversationId: string): void {
      const sql = `UPDATE conversation_inbox SET json = json_remove(json, '$.queued') WHERE conversation_id = ?`;
      db.prepare(sql).run(conversationId);
    },
    removeUnfinished(conversationId: string): void {
      const sql = `DELETE FROM conversation_inbox WHERE conversation_id = ? AND json ->> 'unfinished'`;
      db.prepare(sql).run(conversationId);
    },
    clear(conversationId: string): void {
      db.prepare('DELETE FROM conversation_inbox WHERE conversation_id = ?').run(conversationId);
    },
  };
}

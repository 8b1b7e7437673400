// Writes this release's store fixture, format-N.sql, from the built app: a conversation whose run was killed in its
// second agent. Usage, after a build: node test/stores/make-fixture.ts
import fs from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { draftKey } from '../../shared/protocol/kept-text.ts';
import { follow, socketBridge } from '../hosts/test-client.ts';
import { createWorkspace } from '../support/workspace.ts';

const SCRIPT = `export const meta = { name: 'test', description: 'A test' };
log('begun')
return [await agent('write'), await agent('read')]`;
const FIRST_CALLS = {
  write: { name: 'Write', input: { file_path: 'b.txt', content: 'new\n' } },
  read: { name: 'Read', input: { file_path: 'a.txt' } },
};

function dump(db: Database.Database): string {
  const column = (sql: string) => db.prepare<[], string>(sql).pluck().all();
  const rows = column("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name").flatMap((table) => {
    const values = column(`SELECT name FROM pragma_table_info('${table}')`).map((name) => `quote("${name}")`);
    return column(`SELECT 'INSERT INTO ${table} VALUES(' || ${values.join(" || ',' || ")} || ')' FROM ${table}`);
  });
  const definitions = (filter: string) =>
    column(`SELECT sql FROM sqlite_schema WHERE ${filter} AND name NOT LIKE 'sqlite_%' ORDER BY name`);
  // Triggers come after the rows, so that loading the rows doesn't set them off.
  const statements = [
    ...definitions("type = 'table'"),
    'DELETE FROM sqlite_sequence',
    ...rows,
    ...definitions("type <> 'table'"),
  ];
  const version = `PRAGMA user_version = ${String(db.pragma('user_version', { simple: true }))}`;
  return ['BEGIN TRANSACTION', ...statements, 'COMMIT', version, ''].join(';\n');
}

const workspace = await createWorkspace();
const isCutOff = Promise.withResolvers<void>();
workspace.write('a.txt', 'some text');
workspace.model.reply = ({ isChat, prompt, turn }) => {
  if (isChat)
    return turn === 0 ? { tools: [{ name: 'Workflow', input: { script: SCRIPT } }] } : { text: 'It is running.' };
  if (turn === 0) return { tools: [FIRST_CALLS[prompt === 'write' ? 'write' : 'read']] };
  if (prompt === 'write') return { text: 'written' };
  isCutOff.resolve();
  return new Promise(() => undefined);
};

const { child, ended, printed } = workspace.launch(['serve']);
const { call } = follow(await socketBridge(await printed(/http:\S+(?=\s)/)));
async function until<Found>(look: () => Promise<Found | undefined>): Promise<Found> {
  return (await look()) ?? until(look);
}
const { id: conversationId } = await call('conversation.create', {});
await call('conversation.configure', { conversationId, mode: 'acceptEdits' });
await call('conversation.send', { conversationId, text: 'Write, then read' });
const card = await until(async () => (await call('app.snapshot', {})).launches[0]);
await call('launch.answer', { launchId: card.id, answer: 'always' });
await isCutOff.promise;
await until(async () =>
  (await call('conversation.open', { conversationId })).items.find(({ content }) => content.kind === 'assistant'),
);
await call('text.keep', { key: draftKey(conversationId), text: 'unsent' });

const db = new Database(path.join(workspace.home, 'fanout.db'));
await until(async () => db.prepare("SELECT 1 FROM runs WHERE summary ->> '$.counts.done' = 1").get());
child.kill('SIGKILL');
await ended;
const file = path.join(import.meta.dirname, `format-${String(db.pragma('user_version', { simple: true }))}.sql`);
// A released fixture never changes.
fs.writeFileSync(file, dump(db).replaceAll(workspace.project, '{project}').replaceAll(workspace.home, '{home}'), {
  flag: 'wx',
});
db.close();
await workspace.close();

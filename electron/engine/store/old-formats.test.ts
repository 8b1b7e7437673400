import fs from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { APP_ROOT } from '../../../test/support/workspace.ts';
import { createWorld } from '../../../test/support/world.ts';
import { agentRow, runRow } from '../runs/progress/rows.ts';
import { createCallStore } from './calls.ts';
import { MIGRATIONS } from './migrations.ts';
import { createRunStore } from './runs.ts';

// Each is a dump of one released format, never edited: a conversation whose run was cut off in its second agent.
const STORES = path.join(APP_ROOT, 'test', 'stores');

test.each(fs.globSync('*.sql', { cwd: STORES }))('%s opens whole, and its run goes on where it was', async (name) => {
  const world = await createWorld({ files: { 'a.txt': 'some text', 'b.txt': 'new\n' } });
  await world.engine.close();
  const file = path.join(world.home, 'fanout.db');
  const dump = fs.readFileSync(path.join(STORES, name), 'utf8');
  const placed = (text, key) => text.replaceAll(`{${key}}`, world[key]);
  fs.rmSync(file);
  new Database(file).exec(`PRAGMA foreign_keys = OFF; ${['project', 'home'].reduce(placed, dump)}`).close();
  const { call } = await world.restart();

  const { runs, conversations, keptTexts } = await call('app.snapshot', {});
  const [{ id: runId, status, usage }] = runs;
  const { items } = await call('conversation.open', { conversationId: conversations[0].id });
  expect([status, usage.costUsd > 0, ...Object.values(keptTexts)]).toEqual(['interrupted', true, 'unsent']);
  expect(items.map(({ content }) => content.text)).toEqual(
    expect.arrayContaining(['Write, then read', 'It is running.']),
  );
  expect(await call('grant.list', {})).toHaveLength(1);
  expect(await call('change.list', { runId })).toMatchObject([{ label: 'write' }]);
  expect((await call('run.open', { runId })).log).toMatchObject([{ text: 'begun' }]);

  world.model.reply = ({ latest }) => ({ text: latest.includes('some text') ? 'read' : 'lost' });
  await call('run.resume', { runId });
  expect(await world.finish(runId)).toMatchObject({ result: ['written', 'read'], agents: { reused: 1 } });
});

test('a run in format 6 keeps the mode that its conversation had been switched to', () => {
  const db = new Database(':memory:');
  db.exec(`PRAGMA foreign_keys = OFF; ${fs.readFileSync(path.join(STORES, 'format-6.sql'), 'utf8')}`);
  db.exec(`UPDATE conversations SET options = json_set(options, '$.mode', 'plan')`);
  db.exec(MIGRATIONS.slice(6).join(''));
  expect(db.prepare('SELECT mode FROM run_modes').pluck().all()).toEqual(['plan']);
  db.close();
});

test.each([
  { status: 'paused', pause: { kind: 'runCap', message: 'At its "cap"', at: 5 } },
  { status: 'failed', error: { message: 'thrown', line: 3 } },
  { status: 'completed' },
])('a $status run in format 6 shows the same rows as it did, and keeps its timer', (ending) => {
  const db = new Database(':memory:');
  db.exec(`PRAGMA foreign_keys = OFF; ${fs.readFileSync(path.join(STORES, 'format-6.sql'), 'utf8')}`);
  const stored = (sql) => db.prepare(sql).pluck().all().map(JSON.parse);
  const run = { ...stored('SELECT summary FROM runs')[0], ...ending };
  const agents = stored('SELECT record FROM calls ORDER BY id');
  const timer = JSON.stringify({ ...agents[0], id: 99, key: 'timer 5', row: null });
  db.prepare('UPDATE runs SET status = ?, summary = ?').run(run.status, JSON.stringify(run));
  db.prepare('INSERT INTO calls VALUES (?, 99, 1, 0, ?)').run(run.id, timer);
  db.exec(MIGRATIONS.slice(6).join(''));

  const calls = createCallStore(db);
  expect(runRow(createRunStore(db).find(run.id))).toEqual(run);
  expect(calls.agentsOf(run.id, 1).map(agentRow)).toEqual(agents.map(({ row }) => row));
  expect(calls.find(run.id, 99)).toMatchObject({ kind: 'timer', key: 'timer 5' });
  db.close();
});

test('a run that format 16 paused ahead of its cap still is, and remembers the phases that the user went on with', () => {
  const db = new Database(':memory:');
  db.exec(`PRAGMA foreign_keys = OFF; ${fs.readFileSync(path.join(STORES, 'format-6.sql'), 'utf8')}`);
  db.exec(MIGRATIONS.slice(6, 16).join(''));
  const ending = (kind) => {
    const pause = { kind, message: 'On hold', at: 5, phase: 'Check' };
    return { status: 'ending', pause, next: { status: 'paused', pause } };
  };
  db.prepare(`UPDATE runs SET summary = json_set(summary, '$.state', json(?))`).run(JSON.stringify(ending('hold')));
  db.exec(`UPDATE launches SET steering = '{"skipPhases":[],"waivedHolds":["Find"]}'`);
  db.exec(MIGRATIONS.slice(16).join(''));

  const runs = createRunStore(db);
  const [{ id }] = runs.recent();
  expect(runs.find(id).state).toEqual(ending('projectedCap'));
  expect(JSON.parse(runs.lastConfig(id).overrides)).toEqual({ skipPhases: [], waivedPhases: ['Find'] });
  db.close();
});

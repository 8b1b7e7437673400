import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { META } from '../../e2e/play-script.ts';
import { createWorld } from '../../e2e/world.ts';
import { openDatabase } from './database.ts';
import { MIGRATIONS } from './migrations.ts';

function emptyHome() {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'fanout-store-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  return { home, file: path.join(home, 'fanout.db') };
}

test.each([...MIGRATIONS.keys()])('a store at format %i is brought up to date', (format) => {
  const { home, file } = emptyHome();
  new Database(file).exec(`${MIGRATIONS.slice(0, format).join('')} PRAGMA user_version = ${format}`).close();
  const db = openDatabase(home);
  expect(db.pragma('user_version', { simple: true })).toBe(MIGRATIONS.length);
  db.close();
});

test.each([
  ['newer Fanout', (file: string) => new Database(file).exec('CREATE TABLE t (x); PRAGMA user_version = 999').close()],
  ['is damaged', (file: string) => fs.writeFileSync(file, 'not a database '.repeat(500))],
])('a store that can’t be opened is left as it is, and the message says "%s"', (message, make) => {
  const { home, file } = emptyHome();
  make(file);
  const before = fs.readFileSync(file);
  expect(() => openDatabase(home)).toThrow(message);
  expect(fs.readFileSync(file).equals(before)).toBe(true);
});

test('a full disk pauses the run with the reason, and a resume keeps what was saved', async () => {
  const pragma = vi.spyOn(Database.prototype, 'pragma');
  const world = await createWorld({ flags: { concurrency: 1 } });
  const db = pragma.mock.contexts[0] as Database.Database;
  pragma.mockRestore();
  let filled = false;
  world.model.reply = ({ prompt }) => {
    // SQLite's page limit fails writes with the very error that a full disk gives.
    if (prompt === 'c' && !filled) db.pragma('max_page_count = 1');
    filled ||= prompt === 'c';
    return { text: prompt.repeat(50_000) };
  };
  const { runId, ...report } = await world.run(
    `${META}return (await pipeline([...'abcd'], (x) => agent(x))).map((t) => t[0])`,
  );
  expect(report).toMatchObject({ status: 'paused', pause: { message: expect.stringContaining('disk is full') } });
  expect(report.agents).toMatchObject({ done: 2, failed: 0 });

  db.pragma('max_page_count = 1000000');
  await world.engine.call('run.resume', { runId });
  expect(await world.finish(runId)).toMatchObject({ result: ['a', 'b', 'c', 'd'], agents: { reused: 2 } });
});

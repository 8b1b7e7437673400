import fs from 'node:fs';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { createChangeStore } from './changes.ts';
import { MIGRATIONS } from './migrations.ts';

test('worktree changes of format 6 keep their edits, and those of agents that did not finish are marked', () => {
  const db = new Database(':memory:');
  db.pragma('foreign_keys = OFF');
  db.exec(fs.readFileSync(new URL('../../../test/stores/format-6.sql', import.meta.url), 'utf8'));
  const runId = String(db.prepare('SELECT run_id FROM changes').pluck().get());
  db.exec(`UPDATE changes SET place = 'worktree', status = 'pending';
    INSERT INTO changes VALUES (2, '${runId}', 99, 'half', 'worktree', 'pending', '/project', 1);
    INSERT INTO calls VALUES ('${runId}', 99, 1, 1, '{"row":{"state":{"status":"failed"}}}');`);
  for (const migration of MIGRATIONS.slice(6)) db.exec(migration);

  const store = createChangeStore(db);
  expect(store.ofRun(runId)).toMatchObject([
    { caution: null, owner: null },
    { caution: 'unfinished', owner: '1' },
  ]);
  expect(store.summary(runId)).toEqual({ pending: 1, applied: 0, files: [store.edits(1)[0]?.path] });
});

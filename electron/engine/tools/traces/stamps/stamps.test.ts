import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { followPrompt } from '../../../../../test/support/follow-prompt.ts';
import { testReuse } from '../../../../../test/support/layers/reuse.ts';
import { plainPrograms } from './plain-command.ts';

const SEED = Number(process.env.FANOUT_SEED ?? 1);
const HISTORIES = Number(process.env.FANOUT_HISTORIES ?? 1);
/** A file that was written within one tick of the disk's clock gets no stamp. */
const DISK_TICK_MS = 25;

const FOLDERS = ['a', 'a/deep', 'b', 'c', 'lib.ts', 'out'];
const FILES = { ...Object.fromEntries(FOLDERS.map((folder) => [`${folder}/one.ts`, 'TODO x'])), 'out/three.md': 'x' };
const callsIn = (folder) => [
  `glob ${folder}/*`,
  `glob ${folder}/**/*.ts`,
  `glob ${folder}/**/t*.{md,ts}`,
  `glob ${folder}/**`,
  `grep TODO ${folder}`,
  `grep x ${folder} *.md`,
  `sh ls ${folder}`,
  `sh grep -rn TODO ${folder} 2>/dev/null | sort`,
  `sh rg -c x ${folder}/one.ts`,
  `sh find ${folder} -name '*.md' 2>/dev/null | sort`,
  `sh cat ${folder}/*.ts 2>/dev/null | wc -l`,
  `sh grep nothing ${folder}/one.ts`,
];
const CALLS = [...FOLDERS.flatMap(callsIn), 'glob **/one.ts', 'glob **/two.ts', 'grep TODO', 'grep y', 'sh rg y'];
const scriptOf = (prompts) => `return pipeline(${JSON.stringify(prompts)}, (prompt) => agent(prompt))`;

async function repository(files = FILES) {
  const fixture = await testReuse(files);
  fixture.git('init', '-q');
  await sleep(DISK_TICK_MS);
  return fixture;
}

test('while no file changes, calls are not made again once a few folders have been searched', async () => {
  const { world, run } = await repository();
  await world.engine.call('setting.set', { key: 'concurrency', value: 1 });
  await run(scriptOf(CALLS));
  // With its digest spoilt, a call of the last folder can hold only by its stamp.
  const db = new Database(path.join(world.home, 'fanout.db'));
  const spoil = "SET json = json_replace(json, '$.digest', 'spoilt') WHERE json ->> 'input' GLOB '*[/ ]out*'";
  expect(db.prepare(`UPDATE trace_entries ${spoil}`).run().changes).toBe(callsIn('out').length);
  db.close();
  expect((await run(scriptOf(CALLS), { reuse: true })).asked).toEqual([]);
});

const folder = fc.constantFrom(...FOLDERS, 'a/new', 'b/lib.md');
const name = fc.tuple(folder, fc.constantFrom('one.ts', 'two.ts', 'three.md')).map((parts) => parts.join('/'));
const edit = fc.oneof(
  fc.record({ file: name, text: fc.constantFrom('TODO x', 'TODO y', 'done x', null) }),
  fc.record({ file: name, text: fc.constantFrom('TODO x', 'TODO y', 'done x', null) }),
  fc.record({
    file: fc.constantFrom('.gitignore', 'a/.gitignore', '.git/info/exclude'),
    text: fc.constantFrom('out', 'out/*', '*.md', '*.ts', 'lib.*', 'deep', null),
  }),
);
const rounds = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 3, maxLength: 3 });
const histories = await fc.sample(fc.noBias(rounds), { seed: SEED, numRuns: HISTORIES });

test.each(histories.map((each) => [each]))(`history %# of seed ${SEED}: no stamp hides a change`, async (history) => {
  const { world, run } = await repository();
  await run(scriptOf(CALLS));
  for (const edits of history) {
    for (const { file, text } of edits)
      if (text === null) fs.rmSync(path.join(world.project, file), { force: true });
      else world.write(file, text);
    await sleep(DISK_TICK_MS);
    const reused = await run(scriptOf(CALLS), { reuse: true });
    expect(reused.result).toEqual((await run(scriptOf(CALLS))).result);
  }
});

test.each([
  ['a file in an empty folder', 'a/empty/too/new.ts', 'TODO'],
  ['a file in a folder of ignored files', 'a/cache/new.ts', 'TODO'],
  ['an ignore file above the search', '.ignore', 'one.ts'],
])('%s that was there during a search, and has gone again, is noticed', async (_, file, text) => {
  const { world, run } = await repository({ ...FILES, '.gitignore': '*.pyc', 'a/cache/old.pyc': '' });
  fs.mkdirSync(path.join(world.project, 'a/empty/too'), { recursive: true });
  await sleep(DISK_TICK_MS);
  const searches = "await agent('grep x a; grep y a'); await agent('meanwhile'); return agent('grep TODO a')";
  world.model.reply = (request) => (request.prompt === 'meanwhile' && world.write(file, text), followPrompt(request));
  await run(searches);
  fs.rmSync(path.join(world.project, file));
  await sleep(DISK_TICK_MS);
  expect((await run(searches, { reuse: true })).result).toBe('a/deep/one.ts\na/one.ts');
});

test.each([
  ['grep -c - a/one.ts', 'a/one.ts', '- x'],
  ['find a -name *.ts | sort', 'other.ts', 'x'],
  ['cat token.ts', '.env', 'API_TOKEN=a1b2c3d4e5f6g7h8i9j0'],
  ['rg -c x a', '.gitignore', 'deep'],
])('the output of `%s` is not taken to be the same once %s is written', async (command, file, text) => {
  const { world, run } = await repository({ ...FILES, 'token.ts': 'a1b2c3d4e5f6g7h8i9j0' });
  const script = `await agent('grep x a; grep y a'); return agent('sh ${command}')`;
  const before = await run(script);
  world.write(file, text);
  await sleep(DISK_TICK_MS);
  expect((await run(script, { reuse: true })).result).not.toBe(before.result);
});

test('a repository’s ignore rules stop at another repository, as they do for git', async () => {
  const { world, run } = await repository({ '.gitignore': 'lib', 'vendor/lib/u.js': 'TODO', 'lib/built.js': 'TODO' });
  execFileSync('git', ['init', '-q', 'vendor'], { cwd: world.project, env: world.env });
  const { result } = await run("return [await agent('grep TODO'), await fanout.files('**/*.js')]");
  expect(result).toEqual(['vendor/lib/u.js', ['vendor/lib/u.js']]);
});

test('a new rule hides a file from a listing that has not changed', async () => {
  const { world, run } = await repository({ ...FILES, 'a/two.ts': 'x' });
  const script = `return [await agent('glob a/*'), await agent('glob a/**/*.ts; glob a/**/t*.ts')]`;
  await run(script);
  world.write(
    path.join(world.userHome, '.claude/settings.json'),
    JSON.stringify({ permissions: { deny: ['Read(two.ts)'] } }),
  );
  expect(JSON.stringify((await run(script, { reuse: true })).result)).not.toContain('two.ts');
});

test.each([
  [`grep -n "a\\|b" x.ts 2>/dev/null | head -5`, ['grep', 'head']],
  ["sed -n '1,$p' x.ts && ls -a; wc -l src/*.ts", ['sed', 'ls', 'wc']],
  ...[
    'cat $FILE',
    'cat "$(date)"',
    'cat <<< $RANDOM',
    'cat a\ngit status',
    '[[ -f a ]] && cat b',
    'cd src && cat a',
    'catalog a',
    'ls -l',
    'find . -mtime 1',
    "find . '-newer' a",
    'tail -f log',
    'jq now a.json',
  ].map((line) => [line, undefined]),
])('the plain programs of %j are %j', (line, programs) => {
  expect(plainPrograms(line)).toEqual(programs);
});

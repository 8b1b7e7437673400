import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { followPrompt, resultsOf } from '../../../../test/support/follow-prompt.ts';
import { testReuse } from '../../../../test/support/layers/reuse.ts';

const FILES = { 'a.txt': 'first secret', 'b.txt': 'two' };
const READERS = `return pipeline(['a.txt', 'b.txt'], (file) => agent('read ' + file + '; grep two'))`;
const entriesIn = (cache: string) => fs.globSync('*/entries/*', { cwd: cache }).map((name) => path.join(cache, name));

test('a new run takes readers’ results only when asked to, and never a checker’s, a writer’s or a denied one', async () => {
  const { run } = await testReuse(FILES);
  const others = ['read /etc/hostname', 'sh sh -c true', 'write new.txt text'];
  const script = `for (const prompt of ${JSON.stringify([...others, 'read a.txt'])}) await agent(prompt)`;
  await run(script);
  expect((await run(script)).asked).toHaveLength(4);
  expect(await run(script, { reuse: true })).toMatchObject({ asked: others, agents: { reused: 1 } });
});

test('another model or effort is another result', async () => {
  const { run } = await testReuse(FILES);
  await run(`await agent('vote')`);
  expect((await run(`await agent('vote', { model: 'haiku' })`, { reuse: true })).asked).toEqual(['vote']);
  expect((await run(`await agent('vote', { effort: 'low' })`, { reuse: true })).asked).toEqual(['vote']);
  expect((await run(`await agent('vote', { label: 'Renamed' })`, { reuse: true })).asked).toEqual([]);
});

test('three votes stay three, however often they are copied', async () => {
  const { world, run } = await testReuse(FILES);
  let serial = 0;
  world.model.reply = () => ({ text: `vote ${++serial}` });
  const votes = (count: number) => `return (await pipeline([...Array(${count})], () => agent('vote'))).sort()`;
  await run(votes(2));
  await run(votes(2), { reuse: true });
  expect(await run(votes(3), { reuse: true })).toMatchObject({
    asked: ['vote'],
    result: ['vote 1', 'vote 2', 'vote 3'],
  });
});

test('a reader after a writer is checked against what the writer left', async () => {
  const { world, run } = await testReuse(FILES);
  const script = `return [await agent('read b.txt'), await agent('edit b.txt two TWO'), await agent('read b.txt')]`;
  await run(`await agent('read b.txt'); await agent('read b.txt')`);
  expect((await run(script, { reuse: true })).result).toEqual(['1\ttwo', 'Saved.', '1\tTWO']);
  expect(fs.readFileSync(path.join(world.project, 'b.txt'), 'utf8')).toBe('TWO');
});

test.each([
  ['is called', `return [await agent('read b.txt'), await agent('read a.txt'), await agent('read b.txt')]`],
  ['gets its slot', `return pipeline(['b.txt', 'a.txt', 'b.txt'], (file) => agent('read ' + file))`],
])('a reader that %s after another has worked is checked against what the user saved meanwhile', async (_, script) => {
  const { world, run } = await testReuse(FILES);
  await world.engine.call('setting.set', { key: 'concurrency', value: 1 });
  await run(`await agent('read b.txt'); await agent('read b.txt')`);
  world.model.reply = (request) => {
    if (request.prompt.includes('read a.txt')) world.write('b.txt', 'TWO');
    return followPrompt(request);
  };
  expect((await run(script, { reuse: true })).result).toEqual(['1\ttwo', '1\tfirst secret', '1\tTWO']);
});

test('Update previews and starts a run, which outlives the run that it updates', async () => {
  const { world, run, resume, launch } = await testReuse(FILES);
  const { call } = world.engine;
  const first = await run(READERS);
  world.write('a.txt', 'changed');
  expect(await call('run.previewUpdate', { runId: first.runId })).toMatchObject({
    reused: 1,
    again: 1,
    reasons: [{ why: 'a.txt changed' }],
  });
  const second = await launch(async () => (await call('run.update', { runId: first.runId })).runId);
  expect(second.asked).toEqual(['read a.txt; grep two']);
  expect(second.reuse?.savedUsd).toBeGreaterThan(0);
  expect((await call('run.get', { runId: second.runId })).updates).toBe(first.runId);

  await call('run.delete', { runId: first.runId });
  expect(await resume(second.runId)).toMatchObject({ asked: [], result: second.result });
  await call('run.delete', { runId: second.runId });
  expect((await run(READERS, { reuse: true })).asked).toHaveLength(2);
});

test('a cache folder works in another checkout, and holds no file contents or absolute paths', async () => {
  const [here, there] = [await testReuse(FILES), await testReuse({ ...FILES, 'b.txt': 'two\nmore' })];
  const cache = path.join(here.world.userHome, 'cache');
  here.world.model.reply = (request) =>
    request.turn < 2 ? followPrompt(request) : { text: `See\n${here.world.project}/a.txt` };
  await here.run(READERS, { cache });
  const stored = entriesIn(cache).map((file) => fs.readFileSync(file, 'utf8'));
  expect(stored).toHaveLength(2);
  for (const text of ['first secret', here.world.project]) expect(stored.join()).not.toContain(text);

  const { asked, result } = await there.run(READERS, { cache });
  expect(asked).toEqual(['read b.txt; grep two']);
  expect(result).toContain(`See\n${there.world.project}/a.txt`);
});

test('a reader of a command’s saved output is reused in another checkout, unless the part that was cut differs', async () => {
  const filesWith = (middle) => ({ log: `${'line\n'.repeat(9000)}${middle}\n${'line\n'.repeat(9000)}` });
  const cache = path.join((await testReuse({})).world.userHome, 'cache');
  async function runWith(middle) {
    const { world, run } = await testReuse(filesWith(middle));
    world.model.reply = (request) => {
      const file_path = /output is in (\S+)\./.exec(resultsOf(request)[0] ?? '')?.[1];
      if (request.turn === 1) return { tools: [{ name: 'Read', input: { file_path, offset: 9001, limit: 1 } }] };
      return request.turn === 0 ? followPrompt(request) : { text: resultsOf(request)[1]?.split('\n')[0] };
    };
    const { asked, result } = await run(`return agent('sh cat log')`, { cache });
    return [asked.length, result];
  }
  expect(await runWith('good')).toEqual([1, '9001\tgood']);
  expect(await runWith('good')).toEqual([0, '9001\tgood']);
  expect(await runWith('evil')).toEqual([1, '9001\tevil']);
});

test('a damaged entry is a miss, an unused one is pruned, and a folder that can’t be written fails nothing', async () => {
  const [here, there] = [await testReuse(FILES), await testReuse(FILES)];
  const cache = path.join(here.world.userHome, 'cache');
  const { result } = await here.run(READERS, { cache });
  const damaged = entriesIn(cache);
  for (const file of damaged) {
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"json":"\\"1', '"json":"\\"2'));
    fs.utimesSync(file, 0, 0);
  }
  expect(await there.run(READERS, { cache })).toMatchObject({ result, agents: { reused: 0 } });
  expect([entriesIn(cache).length, damaged.some((file) => fs.existsSync(file))]).toEqual([2, false]);

  const blocked = await there.run(READERS, { cache: 'a.txt' });
  expect(blocked).toMatchObject({ status: 'completed', result });
  const { log } = await there.world.engine.call('run.open', { runId: blocked.runId });
  expect(log.map(({ text }) => text)).toEqual([expect.stringContaining('not being saved in the cache folder')]);
});

test('a cache folder inside the project is hidden from searches', async () => {
  const { run } = await testReuse(FILES);
  await run(READERS, { cache: '.cache' });
  expect((await run(READERS, { cache: '.cache' })).asked).toEqual([]);
});

test('a pilot prices only the rest that can’t be reused', async () => {
  const { world, run } = await testReuse({ ...FILES, 'c.txt': 'three' });
  const script = `return pipeline(['a.txt', 'b.txt', 'c.txt'], (file) => agent('read ' + file))`;
  await run(script);
  for (const name of ['a.txt', 'c.txt']) world.write(name, 'changed');
  expect((await run(script, { reuse: true, pilot: 1 })).pause?.message).toContain('The rest is 1 agent,');
});

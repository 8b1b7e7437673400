import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { changeLines, reuseLines } from '../../../../shared/reuse-text.ts';
import { followPrompt } from '../../../../test/support/follow-prompt.ts';
import { testReuse } from '../../../../test/support/layers/reuse.ts';
import { META } from '../../../../test/support/play-script.ts';
import { onCrashPoint } from '../../system/crash-points.ts';

const FILES = { 'a.txt': 'one', 'b.txt': 'two', 'c.txt': 'three' };
const AUDIT = `const found = await pipeline(['a.txt', 'b.txt', 'c.txt'], (file) => agent('read ' + file))
  return agent('sum up ' + found)`;
/** Not a command that is known to be read-only, so it makes its agent a checker. */
const TEST = 'sh sh -c "cat a.txt"';

test('only the readers of an edited file run again, and a touch changes nothing', async () => {
  const { world, run, resume, notes } = await testReuse(FILES);
  const { runId } = await run(AUDIT);
  for (const [name, text] of Object.entries(FILES)) world.write(name, text);
  expect((await resume(runId)).asked).toEqual([]);

  world.write('b.txt', 'TWO');
  const kept = await resume(runId, { keepStale: true });
  expect(kept).toMatchObject({ asked: [], reuse: { outOfDate: 1 } });
  expect(await world.engine.call('run.preview', { runId })).toMatchObject({
    reasons: [{ label: 'read b.txt', why: 'b.txt changed' }],
  });
  const again = await resume(runId);
  expect(again.asked).toEqual(['read b.txt', 'sum up 1\tone,1\tTWO,1\tthree']);
  expect(again.reuse).toEqual({ outOfDate: 0, savedUsd: expect.toSatisfy((usd) => usd > 0) });
  expect((await notes(runId))[1]).toEqual({ again: 'b.txt changed' });
  expect((await resume(runId)).asked).toEqual([]);
});

test('what a writer changed before it was forced to run again is no outside change', async () => {
  const { world, run, resume, launch } = await testReuse(FILES);
  const { runId } = await run(`await agent('read a.txt'); await agent('edit a.txt one fixed')`);
  const force = (await world.engine.call('agent.find', { runId, label: 'edit a.txt one fixed' })).map(({ id }) => id);
  const forced = await launch(() => world.engine.call('run.relaunch', { runId, force }).then(() => runId));
  expect(forced.asked).toEqual(['edit a.txt one fixed']);
  expect((await resume(runId)).asked).toEqual([]);
});

test('a new run does not take the answer of an agent whose write was cut off as it began', async () => {
  const { world, launch, resume, run } = await testReuse(FILES);
  const script = `return agent('write d.txt four')`;
  const stop = onCrashPoint((point) => {
    if (point !== 'tool.began') return;
    stop();
    world.crash();
  });
  const { runId } = await launch(() => world.start(META + script));
  await world.restart();
  expect((await resume(runId)).result).toMatch(/outcome is unknown/);
  expect((await run(script, { reuse: true })).asked).toEqual(['write d.txt four']);
});

test('a search, a listing, a missing file and a read-only command depend on what they returned', async () => {
  const { world, run, resume } = await testReuse(FILES);
  const prompts = ['glob *.md', 'grep TODO', 'read missing.txt', 'sh cat c.txt'];
  const { runId } = await run(`return pipeline(${JSON.stringify(prompts)}, (prompt) => agent(prompt))`);
  const after = async (name: string, text: string) => (world.write(name, text), (await resume(runId)).asked);
  expect(await after('plain.txt', 'nothing to do')).toEqual([]);
  expect(await after('new.txt', 'TODO')).toEqual(['grep TODO']);
  expect(await after('new.md', 'text')).toEqual(['glob *.md']);
  expect(await after('missing.txt', 'here')).toEqual(['read missing.txt']);
  expect(await after('c.txt', 'THREE')).toEqual(['sh cat c.txt']);
});

test.each(['a repository', 'a plain folder'])('in %s, only the test after the last fix runs again', async (kind) => {
  const { world, git, run, resume } = await testReuse(FILES);
  if (kind === 'a repository') git('init', '-q');
  const { runId } = await run(`await agent('${TEST}'); await agent('edit a.txt one fixed')
    const passed = await agent('${TEST}'); await agent('read c.txt'); return passed`);
  expect(await resume(runId)).toMatchObject({ asked: [], reuse: { outOfDate: 0 } });
  world.write('a.txt', 'broken');
  expect(await resume(runId)).toMatchObject({ asked: [TEST], result: 'broken', reuse: { outOfDate: 1 } });
  expect((await resume(runId)).asked).toEqual([]);
});

test('a plan that writers have followed is kept, and is out of date only after an outside change', async () => {
  const { world, run, resume, notes } = await testReuse(FILES);
  const { runId } = await run(`await agent('read a.txt; read b.txt'); await agent('edit a.txt one ours')`);
  expect((await resume(runId)).reuse?.outOfDate).toBe(0);
  world.write('b.txt', 'theirs');
  expect(await resume(runId)).toMatchObject({ asked: [], reuse: { outOfDate: 1 } });
  expect((await notes(runId))[0]).toEqual({ outOfDate: 'b.txt changed' });
});

test('the preview and the report agree on what is out of date, and tell steps from agents', async () => {
  const { world, run, resume } = await testReuse(FILES);
  const { runId } = await run(`await fanout.read('b.txt'); await fanout.shell('cat b.txt')
    await agent('read b.txt'); await agent('edit a.txt one ours')`);
  world.write('b.txt', 'theirs');
  const said = expect.stringMatching(/^1 reused result and 2 steps are out of date/);
  expect(changeLines(await world.engine.call('run.preview', { runId }))).toEqual([said]);
  expect(reuseLines(await resume(runId))).toContainEqual(said);
});

test('a reverted writer runs again, once', async () => {
  const { world, run, resume } = await testReuse(FILES);
  const { runId } = await run(`await agent('edit a.txt one ours'); return agent('read a.txt')`);
  const ids = (await world.engine.call('change.list', { runId })).map(({ id }) => id);
  await world.engine.call('change.revert', { runId, ids });
  expect(await resume(runId)).toMatchObject({ asked: ['edit a.txt one ours', 'read a.txt'], result: '1\tours' });
  expect((await resume(runId)).asked).toEqual([]);
});

test('instructions, scoped instructions and agent files are part of what a result depends on', async () => {
  const type = (text: string) => `---\nname: reviewer\ndescription: Reviews\n---\n${text}`;
  const { world, run, resume } = await testReuse({ 'src/a.txt': 'one', '.claude/agents/reviewer.md': type('First') });
  const { runId } = await run(`await agent('read src/a.txt'); await agent('review', { agentType: 'reviewer' })`);
  const after = async (name: string, text: string) => (world.write(name, text), (await resume(runId)).asked);
  expect(await after('.claude/agents/reviewer.md', type('Second'))).toEqual(['review']);
  expect(await after('src/CLAUDE.md', 'Be brief.')).toEqual(['read src/a.txt']);
  expect(await after('CLAUDE.md', 'Be kind.')).toEqual(['read src/a.txt', 'review']);
});

test('stale files, read and shell steps run again', async () => {
  const { world, run, resume } = await testReuse(FILES);
  const { runId } = await run(`const files = await fanout.files('*.txt')
    const late = await fanout.read('late.txt').catch(() => 'none')
    return [files.length, late, await fanout.read('a.txt'), (await fanout.shell('sh -c "cat b.txt"')).stdout]`);
  expect((await resume(runId)).result).toEqual([3, 'none', 'one', 'two']);
  for (const name of ['a.txt', 'b.txt', 'late.txt']) world.write(name, 'new');
  expect((await resume(runId)).result).toEqual([4, 'new', 'new', 'new']);
});

test('an unfinished agent is told which of its files changed, and keeps its turns', async () => {
  const { world, resume } = await testReuse(FILES);
  const reached = Promise.withResolvers<void>();
  world.model.reply = (request) =>
    request.turn < 2 ? followPrompt(request) : (reached.resolve(), new Promise(() => {}));
  const runId = await world.start(`${META}return agent('read a.txt; read b.txt')`);
  await reached.promise;
  await world.restart();
  world.write('b.txt', 'TWO');
  world.model.reply = followPrompt;
  expect((await resume(runId)).asked).toEqual([]);
  const sent = JSON.stringify(world.model.requests.at(-1)?.body.messages);
  expect([sent.includes('- b.txt changed'), sent.includes('a.txt changed')]).toEqual([true, false]);
});

test('tests run again once an ignored .env is made or mended, but not for other ignored files', async () => {
  const files = { '.gitignore': '.env\n*.log', 'api/package.json': '{}', 'check.sh': 'true' };
  const { world, git, run, resume } = await testReuse(files);
  git('init', '-q');
  const { runId } = await run(`return agent('sh sh check.sh')`);
  for (const [file, again] of [
    ['a.log', 0],
    ['.env', 1],
    ['api/.env', 1],
    ['api/.env', 1],
    ['b.log', 0],
  ] as const) {
    world.write(file, `PORT=${world.model.requests.length}`);
    expect([file, (await resume(runId)).asked.length]).toEqual([file, again]);
  }
});

test('a check runs no hook, and does not read what is now denied', async () => {
  const { world, run, resume, notes } = await testReuse(FILES);
  const { runId } = await run(`await agent('read a.txt'); return agent('read b.txt')`);
  const log = path.join(world.userHome, 'hook.log');
  const hooks = { PreToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command: `cat >> ${log}` }] }] };
  world.write(
    path.join(world.home, 'settings.json'),
    JSON.stringify({ hooks, permissions: { deny: ['Read(./b.txt)'] } }),
  );
  expect((await resume(runId)).asked).toEqual(['read b.txt']);
  expect((await notes(runId))[1]).toEqual({ again: 'b.txt may not be checked' });
  expect(fs.readFileSync(log, 'utf8')).not.toContain('a.txt');
});

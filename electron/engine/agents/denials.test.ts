import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { META } from '../../../test/support/play-script.ts';
import { createWorld } from '../../../test/support/world.ts';

const env = { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' };
const call = (name, input) => ({ tools: [{ name, input }] });
const write = (file_path) => call('Write', { file_path, content: 'x' });
const edits = (...names) => names.map((name) => `Edit(./${name})`);

/** One agent on the command line. `again` resumes its run in a new process. */
async function runOne(reply, allow = []) {
  const world = await createWorld({ env, host: 'terminal', flags: { allow } });
  world.model.reply = reply;
  const first = await world.run(`${META}return agent('a')`);
  const { runId } = first;
  async function again(rules, retryFailed = true) {
    await world.open({ flags: { allow: rules } }).call('run.relaunch', { runId, retryFailed });
    return world.finish(runId);
  }
  return { first, again, world, turns: () => world.model.requests.map(({ turn }) => turn) };
}

const givesUp = ({ turn, latest }) =>
  latest.includes('needs approval')
    ? { text: 'denied' }
    : ([write('a'), write('b'), write('c')][turn] ?? { text: 'done' });

test('a denied call is made again under Retry failed, with no request for it', async () => {
  const world = await createWorld({ env, host: 'terminal', files: { 'a.txt': 'old' } });
  const turns = [call('Read', { file_path: 'a.txt' }), call('Write', { file_path: 'a.txt', content: 'new' })];
  world.model.reply = ({ turn, latest }) => turns[turn] ?? { text: latest.includes('approval') ? 'denied' : 'done' };
  const { runId, result } = await world.run(`${META}return agent('a')`);
  expect(result).toBe('denied');
  const allowed = world.open({ flags: { allow: ['Edit'] } });
  const preview = (force) => allowed.call('run.preview', { runId, retryFailed: true, force });
  expect([(await preview([])).fromDenial, (await preview([1])).fromDenial]).toEqual([1, undefined]);
  await allowed.call('run.relaunch', { runId, retryFailed: true });
  expect(await world.finish(runId)).toMatchObject({ result: 'done', denials: [] });
  expect(world.model.requests.map(({ turn }) => turn)).toEqual([0, 1, 2, 2]);
  expect(fs.readFileSync(path.join(world.project, 'a.txt'), 'utf8')).toBe('new');
});

test.each([true, false])(
  'an agent that is granted one call after another pays to give up once (retryFailed: %s)',
  async (retryFailed) => {
    const { first, again, turns } = await runOne(givesUp);
    expect(first.result).toBe('denied');
    const failures = [{ message: expect.stringContaining('Stopped at another denied call') }];
    const stopped = { result: null, denials: [{ rule: 'Edit(./**)' }], failures };
    expect(await again(edits('a'))).toMatchObject(stopped);
    expect(await again(edits('a', 'b'), retryFailed)).toMatchObject(stopped);
    expect(await again(edits('a', 'b', 'c'), retryFailed)).toMatchObject({ result: 'done', denials: [], failures: [] });
    expect(turns()).toEqual([0, 1, 1, 2, 3]);
  },
);

test('an agent that stopped at a denial hears of it if the next retry grants nothing', async () => {
  const { again } = await runOne(givesUp);
  await again(edits('a'));
  expect(await again(edits('a'))).toMatchObject({ result: 'denied', failures: [], denials: [expect.anything()] });
});

test('an agent that went on without a denied call is never stopped at a later one', async () => {
  const steps = [write('a'), call('Glob', { pattern: '*' }), write('b')];
  const { again } = await runOne(({ turn }) => steps[turn] ?? { text: 'done' });
  expect(await again(edits('a'))).toMatchObject({ result: 'done', failures: [] });
});

test('an agent that wrote after its denial is told which call to repeat, and the denial stands until it may', async () => {
  const steps = [write('a'), write('b')];
  const { again, turns } = await runOne(({ turn, latest }) => steps[turn] ?? { text: latest }, edits('b'));
  const denials = [{ rule: 'Edit(./**)' }];
  for (const _ of [1, 2]) expect(await again(edits('b'))).toMatchObject({ denials });
  const allowed = await again(['Edit']);
  expect([allowed.result, allowed.denials]).toEqual([expect.stringContaining('now:\n- Write a\n'), []]);
  expect(turns()).toEqual([0, 1, 2, 3, 4, 5]);
});

test('a denial ends once the agent has made that call again', async () => {
  const steps = [write('a'), write('b'), { text: 'partly' }, write('a')];
  const { again } = await runOne(({ turn }) => steps[turn] ?? { text: 'done' }, edits('b'));
  expect(await again(edits('a'))).toMatchObject({ result: 'done', denials: [] });
});

test('an agent whose check was denied has only the check run again', async () => {
  const world = await createWorld({ env, host: 'terminal', flags: { sandbox: false } });
  const { runId, result } = await world.run(`${META}return agent('a', { check: 'touch checked' })`);
  expect(result).toBeNull();
  await world.open({ flags: { allow: ['Bash'] } }).call('run.relaunch', { runId, retryFailed: true });
  expect((await world.finish(runId)).result).toBe('ok');
  expect(world.model.requests).toHaveLength(1);
});

test('an isolated agent that stopped at a denial has nothing applied, and goes on with its earlier changes', async () => {
  const world = await createWorld({ env, host: 'terminal', files: { seed: '' } });
  for (const line of ['init -q', 'add -A', '-c user.name=T -c user.email=t@example.test commit -qm Start'])
    execFileSync('git', line.split(' '), { cwd: world.project, env: { PATH: process.env.PATH, HOME: world.userHome } });
  world.model.reply = givesUp;
  const { runId } = await world.run(`${META}await agent('a', { isolation: 'worktree' }); return fanout.apply()`);
  async function filesAfterAllowing(...names) {
    await world.open({ flags: { allow: edits(...names) } }).call('run.relaunch', { runId, retryFailed: true });
    await world.finish(runId);
    return ['a', 'b', 'c'].filter((name) => fs.existsSync(path.join(world.project, name)));
  }
  expect(await filesAfterAllowing('a')).toEqual([]);
  expect(await filesAfterAllowing('a', 'b', 'c')).toEqual(['a', 'b', 'c']);
});

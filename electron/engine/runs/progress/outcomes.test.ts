import { expect, test } from 'vitest';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';
import { runStatusText } from '../../../../shared/run-text.ts';

const NEVER = new Promise<never>(() => {});
const env = { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' };
const labelsOf = ({ failures }) => failures.map(({ label }) => label);

test('an agent that the script leaves unfinished is a failure, unless another agent beat it in a race', async () => {
  const world = await createWorld({ env, flags: { concurrency: 8 } });
  world.model.reply = ({ prompt }) => (prompt.startsWith('slow') ? NEVER : { text: prompt });
  const after = 'const after = (ms) => new Promise((done) => setTimeout(done, ms));\n';
  const deferred = 'const { promise, resolve } = Promise.withResolvers();';
  const cases = {
    [`${deferred} for (const x of ['slow', 'quick']) agent(x).then(resolve); await promise`]: [],
    [`${deferred} ['slow', 'quick'].forEach(async (x) => resolve(await agent(x))); await promise`]: [],
    [`${deferred} agent('slow 1').then(resolve); agent('slow 2').then(resolve); setTimeout(resolve, 1); await promise`]:
      ['slow 1', 'slow 2'],
    [`${deferred} ['slow'].forEach(async (x) => log(await agent(x))); agent('quick').then(resolve); await promise`]: [
      'slow',
    ],
    [`${deferred} await Promise.race([agent('slow').then(String), agent('quick').then(String), promise])`]: [],
    "await new Promise((done) => ['slow', 'quick'].forEach(async (x) => done(await agent(x))))": [],
    "['slow 1', 'slow 2'].forEach(async (x) => agent(x))": ['slow 1', 'slow 2'],
    "agent('slow unawaited'); await Promise.race([Promise.all([agent('quick')]), after(1e6)])": ['slow unawaited'],
    "agent('slow forgotten'); await agent('quick')": ['slow forgotten'],
    "await Promise.race([agent('slow'), after(1)])": ['slow'],
    "await Promise.race([agent('slow'), agent('quick')])": [],
    "await new Promise((done) => ['slow', 'quick'].forEach((x) => agent(x).then((answer) => done(answer))))": [],
    "await new Promise((done) => { agent('slow 1').then(done); agent('slow 2').then(done); setTimeout(done, 1) })": [
      'slow 1',
      'slow 2',
    ],
    "await Promise.any(['slow', 'quick'].map(async (x) => agent(x + (await agent('first ' + x)))))": [],
    "await Promise.race([parallel([() => agent('slow')]), parallel([() => agent('quick')])])": [],
    "agent('slow forgotten'); await Promise.race([agent('slow'), agent('quick'), after(1e6)])": ['slow forgotten'],
    "await Promise.race([agent('slow').then(String), agent('quick').then(String)]); agent('slow later')": [
      'slow later',
    ],
    "await pipeline([['quick', 1e6], ['slow', 1]], ([x, ms]) => Promise.race([agent(x).then(String), after(ms)]))": [
      'slow',
    ],
  };
  for (const [script, failed] of Object.entries(cases)) {
    const report = await world.run(META + after + script);
    const status = runStatusText(world.engine.runs.row(report.runId));
    expect([script, labelsOf(report), status]).toEqual([
      script,
      failed,
      failed.length ? `Done, ${failed.length} failed` : 'Done',
    ]);
  }
});

test('an agent that never answers is a failure, which Retry failed runs again', async () => {
  const world = await createWorld();
  world.model.reply = () => ({ text: ' ' });
  const { runId, ...report } = await world.run(`${META}return agent('mute')`);
  expect(report).toMatchObject({ result: '', failures: [{ message: expect.stringContaining('no answer') }] });
  world.model.reply = () => ({ text: 'here' });
  await world.engine.call('run.relaunch', { runId, retryFailed: true });
  expect(await world.finish(runId)).toMatchObject({ result: 'here', failures: [] });
});

test('an item whose stage throws is named', async () => {
  const world = await createWorld();
  const report = await world.run(`${META}await pipeline(['a.ts', { n: 1, file: 'b.ts' }, [3]], () => { throw 'no' })`);
  expect(labelsOf(report)).toEqual(['a.ts (pipeline[0])', 'b.ts (pipeline[1])', '[3] (pipeline[2])']);
});

test('a stopped agent stays stopped although an earlier writer runs again, until it is forced', async () => {
  const world = await createWorld({ env, flags: { mode: 'acceptEdits' } });
  world.model.reply = ({ prompt }) => (prompt === 'write' ? { status: 400, message: 'no' } : NEVER);
  const runId = await world.start(`${META}return [await agent('write'), await agent('unwanted')]`);
  await world.until(({ runs }) => runs[0]?.counts.total === 2);
  const agentId = (await world.engine.call('run.open', { runId })).agents[1].id;
  await world.engine.call('agent.stop', { runId, agentId });
  await world.finish(runId);

  const write = { name: 'Write', input: { file_path: 'a.txt', content: 'a' } };
  world.model.reply = ({ prompt, turn }) => (prompt === 'write' && turn === 0 ? { tools: [write] } : { text: prompt });
  for (const [force, result] of [
    [[], null],
    [[], null],
    [[agentId], 'unwanted'],
  ]) {
    await world.engine.call('run.relaunch', { runId, retryFailed: true, force });
    expect((await world.finish(runId)).result).toEqual(['write', result]);
  }
});

test('the few agents that always get a 500 fail, and the run ends', async () => {
  const world = await createWorld({ env });
  const broken = { status: 500, headers: { 'retry-after': '0' } };
  world.model.reply = ({ prompt }) => (prompt.includes('broken') ? broken : { text: 'ok' });
  const items = 'Array.from({ length: 70 }, (_, n) => (n % 10 === 5 ? "broken " : "sound ") + n)';
  const report = await world.run(`${META}await pipeline(${items}, (item) => agent(item))`);
  expect(report).toMatchObject({ status: 'completed', agents: { done: 63, failed: 7 } });
});

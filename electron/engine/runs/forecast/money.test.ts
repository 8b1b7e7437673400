import { expect, test } from 'vitest';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld, type World } from '../../../../test/support/world.ts';

const FIND_THEN_CHECK = `export const meta = { name: 'audit', description: 'd', phases: ['Find', 'Check', 'Fix', 'Report'] }
  const schema = { type: 'object', properties: { findings: { type: 'array', items: { type: 'string' } } }, required: ['findings'] }
  const { findings } = await agent('find', { phase: 'Find', schema, model: 'haiku' })
  const votes = await pipeline(findings, (finding) => parallel([1, 2, 3].map((n) => () => agent('check ' + n + finding, { phase: 'Check' }))))
  return { checked: votes.flat().filter(Boolean).length, report: await agent('report', { phase: 'Report' }) }`;

/** 200 findings, whose 600 checks cost about five cents each on sonnet. */
function scriptFinder({ model }: World) {
  const findings = Array.from({ length: 200 }, (_, i) => ` finding ${i}`);
  model.reply = ({ prompt }) =>
    prompt === 'find'
      ? { tools: [{ name: 'StructuredOutput', input: { findings } }] }
      : { text: 'ok', usage: { output_tokens: 5000 } };
}

async function heldRun() {
  const world = await createWorld({ flags: { runCapUsd: 10, concurrency: 8 } });
  scriptFinder(world);
  const runId = await world.start(FIND_THEN_CHECK);
  return { world, runId, run: await world.engine.runs.settled(runId) };
}

test('the forecast says which counts are not known yet, and names each phase’s model', async () => {
  const world = await createWorld({ flags: { model: 'opus' } });
  const forecast = await world.engine.runs.forecast(world.plan(FIND_THEN_CHECK));
  expect(forecast.phases.map(({ title, count, models }) => [title, count, ...models])).toEqual([
    ['Find', '1', 'claude-haiku-5-5'],
    ['Check', '3 per finding', 'claude-opus-5-6'],
    ['Fix', 'not known yet'],
    ['Report', '1', 'claude-opus-5-6'],
  ]);
  expect(forecast).toMatchObject({
    exact: false,
    accounts: ['environment'],
    basis: expect.stringContaining('Assumed'),
  });
  expect(world.model.requests).toEqual([]);
});

test('the range comes from past agents once there are any', async () => {
  const world = await createWorld();
  const usage = { input_tokens: 1000, output_tokens: 1000, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
  world.model.reply = () => ({ text: 'ok', usage });
  await world.run(`${META}return agent('a')`);
  const forecast = await world.engine.runs.forecast(world.plan(`${META}return pipeline(['a', 'b'], (x) => agent(x))`));
  expect(forecast).toMatchObject({
    exact: true,
    tokens: { low: 2106, high: 7600 },
    basis: 'From 1 past agent in this project.',
  });
  expect(forecast.usd?.high).toBeCloseTo(0.024 * 1.9);
});

test.each([
  ["await agent('a')\nnull.x", /Rehearsal stopped at line 3/],
  ["await agent('a')\nfor (;;) {}", /time limit/],
  ["await agent('a', { efort: 'low' })", /efort/],
  ["await agent('a', { effort: 'plenty' })", /plenty/],
])('a rehearsal of %j warns, before any spend, and blocks nothing', async (body, warning) => {
  const world = await createWorld();
  const forecast = await world.engine.runs.forecast(world.plan(META + body));
  expect(forecast.warnings.join()).toMatch(warning);
  expect(forecast.agents).toBe(1);
});

test('a rehearsal needs no account, is marked, and is never resumed', async () => {
  const world = await createWorld({ env: { ANTHROPIC_API_KEY: undefined, ANTHROPIC_BASE_URL: undefined } });
  const [unpaid, paid] = await Promise.all(
    [world, await createWorld()].map((each) => each.engine.runs.forecast(each.plan(FIND_THEN_CHECK))),
  );
  expect(unpaid).toMatchObject({ accounts: [], usd: paid.usd, basis: expect.stringContaining('no account yet') });
  const { runId } = await world.engine.runs.start(world.plan(FIND_THEN_CHECK), { rehearsal: true });
  expect(await world.finish(runId)).toMatchObject({ rehearsal: true, result: { checked: 9 }, usage: { costUsd: 0 } });
  await expect(world.engine.call('run.resume', { runId })).rejects.toThrow('rehearsal');
});

test('a fan-out that would pass the cap is held early, with its count, model and price', async () => {
  const { run } = await heldRun();
  expect(run).toMatchObject({ status: 'paused', large: true, pause: { kind: 'projectedCap', phase: 'Check' } });
  expect(run.pause?.message).toMatch(/59\d agents left, at about \$0\.05 each on claude-sonnet-5-6.*cap of \$10\.00/);
  expect(run.usage.costUsd).toBeLessThan(1);
});

test('a held run finishes on a cheaper model', async () => {
  const { world, runId } = await heldRun();
  await world.engine.call('run.resume', { runId, model: { model: 'haiku' } });
  expect(await world.finish(runId)).toMatchObject({ status: 'completed', result: { checked: 600 } });
  expect(world.model.requests).toHaveLength(602);
});

test('agents that began on the dearer model do not hold the run again', async () => {
  const world = await createWorld({
    flags: { runCapUsd: 1, concurrency: 3 },
    env: { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' },
  });
  world.model.reply = () => new Promise(() => {});
  const runId = await world.start(`${META}await pipeline([...Array(30).keys()], (i) => agent('item ' + i))`);
  await expect.poll(() => world.model.requests.length, { timeout: 30_000 }).toBe(3);
  await world.engine.call('run.stop', { runId });
  world.model.reply = ({ prompt }) => ({
    text: 'ok',
    usage: { output_tokens: /item [012]$/.test(prompt) ? 20_000 : 10 },
  });
  await world.engine.call('run.resume', { runId, model: { model: 'haiku' } });
  expect((await world.finish(runId)).status).toBe('completed');
});

test('a held run that skips the rest of the phase still reports, marked as partial', async () => {
  const { world, runId, run } = await heldRun();
  await world.engine.call('run.resume', { runId, skipPhase: 'Check' });
  const result = { checked: run.counts.done - 1, report: 'ok' };
  expect(await world.finish(runId)).toMatchObject({ status: 'completed', partial: true, result });
});

test('a held run that goes on unchanged pauses at the cap, which only the user lifts', async () => {
  const { world, runId } = await heldRun();
  await world.engine.call('run.resume', { runId });
  const capped = await world.engine.runs.settled(runId);
  expect(capped).toMatchObject({ status: 'paused', pause: { kind: 'runCap' }, counts: { failed: 0 } });
  expect(capped.usage.costUsd).toBeGreaterThan(9.5);
  expect(capped.usage.costUsd).toBeLessThan(10.5);
  await world.engine.call('run.resume', { runId, capUsd: 40 });
  expect(await world.finish(runId)).toMatchObject({ status: 'completed', result: { checked: 600 } });
  expect(world.model.requests).toHaveLength(602);
});

test('a model is chosen by the phase, the call, the agent file, the variable, then the conversation', async () => {
  const files = { '.claude/agents/typed.md': '---\nname: typed\ndescription: d\nmodel: opus\n---\nBe brief.' };
  const world = await createWorld({ files, env: { CLAUDE_CODE_SUBAGENT_MODEL: 'claude-haiku-4-5' } });
  world.model.reply = ({ body }) => ({ text: body.model });
  const plan = world.plan(`${META}return parallel([
    { phase: 'Chosen', model: 'haiku' }, { model: 'haiku', agentType: 'typed' }, { agentType: 'typed' }, {}, { model: 'inherit' },
  ].map((options) => () => agent('which', options)))`);
  const { runId } = await world.engine.runs.start({ ...plan, phaseModels: { Chosen: { model: 'fable' } } });
  const models = ['fable-5-2', 'haiku-5-5', 'opus-5-6', 'haiku-4-5', 'sonnet-5-6'].map((name) => `claude-${name}`);
  expect((await world.finish(runId)).result).toEqual(models);
});

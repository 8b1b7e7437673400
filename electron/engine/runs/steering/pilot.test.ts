import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { META } from '../../../../test/support/play-script.ts';
import { createSkippingClock } from '../../../../test/support/skipping-clock.ts';
import { createWorld } from '../../../../test/support/world.ts';

const env = { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' };
const PATIENT = { timeout: 30_000, interval: 5 };

/**
 * Starts a pilot of two, of a script that plans, fans out over five items and sums up. In it, `slow(x)` is a step that
 * outlasts any agent: such steps end one at a time, the highest first, and only while no agent is at work.
 */
async function startPilot(fanOut, options = {}) {
  const world = await createWorld({ env, flags: { allow: ['WebFetch(domain:127.0.0.1)'] }, ...options });
  world.model.reply = ({ prompt }) => ({ text: /^\w+ \d/.exec(prompt)?.[0] ?? 'ok' });
  const held = [];
  const server = createServer(({ url }, reply) => held.push({ url, reply }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const script = `${META}
    const slow = async (x) => (await fanout.fetch('http://127.0.0.1:${server.address().port}/' + x), x)
    const sleep = (ms) => new Promise((done) => setTimeout(() => done('late'), ms))
    await agent('plan'); const items = [1, 2, 3, 4, 5]
    const answers = await ${fanOut}
    await agent('sum'); return answers`;
  const { runId } = await world.engine.call('run.start', { workflow: { script }, pilot: 2 });
  const releasing = setInterval(() => {
    if (world.engine.runs.report(runId).agents.running > 0) return;
    const next = held.sort((a, b) => a.url.localeCompare(b.url)).pop();
    next?.reply.writeHead(200, { 'content-type': 'text/plain' }).end();
  }, 30);
  onTestFinished(() => (clearInterval(releasing), void server.close()));
  const asked = () =>
    world.model.requests
      .flatMap(({ prompt }): string[] => /^(first \d|second \d|sum)/.exec(prompt)?.slice(1) ?? [])
      .sort();
  const resume = (more = {}) => world.engine.call('run.resume', { runId, ...more }).then(() => world.finish(runId));
  return { world, runId, asked, resume };
}

const second = "(_, x) => agent('second ' + x)";
const bothStages = (...items) => ['first', 'second'].flatMap((stage) => items.map((x) => `${stage} ${x}`));

test.each([
  ['a pipeline', `pipeline(items, (x) => agent('first ' + x), ${second})`],
  ['parallel', "parallel(items.map((x) => async () => (await agent('first ' + x), agent('second ' + x))))"],
  ['a stage that awaits a step', `pipeline(items, async (x) => agent('first ' + await slow(x)), ${second})`],
  ['a step and its callback', `pipeline(items, (x) => slow(x).then(() => agent('first ' + x)), ${second})`],
  [
    'a stage that catches a step’s error',
    `pipeline(items, async (x) => { try { await fanout.read('none' + await slow(x)) } catch { return agent('first ' + x) } }, ${second})`,
  ],
  [
    'stages that share one step',
    `((memo) => pipeline(items, async (x) => (await (memo ??= slow(0)), await x, agent('first ' + x)), ${second}))()`,
  ],
  [
    'a stage that awaits a plain value',
    `pipeline(items, async (x) => agent('first ' + await slow(await x)), ${second})`,
  ],
  [
    'a stage that sleeps',
    "pipeline(items, (x) => agent('first ' + x), async (_, x) => (await sleep(20), agent('second ' + x)))",
  ],
  [
    'stages that sleep twice in a row',
    "pipeline(items, async (x) => (await agent('first ' + x), sleep(20)), async (_, x) => (await sleep(20), agent('second ' + x)))",
  ],
  [
    'a pipeline whose last items wake first',
    `pipeline(items, async (x) => (await sleep(100 - 20 * x), agent('first ' + x)), ${second})`,
  ],
  ['a pipeline after one of steps', `pipeline(await pipeline(items, slow), (x) => agent('first ' + x), ${second})`],
  [
    'Promise.all',
    "Promise.all(items.map(async (x) => (await agent('first ' + x), await sleep(20), agent('second ' + x))))",
  ],
  [
    'a Promise.all inside a small fan-out',
    "parallel([() => 0, () => Promise.all(items.map(async (x) => (await agent('first ' + x), agent('second ' + x))))])",
  ],
])('a pilot takes the first two items of %s through all their stages, and prices the rest', async (_, fanOut) => {
  const { world, runId, asked, resume } = await startPilot(fanOut);
  const paused = await world.finish(runId);
  expect(paused).toMatchObject({ status: 'paused', pause: { kind: 'pilot' } });
  expect(asked()).toEqual(bothStages(1, 2));
  expect(paused.pause?.message).toContain('The rest is 7 agents');
  expect(paused.pause?.restUsd).toBeGreaterThan(0);
  expect(paused.pilot).toHaveLength(5);
  expect((await resume()).status).toBe('completed');
  expect(asked()).toEqual([...bothStages(1, 2, 3, 4, 5), 'sum']);
});

test('a Promise.all whose steps outlast its agents runs the two items that are ready first', async () => {
  const { world, runId, asked } = await startPilot(
    "Promise.all(items.map(async (x) => (await agent('first ' + await slow(x)), await slow(x), agent('second ' + x))))",
  );
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  const items = asked().flatMap((prompt) => /first (\d)/.exec(prompt)?.[1] ?? []);
  expect(items).toHaveLength(2);
  expect(asked()).toEqual(bothStages(...items).toSorted());
});

test.each([
  ['a pipeline', 'pipeline(items, vote)'],
  ['a Promise.all', 'Promise.all(items.map(vote))'],
])('two votes on an item of %s are one item', async (_, fanOut) => {
  const vote = "(x) => parallel(['first ', 'second '].map((who) => () => agent(who + x)))";
  const { world, runId, asked } = await startPilot(`((vote) => ${fanOut})(${vote})`);
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toEqual(bothStages(1, 2));
});

test('items that need no agent give their places to later ones, and a corrected pilot has the same items', async () => {
  const { world, runId, asked, resume } = await startPilot(
    `pipeline(items, async (x) => (await slow(x)) < 3 ? null : agent('first ' + x), ${second})`,
  );
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toEqual(bothStages(3, 4));
  await world.engine.call('run.note', { runId, text: 'Be brief', finished: true, pilot: 2 });
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toEqual([...bothStages(3, 4), ...bothStages(3, 4)].toSorted());
  expect((await resume()).result).toEqual([null, null, 'second 3', 'second 4', 'second 5']);
});

test('a fan-out in which few items call an agent is passed over for the next', async () => {
  const { world, runId, asked } = await startPilot(
    `pipeline(items, (x) => x % 4 === 1 && agent('first ' + x)).then(() => pipeline(items, ${second}))`,
  );
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toEqual(['first 1', 'first 5', 'second 1', 'second 2']);
});

test('a pilot of a run whose first fan-out is over tries the next', async () => {
  const { world, runId, asked, resume } = await startPilot(
    `Promise.all(items.map((x) => agent('first ' + x))).then(() => fanout.ask('On?')).then(() => pipeline(items, ${second}))`,
  );
  await world.finish(runId);
  expect((await resume()).pause?.kind).toBe('question');
  await world.engine.call('run.answer', { runId, answer: 'Yes', resume: false });
  expect((await resume({ pilot: 2 })).pause?.kind).toBe('pilot');
  expect(asked().slice(5)).toEqual(['second 1', 'second 2']);
});

test.each([1, 3])('a script that queues its own agents, %i at a time, still runs only two', async (atOnce) => {
  const { world, runId, asked } = await startPilot(`((queue, busy) => {
    const next = () => busy < ${atOnce} && queue.length > 0 && (busy++, queue.shift()())
    const limit = (work) => new Promise((done) => {
      queue.push(() => work().then(done).finally(() => (busy--, next())))
      next()
    })
    return pipeline(items, (x) => limit(() => agent('first ' + x)))
  })([], 0)`);
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toEqual(['first 1', 'first 2']);
});

test.each([
  ['one agent after another', "(async () => { for (const x of items) await agent('first ' + await slow(x)) })()"],
  [
    'an agent beside a step',
    "(async () => { for (const x of items) await Promise.all([agent('first ' + x), slow(x)]) })()",
  ],
])('a loop of %s is no fan-out, and runs to its end', async (_, loop) => {
  const { world, runId } = await startPilot(loop);
  expect((await world.finish(runId)).status).toBe('completed');
});

test.each([
  ['a pipeline', 'pipeline(items, work)', 'late'],
  ['a Promise.all', 'Promise.all(items.map(work))', 'first 1'],
])('the items of %s that wait for the pilot do not time out', async (_, fanOut, ofSlowItem) => {
  const clock = createSkippingClock();
  const work =
    "async (x) => { const first = await Promise.race([agent('first ' + x), sleep(90_000)]); await agent('second ' + x); return first }";
  const { world, runId, asked, resume } = await startPilot(`((work) => ${fanOut})(${work})`, { clock });
  const { reply } = world.model;
  const gate = Promise.withResolvers();
  world.model.reply = async (request) => (request.prompt.startsWith('first 1') && (await gate.promise), reply(request));
  await vi.waitUntil(() => asked().includes('second 2'), PATIENT);
  clock.skip(100_000);
  gate.resolve();
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect((await resume()).result).toEqual([ofSlowItem, 'first 2', 'first 3', 'first 4', 'first 5']);
});

test.each(['pipeline(items, work)', 'Promise.all(items.map(work))'])(
  'in %s, a timeout that was set before its item had to wait does not fire',
  async (fanOut) => {
    const clock = createSkippingClock();
    const work = `async (x) => {
      const first = await Promise.race([fanout.files('*').then(() => agent('first ' + x)), sleep(90_000)])
      await agent('second ' + x); return first }`;
    const { world, runId, resume } = await startPilot(`((work) => ${fanOut})(${work})`, { clock });
    const { reply } = world.model;
    const gate = Promise.withResolvers();
    world.model.reply = async (request) => (
      request.prompt.startsWith('second') && (await gate.promise),
      reply(request)
    );
    await world.until(({ runs }) => runs[0].counts.total === 8);
    clock.skip(100_000);
    gate.resolve();
    expect((await world.finish(runId)).pause?.message).toContain('The rest is 7 agents');
    expect((await resume()).result).toEqual([1, 2, 3, 4, 5].map((x) => `first ${x}`));
  },
);

test('waiting items run no command, and a fan-out of commands alone is passed over', async () => {
  const { world, runId, asked, resume } = await startPilot(
    `pipeline(items, (x) => fanout.shell('touch before' + x))
      .then(() => pipeline(items, (x) => fanout.shell('touch made' + x), ${second}))`,
    { flags: { allow: ['Bash'], sandbox: false } },
  );
  const files = (pattern) => fs.globSync(pattern, { cwd: world.project }).sort();
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect([files('before*').length, files('made*'), asked()]).toEqual([5, ['made1', 'made2'], ['second 1', 'second 2']]);
  expect((await resume()).status).toBe('completed');
  expect(files('made*')).toHaveLength(5);
});

test('a pilot that was stopped at its pause runs the rest when it is resumed', async () => {
  const { world, runId, asked, resume } = await startPilot(`pipeline(items, (x) => agent('first ' + x), ${second})`);
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  await world.engine.call('run.stop', { runId });
  expect((await resume()).status).toBe('completed');
  expect(asked()).toEqual([...bothStages(1, 2, 3, 4, 5), 'sum']);
});

test('workers that share a queue stop after ten agents each', async () => {
  const { world, runId, asked, resume } = await startPilot(
    `((queue) => parallel(items.map(() => async () => { while (queue.length > 0) await agent('first ' + queue.pop()) })))([...Array(40).keys()])`,
  );
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toHaveLength(20);
  expect((await resume()).status).toBe('completed');
  expect(asked()).toHaveLength(41);
});

test('the items of a Promise.all are whole even if each begins with more votes than the pilot has items', async () => {
  const { world, runId, asked } = await startPilot(
    "Promise.all(items.map(async (x) => (await parallel([1, 2, 3].map(() => () => agent('first ' + x))), agent('second ' + x))))",
  );
  expect((await world.finish(runId)).pause?.kind).toBe('pilot');
  expect(asked()).toEqual([...Array(3).fill('first 1'), ...Array(3).fill('first 2'), 'second 1', 'second 2']);
});

test.each([
  [
    'two models in one phase',
    "(x) => agent('short ' + x, { model: 'haiku' }), (_, x) => agent('long ' + x, { model: 'opus' })",
  ],
  ['a long brief that all share', "(x) => agent('Follow the style guide closely. '.repeat(1500) + x)"],
])('the price of the rest is within a fifth of the bill, for %s', async (_, stages) => {
  const world = await createWorld();
  world.model.reply = ({ prompt }) => ({
    text: 'ok',
    usage: { output_tokens: prompt.startsWith('long') ? 3000 : 200 },
  });
  const script = `${META}await pipeline([...Array(100).keys()], ${stages})`;
  const { runId } = await world.engine.call('run.start', { workflow: { script }, pilot: 3 });
  const paused = await world.finish(runId);
  await world.engine.call('run.resume', { runId });
  const restUsd = (await world.finish(runId)).usage.costUsd - paused.usage.costUsd;
  expect(Math.abs(paused.pause.restUsd / restUsd - 1)).toBeLessThan(0.2);
});

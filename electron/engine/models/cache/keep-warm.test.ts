import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { billOf } from '../../../../test/support/fake-model/prices.ts';
import { said, testModels } from '../../../../test/support/layers/models.ts';
import { createSkippingClock } from '../../../../test/support/skipping-clock.ts';
import { createWorld } from '../../../../test/support/world.ts';
import { RateLimiter } from '../limits/rate-limiter.ts';

const MINUTE_MS = 60_000;
const TOUCH_MS = 4.5 * MINUTE_MS;
const until = (check) => vi.waitFor(() => expect(check()).toBeTruthy(), { interval: 2, timeout: 20_000 });

/** One request has been served, and its agent waits. */
async function waiting(options = {}) {
  const clock = createSkippingClock();
  const fixture = await testModels({ clock, ...options });
  const request = { ...fixture.resolve(), system: [], tools: [], messages: [said('word '.repeat(8000))] };
  await fixture.send(request);
  const [onNotice, onUsage] = [vi.fn(), vi.fn()];
  const payer = { ...fixture.payer(), onNotice, onUsage };
  const next = { ...request, messages: [...request.messages, { role: 'assistant', content: [] }] };
  const stop = fixture.models.keepWarm(next, fixture.context({ payer }));
  async function touchAfter(ms: number) {
    const charges = onUsage.mock.calls.length;
    clock.skip(ms);
    await until(() => onUsage.mock.calls.length > charges);
  }
  /** Waits where no touch is due. One that did start would be under way by the time that `stop` waits for it. */
  async function endAfter(ms: number) {
    clock.skip(ms);
    await fixture.send({ messages: [said('another agent')] }).catch(() => nextTurn());
    await stop();
  }
  return { ...fixture, clock, request, stop, touchAfter, endAfter, onNotice };
}

test.each([
  ['anthropic', TOUCH_MS],
  ['bedrock', TOUCH_MS],
  ['vertex', TOUCH_MS],
  ['openai', 29.5 * MINUTE_MS],
])('on %s, an entry outlives its time, and the touches are charged', async (provider, ms) => {
  const { touchAfter, stop, send, request, fake, models, clock } = await waiting({ provider });
  await touchAfter(ms);
  await touchAfter(ms);
  await stop();
  clock.skip(ms);
  expect((await send(request)).usage.cacheWriteTokens).toBe(0);
  expect(fake.warmUps).toHaveLength(2);
  expect(models.ledger.ofRun('run').costUsd).toBeCloseTo(billOf(fake), 9);
});

test('touches end before they have cost as much as a rewrite', async () => {
  const { touchAfter, endAfter, fake } = await waiting({
    settings: { prices: { 'claude-sonnet-5-6': { input: 4, output: 1, cacheRead: 1.1 } } },
  });
  for (const _ of [1, 2, 3]) await touchAfter(TOUCH_MS);
  await endAfter(TOUCH_MS);
  expect(fake.warmUps).toHaveLength(3);
});

test('an entry that expired while the machine slept is left alone', async () => {
  const { endAfter, fake, send, request } = await waiting();
  await endAfter(6 * MINUTE_MS);
  expect(fake.warmUps).toEqual([]);
  expect((await send(request)).usage.cacheReadTokens).toBe(0);
});

test('no touch is sent unless the cap has room for a miss', async () => {
  const { endAfter, fake, settings, models } = await waiting();
  settings.runCapUsd = models.ledger.ofRun('run').costUsd * 1.8;
  await endAfter(TOUCH_MS);
  expect(fake.warmUps).toEqual([]);
});

test('a gateway that refuses touches is named once', async () => {
  const { clock, fake, onNotice, stop } = await waiting();
  fake.refuse = () => 'max_tokens must be at least 1';
  clock.skip(TOUCH_MS);
  await until(() => onNotice.mock.calls.length > 0);
  await stop();
  expect(onNotice.mock.calls).toEqual([[expect.stringContaining('keep its cache warm')]]);
});

test('an agent that waits eight minutes for an approval still reads its transcript from the cache', async () => {
  const clock = createSkippingClock();
  const world = await createWorld({ clock });
  const write = { name: 'Write', input: { file_path: 'a.txt', content: 'a' } };
  world.model.reply = ({ turn }) => (turn === 0 ? { thinking: 'hm', tools: [write] } : { text: 'Done.' });
  const runId = await world.start("export const meta = { name: 'one', description: 'One' }\nreturn agent('Go')");
  const { approvals } = await world.until((snapshot) => snapshot.approvals.length > 0);
  clock.skip(TOUCH_MS);
  await until(() => world.model.warmUps.length > 0);
  clock.skip(3.5 * MINUTE_MS);
  const [{ id: groupId, requests }] = approvals;
  await world.engine.call('approval.answer', { groupId, requestIds: requests.map(({ id }) => id), answer: 'once' });
  const { usage } = await world.finish(runId);
  const [first, second] = world.model.requests.map((request) => request.usage);
  expect(second.cache_read_input_tokens).toBe(first.cache_creation_input_tokens);
  expect(usage.costUsd).toBeCloseTo(billOf(world.model), 9);
});

test("an agent's cache is kept warm while its check waits", async () => {
  const clock = createSkippingClock();
  const world = await createWorld({ clock });
  await world.start(
    "export const meta = { name: 'one', description: 'One' }\nreturn agent('Go', { check: 'npm test' })",
  );
  await world.until((snapshot) => snapshot.approvals.length > 0);
  clock.skip(TOUCH_MS);
  await until(() => world.model.warmUps.length > 0);
  expect(world.model.warmUps[0].usage.cache_read_input_tokens).toBeGreaterThan(0);
});

const limitOf = (name, perMinute, remaining) => ({
  [`anthropic-ratelimit-${name}-limit`]: String(perMinute),
  [`anthropic-ratelimit-${name}-remaining`]: String(remaining),
});

test("an agent that queues for eight minutes under the account's token limit still reads its transcript", async () => {
  const clock = createSkippingClock();
  const world = await createWorld({ clock, files: { 'a.txt': 'word '.repeat(380) } });
  const read = { tools: [{ name: 'Read', input: { file_path: 'a.txt' } }] };
  const turns = [{ ...read, headers: limitOf('input-tokens', 90, 90) }, read, { text: 'Done.' }];
  world.model.reply = ({ turn }) => turns[turn];
  const runId = await world.start("export const meta = { name: 'one', description: 'One' }\nreturn agent('Go')");
  const stateOf = () => world.engine.runs.agentsOf(world.engine.runs.row(runId))[0]?.state;
  await until(() => stateOf()?.status === 'waiting');
  clock.skip(TOUCH_MS);
  await until(() => world.model.warmUps.length > 0);
  expect(world.model.requests).toHaveLength(2);
  clock.skip(4 * MINUTE_MS);
  const { usage } = await world.finish(runId);
  const [, second, third] = world.model.requests.map((request) => request.usage);
  expect(third.cache_read_input_tokens).toBe(second.cache_read_input_tokens + second.cache_creation_input_tokens);
  expect(usage.costUsd).toBeCloseTo(billOf(world.model), 9);
});

test('a touch does not pass a queue that is short of requests', async () => {
  const clock = createSkippingClock();
  const limiter = new RateLimiter(clock);
  const [context, demand] = [
    { payer: { run: {} }, signal: new AbortController().signal },
    { inputTokens: 0, outputTokens: 0 },
  ];
  (await limiter.acquire(demand, context)).readLimits(new Headers(limitOf('requests', 1, 0)));
  const order = [];
  const queued = [demand, { ...demand, isTouch: true }].map(async (each) => {
    await limiter.acquire(each, context);
    order.push(each.isTouch ? 'touch' : 'turn');
  });
  for (const admitted of queued) {
    clock.skip(MINUTE_MS);
    await admitted;
  }
  expect(order).toEqual(['turn', 'touch']);
});

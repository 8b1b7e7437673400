import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { said, testModels } from '../../../../test/support/layers/models.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createSkippingClock } from '../../../../test/support/skipping-clock.ts';
import { createWorld } from '../../../../test/support/world.ts';
import { NO_USAGE } from '../../../../shared/usage.ts';

test.each(['anthropic', 'openai', 'openai-compatible'] as const)(
  'on %s, a reply that its share cut off is asked for again with more room',
  async (provider) => {
    const { send, fake, models } = await testModels({ provider, settings: { concurrency: 256, runCapUsd: 2 } });
    fake.reply = () => ({ text: 'the whole answer', usage: { output_tokens: 10_000 } });
    expect(await send()).toMatchObject({ stop: 'end', content: [{ text: 'the whole answer' }] });
    expect(fake.requests.map(({ usage }) => usage?.output_tokens)).toEqual([expect.any(Number), 10_000]);
    expect(models.ledger.ofRun('run').outputTokens).toBe(10_000 + (fake.requests[0]?.usage?.output_tokens ?? 0));
  },
);

test('256 short agents are all in flight at once under the default caps', async () => {
  const { send, fake } = await testModels({ settings: { concurrency: 256 } });
  const allArrived = Promise.withResolvers<void>();
  fake.reply = () => {
    if (fake.requests.length === 256) allArrived.resolve();
    return allArrived.promise.then(() => ({ text: 'ok' }));
  };
  expect(await Promise.all(Array.from({ length: 256 }, () => send()))).toHaveLength(256);
});

test('a model that allows only a shorter reply is asked for one', async () => {
  const { send, fake } = await testModels();
  fake.reply = ({ body }) =>
    body.max_tokens > 8192 ? { status: 400, message: 'max_tokens: too large' } : { text: 'ok' };
  expect((await send()).stop).toBe('end');
});

test('the stand-in for an unknown price shrinks with the cap', async () => {
  const { send, fake, models } = await testModels({ provider: 'openai-compatible', settings: { runCapUsd: 1 } });
  fake.reply = () => ({ text: 'ok', usage: { output_tokens: 30_000 } });
  await Promise.allSettled(Array.from({ length: 16 }, () => send()));
  expect(models.ledger.ofRun('run').unpricedTokens).toBeLessThanOrEqual(200_000);
  await expect(send()).rejects.toThrow('200k tokens');
});

test('what a provider has reported is in the store while its reply still streams', async () => {
  const { send, fake, reopen } = await testModels();
  fake.reply = () => ({ pingsOnly: true, usage: { input_tokens: 5000 } });
  const stop = new AbortController();
  const reply = send({}, { signal: stop.signal });
  const { ledger } = reopen();
  await expect.poll(() => ledger.ofRun('run').inputTokens, { timeout: 20_000 }).toBe(5000);
  stop.abort('stopped');
  await expect(reply).rejects.toBe('stopped');
  expect(ledger.ofRun('run').inputTokens).toBe(5000);
});

test('the reservation of a process that has died holds nothing back', async () => {
  const { send, db } = await testModels();
  db.exec("INSERT INTO reservations VALUES ('gone', 100, 16)");
  expect((await send()).stop).toBe('end');
});

test('on a full disk no request starts, and those in flight finish and are charged', async () => {
  const { send, fake, models } = await testModels();
  fake.reply = () => {
    const full = vi.spyOn(fs, 'statfsSync').mockReturnValue({ blocks: 1000, bsize: 4096, bavail: 0 });
    onTestFinished(() => full.mockRestore());
    return { text: 'ok', usage: { output_tokens: 100 } };
  };
  expect((await send()).stop).toBe('end');
  await expect(send()).rejects.toMatchObject({ fault: { pause: { kind: 'storage' } } });
  expect(models.ledger.ofRun('run').outputTokens).toBe(100);
});

test('an outside agent takes no step that the cap has no room for', async () => {
  const { models, context } = await testModels({ settings: { runCapUsd: 1 } });
  const spending = await models.openSpending(context());
  spending.charge({ ...NO_USAGE, costUsd: 0.3 });
  spending.beforeStep();
  spending.charge({ ...NO_USAGE, costUsd: 0.3 });
  expect(spending.beforeStep).toThrow("this run's cap of $1.00");
});

test('an outside agent takes no step that would pass the cap if its cache were gone', async () => {
  const { models, context } = await testModels({ settings: { runCapUsd: 1 } });
  const spending = await models.openSpending(context());
  for (const inputTokens of [10_000, 100_000, 190_000]) {
    spending.beforeStep();
    spending.charge({ ...NO_USAGE, inputTokens, costUsd: 0.05 });
  }
  expect(spending.beforeStep).toThrow("this run's cap of $1.00");
});

test('the cap holds when the provider drops every agent’s cache entry at once', async () => {
  const { send, fake, models } = await testModels({ settings: { concurrency: 16, runCapUsd: 1 } });
  const openings = Array.from({ length: 16 }, (_, index) => said(`${index} ${'some text '.repeat(6000)}`));
  fake.reply = () => ({ text: 'ok' });
  for (const opening of openings) await send({ messages: [opening] });
  expect(models.ledger.ofRun('run').costUsd).toBeGreaterThan(0.55);
  fake.reply = () => ({ text: 'ok', cold: true });
  const answer = { ...said('ok'), role: 'assistant' as const };
  await Promise.allSettled(openings.map((opening) => send({ messages: [opening, answer, said('go on')] })));
  expect(models.ledger.ofRun('run').costUsd).toSatisfy((usd) => usd > 0.9 && usd <= 1);
});

test('near the cap, agents don’t wait for ever on a provider that is slow to answer warm requests', async () => {
  const clock = createSkippingClock();
  const { send, fake, waits } = await testModels({ clock, settings: { concurrency: 4, runCapUsd: 1 } });
  const openings = [1, 2, 3, 4].map((index) => said(`${index} ${'some text '.repeat(24_000)}`));
  fake.reply = () => ({ text: 'ok' });
  for (const opening of openings) await send({ messages: [opening] });
  const allArrived = Promise.withResolvers<void>();
  fake.reply = () => (
    fake.requests.length === 8 && allArrived.resolve(),
    allArrived.promise.then(() => ({ text: 'ok' }))
  );
  const answer = { ...said('ok'), role: 'assistant' as const };
  const replies = Promise.all(openings.map((opening) => send({ messages: [opening, answer, said('go on')] })));
  await expect.poll(() => waits.map(({ kind }) => kind)).toContain('cap');
  await expect.poll(() => (clock.skip(5000), fake.requests.length), { timeout: 10_000 }).toBe(8);
  expect(await replies).toHaveLength(4);
});

test('a search that is refused for its account pauses the run, and is made on resuming', async () => {
  const world = await createWorld({ flags: { mode: 'bypassPermissions' } });
  let search = { status: 401 };
  world.model.reply = ({ hasTool, turn, latest }) => {
    if (hasTool('web_search')) return search;
    return turn === 0 ? { tools: [{ name: 'WebSearch', input: { query: 'news' } }] } : { text: latest };
  };
  const { runId, pause } = await world.run(`${META}return agent('look it up')`);
  expect(pause?.message).toMatch(/^Account "environment": The key was refused \(401\)/);
  search = { text: 'found it' };
  await world.engine.call('run.resume', { runId });
  expect((await world.finish(runId)).result).toBe('found it');
});

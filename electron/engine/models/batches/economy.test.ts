import fs from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { answersTo, fanOut, hastyClock, repeatsIn } from '../../../../test/support/economy.ts';
import { billOf } from '../../../../test/support/fake-model/prices.ts';
import { startFakeProvider } from '../../../../test/support/fake-model/providers.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';
import { CRASH_POINTS, onCrashPoint } from '../../system/crash-points.ts';

const READ = { tools: [{ name: 'Read', input: { file_path: 'a.txt' } }] };

async function economyWorld(provider, flags = {}) {
  const clock = hastyClock(100);
  const world = await createWorld({ clock, files: { 'a.txt': 'text' }, flags: { economy: true, ...flags } });
  const { fake, account } = await startFakeProvider(provider);
  onTestFinished(fake.close);
  await world.engine.models.accounts.save({ account, key: fake.key });
  world.engine.models.accounts.choose(account.name);
  fake.reply = ({ prompt }) => ({ text: `did ${prompt}` });
  const resume = async (runId) => world.engine.runs.resume({ runId }).then(() => world.finish(runId));
  async function startHeld(agents) {
    fake.batches.isHeld = true;
    const runId = await world.start(fanOut(agents));
    await world.until(({ runs }) => runs[0]?.inBatch?.agents === agents);
    await fake.batches.until(() => fake.batches.requests.length === agents);
    return runId;
  }
  return { world, fake, account, clock, batches: fake.batches, resume, startHeld };
}

describe.each(['anthropic', 'openai'])('on %s', (provider) => {
  test('agents beyond the concurrency wait in batches together, and the ledger equals the bill', async () => {
    const { world, fake, batches, startHeld } = await economyWorld(provider, { concurrency: 2 });
    const runId = await startHeld(6);
    batches.isHeld = false;
    const report = await world.finish(runId);
    expect(report.result).toEqual(answersTo(6));
    expect(fake.requests).toEqual([]);
    expect(report.usage.costUsd).toBeCloseTo(batches.usd, 9);
  });

  test.each(CRASH_POINTS.filter((point) => point.startsWith('batch.')))(
    'a crash at %s sends nothing twice, and charges once',
    async (crashAt) => {
      const { world, fake, batches, resume } = await economyWorld(provider);
      const crashed = Promise.withResolvers();
      const stop = onCrashPoint((point) => {
        if (point !== crashAt) return;
        stop();
        world.crash();
        // The engine lives on until it is closed, but a dead one would reach the provider no more.
        batches.refusal = { status: 400 };
        batches.onStep = () => batches.all.forEach((batch) => (batch.isDeleted = false));
        crashed.resolve();
      });
      const runId = await world.start(fanOut(1));
      await crashed.promise;
      await world.restart();
      batches.refusal = undefined;
      const report = await resume(runId);
      expect(report.result).toEqual(answersTo(1));
      expect([batches.requests.length, fake.requests.length]).toEqual([1, 0]);
      expect(report.usage.costUsd).toBeCloseTo(batches.usd, 9);
    },
  );

  test('a batch that arrives but whose answer is lost is found, among others of its size', async () => {
    const { world, batches } = await economyWorld(provider);
    await world.run(fanOut(1, `'other'`));
    for (const batch of batches.all) batch.isDeleted = false;
    batches.onStep = (step) => {
      if (step === 'create') batches.all.reverse();
      return step === 'create' ? { status: 504 } : undefined;
    };
    expect((await world.run(fanOut(1))).result).toEqual(answersTo(1));
    expect(batches.all).toHaveLength(2);
  });

  test('expired, missing and errored requests go in another batch, and a refused one goes live', async () => {
    const { world, fake, batches } = await economyWorld(provider);
    const isFirst = (request) => batches.requests.find(({ prompt }) => prompt === request.prompt) === request;
    batches.fate = (request) =>
      isFirst(request) ? { 'item 0': 'expired', 'item 1': 'missing' }[request.prompt] : undefined;
    fake.reply = (request) => {
      const status = isFirst(request) && { 'item 2': 500, 'item 3': 400 }[request.prompt];
      return status ? { status } : { text: `did ${request.prompt}` };
    };
    expect((await world.run(fanOut(5))).result).toEqual(answersTo(5));
    expect(repeatsIn(batches.requests).sort()).toEqual(['item 0, turn 0', 'item 1, turn 0', 'item 2, turn 0']);
    expect(fake.requests.map(({ prompt }) => prompt)).toEqual(['item 3']);
  });

  test('Stop cancels the batch, even one that an earlier process sent, and Resume sends its requests anew', async () => {
    const { world, clock, batches, resume, startHeld } = await economyWorld(provider);
    const runId = await startHeld(2);
    await clock.unhurried(() => world.restart());
    expect(batches.all.some(({ isCancelled }) => isCancelled)).toBe(false);
    await world.engine.runs.stop(runId);
    await clock.unhurried(() => world.restart());
    expect(batches.all.every(({ isCancelled }) => isCancelled)).toBe(true);
    batches.isHeld = false;
    expect((await resume(runId)).result).toEqual(answersTo(2));
  });
});

test('agents that write files collect their later turns after a pause and a restart', async () => {
  const { world, fake, batches, resume } = await economyWorld('anthropic', { allow: ['Edit'] });
  const usage = { output_tokens: 1500 };
  fake.reply = ({ prompt, turn }) => {
    const write = { name: 'Write', input: { file_path: `${prompt}.txt`, content: prompt } };
    return turn === 0 ? { thinking: 'Hm.', tools: [write], usage } : { text: `did ${prompt}`, usage };
  };
  batches.onStep = () => void (batches.isHeld = batches.requests.some(({ turn }) => turn === 1));
  const runId = await world.start(fanOut(1));
  await batches.until(() => batches.requests.length === 2);
  world.engine.runs.pause(runId);
  expect((await world.finish(runId)).status).toBe('paused');
  await world.restart();
  Object.assign(batches, { isHeld: false, onStep() {} });
  expect((await resume(runId)).result).toEqual(answersTo(1));
  expect(fs.readFileSync(path.join(world.project, 'item 0.txt'), 'utf8')).toBe('item 0');
  expect([batches.requests.length, fake.requests.length]).toEqual([2, 0]);
});

test.each(['model', 'account', 'account, with the first removed'])(
  'a batch outlasts a change of %s',
  async (change) => {
    const { world, fake, account, batches, startHeld } = await economyWorld('anthropic');
    const runId = await startHeld(2);
    await world.restart();
    const { accounts } = world.engine.models;
    const [other, isRemoved] = [await startFakeProvider('openai'), change.includes('removed')];
    onTestFinished(other.fake.close);
    other.fake.reply = fake.reply;
    await accounts.save({ account: other.account, key: other.fake.key });
    if (isRemoved) accounts.remove(account.name);
    batches.isHeld = false;
    const model =
      change === 'model' ? { model: 'haiku', account: account.name } : { model: 'sonnet', account: other.account.name };
    await world.engine.runs.resume({ runId, model });
    expect((await world.finish(runId)).result).toEqual(answersTo(2));
    expect([batches.requests.length, other.fake.batches.requests.length]).toEqual([2, isRemoved ? 2 : 0]);
  },
);

test('one agent of a large phase goes ahead live, and the rest follow it only if it is long', async () => {
  const { world, fake, batches } = await economyWorld('anthropic');
  await world.run(fanOut(10));
  expect([fake.requests.length, batches.requests.length]).toEqual([1, 9]);
  fake.reply = ({ turn }) => (turn < 3 ? READ : { text: 'done' });
  await world.run(fanOut(10, `'long ' + i`));
  expect([fake.requests.length, batches.requests.length]).toEqual([41, 9]);
});

test('batches stay within the cap', async () => {
  const { world, fake, batches } = await economyWorld('anthropic', { runCapUsd: 0.1 });
  fake.reply = () => ({ text: 'long', usage: { output_tokens: 4000 } });
  const report = await world.run(fanOut(9));
  expect(report.pause.kind).toBe('runCap');
  expect(batches.usd).toBeGreaterThan(0.02);
  expect(batches.usd + billOf(fake)).toBeLessThanOrEqual(0.1);
});

test("an uncollected batch counts against the day's cap after a restart", async () => {
  const { world, batches, startHeld } = await economyWorld('anthropic');
  await startHeld(1);
  await world.engine.close();
  batches.isHeld = false;
  world.engine = world.open({ flags: { economy: true, dailyCapUsd: 0.2 } });
  expect((await world.run(fanOut(1, `'other'`))).pause?.kind).toBe('dailyCap');
  expect(batches.all).toHaveLength(1);
});

test('the cap that a paused run suggests leaves room for a batch that it can no longer collect', async () => {
  const { world, startHeld } = await economyWorld('anthropic');
  const runId = await startHeld(2);
  await world.restart();
  const [{ usd }] = world.engine.models.batches.holds();
  const { finish } = await world.engine.call('run.capChoices', { runId });
  expect(finish.roomUsd).toBeGreaterThan(usd + finish.usd);
});

test("a cancelled batch that can never be collected leaves later days' caps alone", async () => {
  const { world, batches, startHeld } = await economyWorld('anthropic');
  await startHeld(1);
  await world.engine.close();
  const store = new Database(path.join(world.home, 'fanout.db'));
  store
    .exec(`UPDATE batches SET cancelled = 1, created_at = created_at - 3 * 86400000,
    terms = json_set(terms, '$.model.account', 'removed')`)
    .close();
  batches.isHeld = false;
  world.engine = world.open({ flags: { economy: true, dailyCapUsd: 0.2 } });
  expect((await world.run(fanOut(1, `'other'`))).status).toBe('completed');
});

test('an agent that the script left in a batch takes its reply from there when it is retried', async () => {
  const { world, fake, batches } = await economyWorld('anthropic');
  batches.isHeld = true;
  // The cancellation comes too late to stop the request.
  batches.cancel = () => void (batches.isHeld = false);
  const runId = await world.start(`${META}const [a, b] = [agent('item 0'), agent('item 1')]; return (await b) && a`);
  await batches.until(() => batches.requests.length === 2);
  await world.engine.call('agent.stop', { runId, agentId: 2 });
  expect(await world.finish(runId)).toMatchObject({ status: 'completed', agents: { failed: 1 } });
  await world.engine.call('run.relaunch', { runId, retryFailed: true, force: [2] });
  expect((await world.finish(runId)).result).toBe('did item 0');
  expect([...batches.requests, ...fake.requests].filter(({ prompt }) => prompt === 'item 0')).toHaveLength(1);
});

test('a request that no batch answers fails its agent', async () => {
  const { world, batches } = await economyWorld('anthropic');
  batches.fate = () => 'expired';
  expect((await world.run(fanOut(1))).failures[0].message).toContain('No reply came in 4 batches');
});

test('an account without batches refuses, and a gateway without them pauses the run', async () => {
  await expect((await economyWorld('vertex')).world.start(fanOut(1))).rejects.toMatchObject({ code: 'no-batches' });
  const { world, fake, batches } = await economyWorld('anthropic');
  batches.refusal = { status: 404 };
  expect((await world.run(fanOut(2))).pause.message).toContain('--no-economy');
  expect(fake.requests).toEqual([]);
});

test('a provider that keeps failing to take a batch pauses the run, and fails no agent', async () => {
  const { world, batches, resume } = await economyWorld('anthropic');
  batches.refusal = { status: 529 };
  const { runId, status, failures } = await world.run(fanOut(1));
  expect([status, failures]).toEqual(['paused', []]);
  batches.refusal = undefined;
  expect((await resume(runId)).result).toEqual(answersTo(1));
});

test('a note that comes during a batch waits for its reply, even across a restart', async () => {
  const { world, fake, batches, resume, startHeld } = await economyWorld('anthropic');
  const runId = await startHeld(1);
  await world.engine.call('run.note', { runId, text: 'Be brief.' });
  await world.restart();
  batches.isHeld = false;
  await resume(runId);
  const sent = [...batches.requests, ...fake.requests].map(({ turn, latest }) => [turn, latest.includes('Be brief.')]);
  expect(sent).toEqual([
    [0, false],
    [1, true],
  ]);
});

test('a batch that never ends is cancelled after a day, and its request is sent again', async () => {
  const { world, batches, clock, startHeld } = await economyWorld('anthropic');
  const runId = await startHeld(1);
  const now = clock.now.bind(clock);
  clock.now = () => now() + 27 * 3_600_000;
  await batches.until(() => batches.all.length === 2);
  batches.isHeld = false;
  expect((await world.finish(runId)).result).toEqual(answersTo(1));
  expect(batches.all[0].isCancelled).toBe(true);
});

test('an agent that turns out to be long moves to live requests, and stays there', async () => {
  const { world, fake, batches } = await economyWorld('anthropic');
  fake.reply = ({ turn }) => (turn < 3 ? READ : { text: 'done' });
  await world.run(fanOut(1, `'some code '.repeat(800)`));
  expect([batches.requests, fake.requests].map((sent) => sent.map(({ turn }) => turn))).toEqual([[0], [1, 2, 3]]);
});

test('a few long agents with large prompts waste no first turn in a batch', async () => {
  const { world, fake, batches } = await economyWorld('anthropic');
  fake.reply = ({ turn }) => (turn < 5 ? READ : { text: 'done' });
  await world.run(fanOut(2, `i + ' some code'.repeat(800)`));
  expect([fake.requests.length, batches.requests.length]).toEqual([12, 0]);
});

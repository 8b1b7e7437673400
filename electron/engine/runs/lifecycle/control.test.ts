import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import type { FakeRequest } from '../../../../test/support/fake-model/anthropic.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';
import type { Flags } from '../../config/settings/settings-shape.ts';
import { onCrashPoint } from '../../system/crash-points.ts';

const fanOut = (count: number) =>
  `${META}return pipeline(Array.from({ length: ${count} }, (_, i) => 'item ' + i), (item) => agent(item))`;

/** A world whose agents read a file and then answer, each turn only when `gate` lets it. */
async function gatedWorld(flags: Flags = {}) {
  const world = await createWorld({
    flags,
    files: { 'a.txt': 'a' },
    env: { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' },
  });
  const control: { gate: (request: FakeRequest) => unknown } = { gate: () => undefined };
  world.model.reply = async (request) => {
    await control.gate(request);
    return request.turn === 0 ? { tools: [{ name: 'Read', input: { file_path: 'a.txt' } }] } : { text: request.prompt };
  };
  const asked = () => world.model.requests.map(({ prompt, turn }) => `${prompt}.${turn}`).sort();
  const requests = (count: number) => expect.poll(() => world.model.requests.length, { timeout: 30_000 }).toBe(count);
  return { world, control, asked, requests };
}

const NEVER = new Promise(() => {});

test('a pause lets turns finish, starts nothing new, and a resume repeats no turn', async () => {
  const { world, control, asked, requests } = await gatedWorld({ concurrency: 2 });
  const released = Promise.withResolvers<void>();
  control.gate = () => released.promise;
  const runId = await world.start(fanOut(3));
  await requests(2);
  await world.engine.call('run.pause', { runId });
  expect(world.engine.runs.row(runId)).toMatchObject({ status: 'running', pending: 'pausing' });
  released.resolve();
  expect(await world.engine.runs.settled(runId)).toMatchObject({ status: 'paused', runningSince: null });
  expect(asked()).toEqual(['item 0.0', 'item 1.0']);

  await (await world.restart()).call('run.resume', { runId });
  expect((await world.finish(runId)).result).toEqual(['item 0', 'item 1', 'item 2']);
  expect(asked()).toEqual(['item 0.0', 'item 0.1', 'item 1.0', 'item 1.1', 'item 2.0', 'item 2.1']);
});

test('a two-stage pipeline with replies in reverse order, stopped late, repeats no finished agent', async () => {
  const world = await createWorld({ env: { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' } });
  const secondStage = [0, 1, 2, 3].map(() => Promise.withResolvers<void>());
  secondStage[3]?.resolve();
  world.model.reply = async ({ prompt }) => {
    const item = Number(prompt.at(-1));
    if (prompt.startsWith('first')) await secondStage[item + 1]?.promise;
    else secondStage[item]?.resolve();
    if (prompt === 'second 0') await NEVER;
    return { text: String(item) };
  };
  const runId = await world.start(
    `${META}return pipeline([0, 1, 2], (i) => agent('first ' + i), (i) => agent('second ' + i))`,
  );
  await world.until(({ runs }) => runs[0]?.counts.done === 5);
  await expect.poll(() => world.model.requests, { timeout: 30_000 }).toHaveLength(6);
  await world.engine.call('run.stop', { runId });
  expect(world.engine.runs.row(runId)).toMatchObject({ status: 'stopped', counts: { done: 5, stopped: 1, active: 0 } });
  expect(await world.engine.call('run.preview', { runId })).toMatchObject({ reused: 5, again: 1 });

  world.model.reply = () => ({ text: '0' });
  await world.engine.call('run.resume', { runId });
  expect(await world.finish(runId)).toMatchObject({ result: ['0', '1', '2'], agents: { reused: 5 } });
  expect(world.model.requests).toHaveLength(7);
});

test('a stopped agent gives null and is reported; a restarted one begins again from its prompt', async () => {
  const { world, control, asked, requests } = await gatedWorld({ concurrency: 2 });
  control.gate = ({ turn }) => turn === 1 && NEVER;
  const runId = await world.start(fanOut(3));
  await requests(4);
  const [first = 0, second = 0, queued = 0] = (await world.engine.call('run.open', { runId })).agents.map(
    ({ id }) => id,
  );
  control.gate = () => undefined;
  await world.engine.call('agent.stop', { runId, agentId: queued });
  await world.engine.call('agent.stop', { runId, agentId: first });
  await world.engine.call('agent.restart', { runId, agentId: second });

  const report = await world.finish(runId);
  expect(report.result).toEqual([null, 'item 1', null]);
  expect(report.failures.map(({ label }) => label)).toEqual(['item 0', 'item 2']);
  expect(asked()).toEqual(['item 0.0', 'item 0.1', 'item 1.0', 'item 1.0', 'item 1.1', 'item 1.1']);
  expect((await world.engine.call('agent.open', { runId, agentId: second })).transcripts).toHaveLength(2);
  await expect(world.engine.call('agent.stop', { runId, agentId: second })).rejects.toThrow('already finished');
});

test.each([0, 1, 3, 10, 30])(
  'a stop %i turns of the event loop after the answer either counts or is refused',
  async (turns) => {
    const world = await createWorld({ files: { 'a.txt': 'a' }, flags: { mode: 'acceptEdits' } });
    world.write(path.join(world.userHome, '.gitconfig'), '[user]\nname = Test\nemail = test@example.test\n');
    world.commitAll();
    const answered = Promise.withResolvers<void>();
    world.model.reply = ({ turn }) => {
      if (turn === 0) return { tools: [{ name: 'Write', input: { file_path: 'new.txt', content: 'new' } }] };
      onTestFinished(onCrashPoint((point) => point === 'request.answered' && answered.resolve()));
      return { text: 'answer' };
    };
    const runId = await world.start(
      `${META}const answer = await agent('write', { isolation: 'worktree' }); await fanout.apply(); return answer`,
    );
    await answered.promise;
    for (let turn = 0; turn < turns; turn++) await nextTurn();
    const [stop] = await Promise.allSettled([world.engine.call('agent.stop', { runId, agentId: 1 })]);
    const { result } = await world.finish(runId);
    const outcome = [result, fs.existsSync(path.join(world.project, 'new.txt'))];
    expect(outcome).toEqual(stop.status === 'fulfilled' ? [null, false] : ['answer', true]);
  },
);

test('Stop ends a script that spins, and another run is untouched', async () => {
  const world = await createWorld();
  const spinning = await world.start(`${META}await agent('first'); for (;;) {}`);
  await world.until(({ runs }) => runs[0]?.counts.done === 1);
  expect((await world.run(`${META}return agent('other')`)).result).toBe('ok');
  await world.engine.call('run.stop', { runId: spinning });
  expect(world.engine.runs.row(spinning).status).toBe('stopped');
});

test("a second process follows a run, can't take it, and can stop it", async () => {
  const { world, control, requests } = await gatedWorld();
  const other = world.open();
  const seen = Promise.withResolvers<void>();
  other.subscribe(({ events }) => {
    const rows = events.flatMap((event) => (event.type === 'agents.updated' ? event.agents : []));
    if (rows.some(({ state }) => state.status === 'done')) seen.resolve();
  });
  control.gate = ({ prompt }) => prompt === 'item 1' && NEVER;
  const runId = await world.start(fanOut(2));
  await Promise.all([seen.promise, requests(3)]);

  await expect(other.call('run.resume', { runId })).rejects.toThrow('already running');
  await expect(other.call('run.delete', { runId })).rejects.toThrow('Stop the run');
  await other.call('run.stop', { runId });
  control.gate = () => undefined;
  await other.call('run.resume', { runId });
  await other.runs.settled(runId);
  expect(world.engine.runs.report(runId)).toMatchObject({ status: 'completed', agents: { done: 2, reused: 1 } });
});

test('a paused run can lose one agent, or be stopped, with no process running it', async () => {
  const { world, control, requests } = await gatedWorld();
  control.gate = () => NEVER;
  const runId = await world.start(fanOut(2));
  await requests(2);
  await world.restart();
  const { run, agents } = await world.engine.call('run.open', { runId });
  expect(run).toMatchObject({ status: 'interrupted', runningSince: null, counts: { active: 0 } });
  await world.engine.call('agent.stop', { runId, agentId: agents[0]?.id ?? 0 });
  await world.engine.call('agent.restart', { runId, agentId: agents[1]?.id ?? 0 });
  expect((await world.engine.call('run.open', { runId })).agents[1]?.attempt).toBe(2);
  await world.engine.call('run.stop', { runId });
  expect(world.engine.runs.row(runId).status).toBe('stopped');
  control.gate = () => undefined;
  await world.engine.call('run.resume', { runId });
  expect((await world.finish(runId)).result).toEqual([null, 'item 1']);
});

test('a fan-out too large for one turn shares its head from the first request, and is paused and resumed whole', async () => {
  const world = await createWorld({ flags: { concurrency: 64 } });
  const brief = 'Follow this rule.\n'.repeat(50);
  const runId = await world.start(`${META}
    const items = Array.from({ length: 700 }, (_, i) => i)
    return pipeline(items, (i) => agent((i === 0 || i === 699 ? ${JSON.stringify(brief)} : '') + i))`);
  world.model.reply = ({ prompt }) => {
    if (world.model.requests.length === 1) world.engine.runs.pause(runId);
    return { text: prompt.split('\n').at(-1) };
  };
  const paused = await world.engine.runs.settled(runId);
  const { agents } = await world.engine.call('run.open', { runId });
  expect([paused.status, agents.length]).toEqual(['paused', 700]);
  expect(new Set(agents.map(({ state }) => state.status))).toEqual(new Set(['done', 'paused']));

  await world.engine.runs.resume({ runId });
  expect((await world.finish(runId)).result).toEqual(Array.from({ length: 700 }, (_, i) => String(i)));
  expect(world.model.requests).toHaveLength(700);
  const first = world.model.requests.find(({ prompt }) => prompt === `${brief}0`);
  expect(first.body.messages[0].content.map(({ text }) => text)).toEqual([brief, '0']);
});

test('nothing starts once the script has ended, although its last calls are still being stored', async () => {
  const world = await createWorld({ flags: { concurrency: 2, maxAgents: 10_000 } });
  const scriptEnded = Promise.withResolvers();
  world.model.reply = async ({ prompt }) => {
    if (prompt === 'slow') await scriptEnded.promise;
    return { text: 'ok' };
  };
  const runId = await world.start(`${META}
    const first = agent('first')
    agent('slow')
    await first
    for (let i = 0; i < 9000; i++) agent('unwanted ' + i)
    throw new Error('gave up')`);
  while (world.engine.runs.row(runId).counts.total < 3) await nextTurn();
  scriptEnded.resolve();
  expect((await world.finish(runId)).status).toBe('failed');
  const { agents } = await world.engine.call('run.open', { runId });
  expect(agents.filter(({ startedAt }) => startedAt !== null).map(({ label }) => label)).toEqual(['first', 'slow']);
});

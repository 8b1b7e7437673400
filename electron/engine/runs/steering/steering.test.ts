import { expect, test, vi } from 'vitest';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';

const env = { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' };
const PATIENT = { timeout: 30_000 };
const NOTE = 'Skip the test files';
const call = (name, input) => ({ tools: [{ name, input }] });
const timesTold = ({ body }) => JSON.stringify(body.messages).split(NOTE).length - 1;
const answer = (request) => ({ text: `${/^\w+/.exec(request.prompt)?.[0]}${'!'.repeat(timesTold(request))}` });
const THREE = `${META}const all = await parallel(['a', 'b', 'c'].map((x) => () => agent(x, { label: x, phase: 'Look' })))
  return [all, await agent('sum ' + all, { label: 'sum', phase: 'Sum' })]`;

/** One agent at a time: `a` has finished, `b` is waiting for its reply, and `c` is queued. */
async function midRun() {
  const world = await createWorld({ env, flags: { concurrency: 1 } });
  const gate = Promise.withResolvers<void>();
  world.model.reply = async (request) => {
    if (request.prompt.startsWith('b')) await gate.promise;
    return answer(request);
  };
  const runId = await world.start(THREE);
  await vi.waitUntil(() => world.model.requests.length === 2, PATIENT);
  return { world, runId, release: gate.resolve };
}

test('a note from another process reaches running, queued and later agents, once each', async () => {
  const { world, runId, release } = await midRun();
  const other = world.open();
  expect(await other.call('run.previewNote', { runId })).toMatchObject({ unfinished: 2, goingOn: 0, leftOut: 1 });
  expect(await other.call('run.note', { runId, text: NOTE })).toEqual({ resumed: false });
  release();
  expect((await world.finish(runId)).result).toEqual([['a', 'b!', 'c!'], 'sum!']);
});

test.each(['this', 'another'])('a note from %s process makes finished agents of a live run go on', async (from) => {
  const { world, runId, release } = await midRun();
  const sender = from === 'this' ? world.engine : world.open();
  await sender.call('run.note', { runId, text: NOTE, phase: 'look', finished: true });
  const waiting = sender.call('run.wait', { runId });
  release();
  expect((await waiting).status).toBe('completed');
  expect((await world.finish(runId)).result).toEqual([['a!', 'b!', 'c!'], 'sum']);
  expect(world.model.requests.filter(({ prompt }) => prompt === 'a').map(({ turn }) => turn)).toEqual([0, 1]);
});

test.each([
  ['run.pause', 'paused'],
  ['run.stop', 'stopped'],
] as const)('%s holds while a note is being passed on, and the note survives a crash', async (command, status) => {
  const { world, runId, release } = await midRun();
  await world.engine.call('run.note', { runId, text: NOTE, finished: true });
  await world.engine.call(command, { runId });
  release();
  expect((await world.finish(runId)).status).toBe(status);
  world.crash();
  await (await world.restart()).call('run.resume', { runId });
  expect((await world.finish(runId)).result).toEqual([['a!', 'b!', 'c!'], 'sum!']);
});

test('one finished agent goes on, what used its answer runs again, and a later resume serves both', async () => {
  const world = await createWorld({ env });
  world.model.reply = answer;
  const { runId } = await world.run(THREE);
  const target = { runId, agent: 'b', finished: true };
  expect(await world.engine.call('run.previewNote', target)).toMatchObject({ goingOn: 1, dependents: { agents: 1 } });
  await world.engine.call('run.note', { ...target, text: NOTE });
  expect(await world.finish(runId)).toMatchObject({ result: [['a', 'b!', 'c'], 'sum'], agents: { reused: 2 } });
  await world.engine.call('run.resume', { runId });
  expect(await world.finish(runId)).toMatchObject({ result: [['a', 'b!', 'c'], 'sum'], agents: { reused: 4 } });
  expect(world.model.requests.slice(4).map(({ prompt }) => prompt)).toEqual(['b', 'sum a,b!,c']);
});

test('an agent with a schema answers again after each note', async () => {
  const world = await createWorld({ env });
  world.model.reply = ({ turn }) => call('StructuredOutput', { turn });
  const { runId } = await world.run(`${META}return agent('a', { schema: { type: 'object' } })`);
  for (const turn of [1, 2]) {
    await world.engine.call('run.note', { runId, text: `Note ${turn}`, finished: true });
    expect((await world.finish(runId)).result).toEqual({ turn });
  }
});

test('an unknown run, phase or label is refused with the near ones, and nothing is stored', async () => {
  const world = await createWorld({ env });
  const { runId } = await world.run(THREE);
  const note = (target) => world.engine.call('run.note', { runId, text: NOTE, ...target });
  await expect(note({ runId: runId.slice(0, -1) })).rejects.toThrow(`Nearest: ${runId}`);
  await expect(note({ phase: 'Summ' })).rejects.toThrow('Nearest: Sum, Look.');
  await expect(note({ agent: 'summary' })).rejects.toThrow('Nearest: sum, a');
  await expect(note({ text: ' \n' })).rejects.toThrow('needs some text');
  expect(await world.engine.call('run.notes', { runId })).toEqual([]);
});

test.each([
  ['run.pause', 'Pausing'],
  ['run.stop', 'Stopping'],
] as const)('%s from another process shows at once, before the owner has taken it', async (command, text) => {
  const { world, runId, release } = await midRun();
  const [other, third] = [world.open(), world.open()];
  const asked = other.call(command, { runId });
  const reports = [world.engine, third].map((engine) =>
    engine.call('run.callTool', { input: { action: 'status', runId } }),
  );
  for (const { content } of await Promise.all(reports)) expect(content).toContain(text);
  release();
  await asked;
});

test('a note says that a failed agent needs a retry, and reaches it then', async () => {
  const world = await createWorld({ env });
  world.model.reply = (request) => (timesTold(request) > 0 ? answer(request) : { status: 400 });
  const { runId } = await world.run(`${META}return agent('a')`);
  expect(await world.engine.call('run.previewNote', { runId, finished: true })).toMatchObject({
    goingOn: 0,
    failed: 1,
  });
  await world.engine.call('run.note', { runId, text: NOTE, resume: false });
  await world.engine.call('run.relaunch', { runId, retryFailed: true });
  expect((await world.finish(runId)).result).toBe('a!');
});

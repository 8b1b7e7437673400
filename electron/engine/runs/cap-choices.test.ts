import { expect, test } from 'vitest';
import { META } from '../../../test/support/play-script.ts';
import { createWorld } from '../../../test/support/world.ts';

const SCRIPT = `${META}
  const all = await pipeline([...'abcdefgh'], (x) => agent('check ' + x, { phase: 'Check' }))
  return [all.filter(Boolean).length, await agent('sum up', { phase: 'Report' })]`;
const haiku = { model: 'haiku' };

/** Six-turn agents, two at a time, with nobody there to answer an early pause. */
async function pausedAtCap(runCapUsd: number) {
  const world = await createWorld({ host: 'terminal', files: { 'a.txt': 'a' }, flags: { concurrency: 2 } });
  const read = { name: 'Read', input: { file_path: 'a.txt' } };
  world.model.reply = ({ turn }) => ({
    ...(turn < 5 ? { tools: [read] } : { text: 'ok' }),
    usage: { output_tokens: 500 },
  });
  const { runId } = await world.engine.runs.start({ ...world.plan(SCRIPT), capUsd: runCapUsd });
  const paused = await world.finish(runId);
  expect(paused.pause?.kind).toBe('runCap');
  const choices = await world.engine.call('run.capChoices', { runId, model: haiku });
  async function choose(change) {
    await world.engine.call('run.resume', { runId, ...change });
    const report = await world.finish(runId);
    return { ...report, moreUsd: report.usage.costUsd - paused.usage.costUsd };
  }
  return { world, runId, paused, choices, choose };
}

test.each([0.04, 0.12])(
  'the suggested cap finishes a run that paused at $%s, and pays for no turn twice',
  async (cap) => {
    const { world, choices, choose } = await pausedAtCap(cap);
    const { result, moreUsd } = await choose({ capUsd: choices.finish.capUsd });
    expect([result, world.model.requests.length]).toEqual([[8, 'ok'], 9 * 6]);
    if (!choices.isRough) expect(choices.finish.usd / moreUsd).toSatisfy((ratio) => ratio > 0.8 && ratio < 1.5);
  },
);

test('the suggested cap also pays for the agents that an edit has put out of date', async () => {
  const { world, runId, choices, choose } = await pausedAtCap(0.25);
  world.write('a.txt', 'edited');
  const { finish } = await world.engine.call('run.capChoices', { runId });
  expect(finish.usd).toBeGreaterThan(choices.finish.usd * 1.5);
  expect((await choose({ capUsd: finish.capUsd })).result).toEqual([8, 'ok']);
});

test('a cheaper model is offered with a cap at which it finishes, and a dearer one is not offered', async () => {
  const { world, runId, choices, choose } = await pausedAtCap(0.12);
  expect((await world.engine.call('run.capChoices', { runId, model: { model: 'fable' } })).onModel).toBeNull();
  expect((await choose({ model: haiku, capUsd: choices.onModel.capUsd })).result).toEqual([8, 'ok']);
});

test('a skip keeps half-done agents and reaches the report, and Retry failed does not take it back', async () => {
  const { world, runId, paused, choices, choose } = await pausedAtCap(0.12);
  expect(choices.begun).toBeGreaterThan(0);
  const partial = { result: [paused.agents.done + choices.begun, 'ok'], partial: true };
  expect(await choose({ skipPhase: choices.skip.phase, capUsd: choices.skip.capUsd })).toMatchObject(partial);
  await world.engine.call('run.relaunch', { runId, retryFailed: true });
  expect(await world.finish(runId)).toMatchObject(partial);
});

test.each([false, true])(
  'the suggested cap has room for a reply that was cut off (restarted: %s)',
  async (restarts) => {
    const world = await createWorld({ host: 'terminal' });
    world.model.reply = ({ prompt }) => ({
      text: 'ok',
      usage: { output_tokens: prompt.includes('long') ? 15_000 : 10 },
    });
    const script = `${META} await agent('first'); return parallel(['long', 'short'].map((x) => () => agent(x, { phase: x })))`;
    const { runId } = await world.engine.runs.start({ ...world.plan(script), capUsd: 0.03 });
    expect(await world.finish(runId)).toMatchObject({ pause: { kind: 'runCap' }, agents: { done: 1 } });
    if (restarts) await world.restart();
    const { finish } = await world.engine.call('run.capChoices', { runId });
    await world.engine.call('run.resume', { runId, capUsd: finish.capUsd });
    expect((await world.finish(runId)).result).toEqual(['ok', 'ok']);
    expect(world.model.requests.filter(({ prompt }) => prompt.includes('long'))).toHaveLength(2);
  },
);

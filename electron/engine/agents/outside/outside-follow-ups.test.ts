import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { notePreviewText } from '../../../../shared/note-text.ts';
import { Account } from '../../../../shared/protocol/account.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';

const AGENT = path.join(import.meta.dirname, '../../../../test/support/scripted-agent.ts');
const ASK = { ask: { kind: 'execute', title: 'Test', rawInput: { command: 'npm test' } } };
const turn = (say, amount) => [
  { update: { sessionUpdate: 'usage_update', used: 500, size: 1000, cost: { amount, currency: 'USD' } } },
  { say },
];

async function finishedAgent(...flags: string[]) {
  const world = await createWorld();
  const file = world.write('turns.json', JSON.stringify([turn('one', 0.5), turn('two', 0.625), turn('three', 0.25)]));
  const account = Account.parse({ name: 'mine', provider: 'acp', command: [process.execPath, AGENT, file, ...flags] });
  await world.engine.models.accounts.save({ account });
  world.engine.models.accounts.choose('mine');
  const { runId } = await world.run(`${META}return agent('Count the files')`);
  async function note(text: string) {
    await world.engine.call('run.note', { runId, text, finished: true });
    const { result, usage } = await world.finish(runId);
    const { prompt } = JSON.parse(fs.readFileSync(`${file}.heard`, 'utf8').trim().split('\n').at(-1));
    return { result, usd: usage.costUsd, prompt };
  }
  return { note, preview: await world.engine.call('run.previewNote', { runId, finished: true }) };
}

test('a finished outside agent takes each note in its own session, and only the new turn is charged', async () => {
  const { note, preview } = await finishedAgent('loads');
  expect(notePreviewText(preview)).toBe('Reaches 1 finished agent, at an unknown price.');
  const [first, second] = [await note('Skip tests'), await note('Skip docs')];
  expect([first, second]).toMatchObject([
    { result: 'two', usd: 0.625 },
    { result: 'three', usd: 0.875 },
  ]);
  expect([first, second].map(({ prompt }) => prompt.match(/Count the files|Skip \w+/g))).toEqual([
    ['Skip tests'],
    ['Skip docs'],
  ]);
});

test("one that can't load a session is priced at its whole work again", async () => {
  const { note, preview } = await finishedAgent();
  expect(notePreviewText(preview)).toMatch(/about \$0\.50.*1 agent is done again/);
  expect(await note('Skip tests')).toMatchObject({ usd: 1, prompt: expect.stringMatching(/Count the files.*Skip/s) });
});

test('one that has lost its session begins again from its prompt', async () => {
  const { note } = await finishedAgent('forgets');
  expect(await note('Skip tests')).toMatchObject({ usd: 1, prompt: expect.stringMatching(/Count the files.*Skip/s) });
});

async function deniedAgent(secondTurn, ...flags: string[]) {
  const world = await createWorld({ host: 'terminal' });
  const file = world.write('turns.json', JSON.stringify([[ASK, ...turn('!', 0.5)], secondTurn]));
  const account = Account.parse({ name: 'mine', provider: 'acp', command: [process.execPath, AGENT, file, ...flags] });
  await world.engine.models.accounts.save({ account });
  world.engine.models.accounts.choose('mine');
  const { runId, denials } = await world.run(`${META}return agent('Run the tests')`);
  expect(denials).toHaveLength(1);
  return async (allow: string[]) => {
    const engine = world.open({ flags: { allow } });
    await engine.call('run.relaunch', { runId, retryFailed: true });
    await engine.runs.settled(runId);
    const { prompt } = JSON.parse(fs.readFileSync(`${file}.heard`, 'utf8').trim().split('\n').at(-1));
    return { ...engine.runs.report(runId), prompt };
  };
}

test('a denied outside agent goes on in its session, and only the new turn is charged', async () => {
  const retry = await deniedAgent([ASK, ...turn('passed', 0.625)], 'loads');
  const report = await retry(['Bash(npm test *)']);
  expect(report).toMatchObject({ result: expect.stringMatching(/passed$/), denials: [], usage: { costUsd: 0.625 } });
  expect(report.prompt).toMatch(/^These calls of yours were denied.*npm test/s);
});

test('its denial stays in the report if it does not try again and the rule is still lacking', async () => {
  const retry = await deniedAgent(turn('gave up', 0.625), 'loads');
  expect(await retry([])).toMatchObject({
    result: 'gave up',
    denials: [{ rule: expect.stringContaining('npm test') }],
  });
});

test.each([[[]], [['forgets']]])('a denied one with no session (%j) is retried from its prompt', async (flags) => {
  const report = await (await deniedAgent([], ...flags))(['Bash(npm test *)']);
  expect(report).toMatchObject({ denials: [], prompt: expect.stringContaining('Run the tests') });
});

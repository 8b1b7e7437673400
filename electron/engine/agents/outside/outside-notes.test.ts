import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { notePreviewText } from '../../../../shared/note-text.ts';
import { Account } from '../../../../shared/protocol/account.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';

const AGENT = path.join(import.meta.dirname, '../../../../test/support/scripted-agent.ts');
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

import { expect, test } from 'vitest';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';

test('a forecast allows a third more tokens for the same prompt from Claude 4.7', async () => {
  const world = await createWorld();
  const tokensOn = async (model) => {
    const script = `${META}return agent('word '.repeat(24000), { model: '${model}' })`;
    return (await world.engine.runs.forecast(world.plan(script))).tokens;
  };
  const [older, newer] = [await tokensOn('claude-haiku-4-5'), await tokensOn('claude-haiku-5-5')];
  expect([newer.low - older.low, newer.high - older.high]).toEqual([0, 120_000 / 3 - 120_000 / 4]);
});

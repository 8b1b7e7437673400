import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { META, playScript } from '../../../../test/support/play-script.ts';

/** Ways for an item to wait. None ends in more awaits of a plain value than an item is followed through. */
const WAITS = [
  "await fanout.read('a')",
  "await agent('inner ' + x)",
  'await shared; await x',
  'await Promise.resolve(); await x; await null',
  "await Promise.all([fanout.read('a'), shared])",
  "await Promise.race([fanout.read('a'), fanout.read('b')])",
  'await new Promise((done) => setTimeout(done, 1))',
  "await Promise.reject(new Error('No')).catch(() => agent('caught ' + x))",
  "try { await Promise.reject(new Error('No')) } catch {}",
  "for await (const _ of (async function* () { yield fanout.read('a') })()) agent('looped ' + x)",
  "await parallel([() => agent('voted ' + x), () => fanout.read('a')])",
];

test('following items changes nothing in a script, and gives every agent its own item', async () => {
  const waits = fc.array(fc.constantFrom(...WAITS), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(
      waits,
      waits,
      fc.array(fc.nat(), { minLength: 1, size: 'medium' }),
      async (first, second, picks) => {
        const stageOf = (steps) =>
          `async (_, x) => { ${steps.map((step) => `${step}; order.push(x);`).join(' ')} await agent('last ' + x) }`;
        const script = `${META}const order = []; const shared = fanout.read('shared')
        await pipeline([0, 1, 2], ${stageOf(first)}, ${stageOf(second)}); await agent('after'); return order`;
        const play = (followsItems, turn = 0) =>
          playScript(script, { followsItems, next: ({ length }) => picks[turn++ % picks.length] % length });
        const [plain, followed] = [await play(false), await play(true)];
        expect(followed.error).toBeUndefined();
        expect(followed.result).toEqual(plain.result);
        expect(followed.agents.map(({ prompt }) => prompt)).toEqual(plain.agents.map(({ prompt }) => prompt));
        for (const { prompt, items } of followed.agents)
          expect(items?.[0].index, prompt).toBe(prompt === 'after' ? undefined : Number(prompt.at(-1)));
      },
    ),
    { seed: 16, numRuns: 20 },
  );
});

import { describe, expect, test } from 'vitest';
import { createBench } from '../../e2e/replay-bench.ts';

const ITEMS = 'Array.from({ length: 60 }, (_, i) => i + 1)';
const loop = (prompt: string, items = ITEMS) =>
  `const out = []; for (const i of ${items}) out.push(await agent(${prompt})); return out`;

describe('of 60 agents, a relaunch asks again for', () => {
  test.each([
    ['1 when #20 failed in a pipeline', `return pipeline(${ITEMS}, (i) => agent('read ' + i))`, 'read 20', 1],
    ['1 when #20 failed in a loop of readers', loop("'read ' + i"), 'read 20', 1],
    [
      '1 when #20 failed in the first of two batches',
      `const batch = (list) => parallel(list.map((i) => () => agent('read ' + i)))
       return [...(await batch(${ITEMS}.slice(0, 30))), ...(await batch(${ITEMS}.slice(30)))]`,
      'read 20',
      1,
    ],
    ['41 when #20 failed in a loop of writers', loop("'W ' + i"), 'W 20', 41],
  ])('%s', async (_, script, failing, expected) => {
    const bench = await createBench();
    expect((await bench.run(script, { fail: [failing] })).agents).toMatchObject({ done: 59, failed: 1 });
    const preview = await bench.preview({ retryFailed: true });
    const report = await bench.relaunch({ retryFailed: true });
    expect(bench.asked).toHaveLength(expected);
    expect(preview).toMatchObject({ reused: 60 - expected, again: expected });
    expect(report.agents).toEqual({ total: 60, done: 60, reused: 60 - expected, failed: 0 });
  });

  test("1 when #20's prompt was edited", async () => {
    const bench = await createBench();
    await bench.run(loop("'read ' + i"));
    await bench.relaunch({ script: loop("(i === 20 ? 'reread ' : 'read ') + i") });
    expect(bench.asked).toEqual(['reread 20']);
  });

  test('none when the items were reversed, or labels and phases changed', async () => {
    const bench = await createBench();
    const { result } = await bench.run(loop("'read ' + i"));
    const script = loop("'read ' + i, { label: 'x' + i, phase: 'Other', stallMs: 5000 }", `${ITEMS}.reverse()`);
    expect((await bench.relaunch({ script })).result).toEqual((result as string[]).toReversed());
    expect(bench.asked).toEqual([]);
  });

  test('1 when one read is forced, although every item casts the same vote', async () => {
    const bench = await createBench();
    const stages = "(i) => agent('read ' + i), () => agent('vote'), (_, i) => agent('note ' + i)";
    await bench.run(`return pipeline(${ITEMS}, ${stages})`);
    await bench.relaunch({ force: [await bench.idOf('read 7')] });
    expect(bench.asked).toEqual(['read 7']);
  });
});

describe('no result is served from before a write that it should have seen', () => {
  test('a retried fix is tested again, and the other item is left alone', async () => {
    const bench = await createBench();
    await bench.run("return pipeline(['a', 'b'], (x) => agent('fix ' + x).then(() => x), () => agent('test'))", {
      fail: ['fix b'],
    });
    await bench.relaunch({ retryFailed: true });
    expect(bench.asked).toEqual(['fix b', 'test']);
  });

  test.each([
    ['test; fix', 'fix; test', ['test']],
    ['x=1; x=2', 'x=2; x=1', ['x=1']],
    ['test; fix', 'look; test', ['look', 'test']],
    ['test; fix; look', 'look; test', ['test']],
    ['look; fix', 'peek; fix', ['peek']],
  ])('%s, edited to %s', async (before, after, asked) => {
    const steps = (text: string) => loop('i', JSON.stringify(text.split('; ')));
    const bench = await createBench();
    await bench.run(steps(before));
    await bench.relaunch({ script: steps(after) });
    expect(bench.asked).toEqual(asked);
  });

  test('an edit whose writer is cut off after writing, then reverted', async () => {
    const bench = await createBench();
    const script = "await agent('x=1'); return agent('test')";
    await bench.run(script);
    await bench.relaunch({ script: script.replace('x=1', 'x=2'), cutAt: 'x=2' });
    await bench.relaunch({ script });
    expect(bench.asked).toEqual(['x=1', 'test']);
  });
});

describe('after a crash, no finished agent is asked again', () => {
  test('readers that ran beside an unfinished writer', async () => {
    const bench = await createBench();
    const script = "return parallel([() => agent('W'), async () => [await agent('R1'), await agent('R2')]])";
    await bench.run(script, { cutAt: 'W', cutWhenDone: 2 });
    expect((await bench.resume()).agents).toMatchObject({ done: 3, reused: 2 });
    expect(bench.asked).toEqual([]);
    expect(bench.continued).toEqual(['W']);
  });

  test('a writer that failed earlier stays failed, and the next one stays done', async () => {
    const bench = await createBench();
    await bench.run(loop('i', "['W1', 'W2', 'W3']"), { fail: ['W1'], cutAt: 'W3' });
    expect((await bench.resume()).result).toEqual([null, 'did W2', 'did W3']);
    expect([...bench.asked, ...bench.continued]).toEqual(['W3']);
  });

  test("a writer whose script's own retry succeeded is not run a third time", async () => {
    const bench = await createBench();
    await bench.run("const done = (await agent('W')) ?? (await agent('W')); return [done, await agent('test')]", {
      fail: ['W'],
    });
    const report = await bench.relaunch({ retryFailed: true });
    expect(bench.asked).toEqual([]);
    expect(report).toMatchObject({ result: ['did W', 'did test'], failures: [] });
  });

  test('a race that a timer won is won by it again', async () => {
    const bench = await createBench();
    const script = `
      const winner = await Promise.race([agent('slow'), new Promise((done) => setTimeout(() => done('timer'), 5))])
      return [winner, await agent('W after ' + winner)]`;
    await bench.run(script, { hang: ['slow'], cutAt: 'W after timer' });
    expect((await bench.resume()).result).toEqual(['timer', 'did W after timer']);
  });
});

import { expect, test } from 'vitest';
import { META, parsed, playScript } from '../../../../test/support/play-script.ts';
import { systemClock } from '../../system/clock.ts';
import { openSandbox, warmSandbox } from './sandbox.ts';

const open = (body: string, keepsThread = false) =>
  openSandbox({
    script: parsed(META + body),
    budgetTokens: null,
    maxAgents: 1000,
    clock: systemClock,
    keepsThread,
    loadWorkflow: () => parsed(META),
  });

test('calls made without waiting arrive in one tick, those of a child workflow included', async () => {
  warmSandbox();
  const sandbox = open(
    "await Promise.all([pipeline([1, 2], () => agent('a')), workflow('empty').then(() => agent('b'))])",
  );
  expect((await sandbox.start()).requests).toHaveLength(3);
  await sandbox.close();
});

test('deliveries sent ahead are taken only until one leads to something, a child workflow too', async () => {
  const sandbox = open(`return await Promise.all([agent('1'), agent('2'),
    agent('3').then(() => workflow('empty')).then(() => agent('more')), agent('4')])`);
  const [first, second, third, fourth] = (await sandbox.start()).requests.map(({ id }) => ({ id, json: `${id}` }));

  const tick = await sandbox.deliver(first, [second, third, fourth]);
  // A slow machine may stop sooner, which is allowed. Taking the fourth is not.
  const rest = [second, third].slice(tick.takenAhead ?? 0);
  let last = tick;
  for (const delivery of rest) last = await sandbox.deliver(delivery);
  expect(tick.takenAhead ?? 0).toBeLessThan(3);
  expect(last.requests).toMatchObject([{ prompt: 'more' }]);

  await sandbox.deliver(fourth);
  const { ending } = await sandbox.deliver({ id: last.requests[0].id, json: '5' });
  expect(ending).toMatchObject({ status: 'returned', json: '[1,2,5,4]' });
});

test('a script on a kept thread finds nothing of the one before, and closing that one leaves it alone', async () => {
  const first = open('Array.prototype.left = 1; globalThis.left = 2; return 0', true);
  expect((await first.start()).ending).toMatchObject({ status: 'returned' });
  const second = open("await agent('a'); return [typeof [].left, typeof left]", true);
  const [{ id }] = (await second.start()).requests;
  await first.close();
  expect((await second.deliver({ id })).ending).toMatchObject({ json: '["undefined","undefined"]' });
});

test('a spinning script can be stopped, and holds up no other', async () => {
  const sandbox = open('for (;;);');
  const tick = sandbox.start();
  expect((await playScript(`${META}return 1`)).result).toBe(1);
  await sandbox.close();
  expect((await tick).ending).toEqual({ status: 'failed', error: { message: 'The script was stopped.' } });
  expect((await sandbox.deliver({ id: 1 })).ending?.status).toBe('failed');
});

test.each(['for (;;) await 0', "/(a+)+$/.test('a'.repeat(60) + '!')", "for (;;) await workflow('x').catch(() => {})"])(
  '%s meets the compute limit',
  async (body) => {
    const { error } = await playScript(META + body, { computeLimitMs: 400 });
    expect(error?.message).toContain('0.4 s without a pause');
  },
);

test.each([
  ['const kept = []; for (;;) try { kept.push(new ArrayBuffer(2 ** 24)) } catch {}', '256 MiB'],
  ['await pipeline([1], () => new ArrayBuffer(2 ** 29)); return 1', '256 MiB'],
  ["return 'x'.repeat(2 ** 24)", '16 MiB'],
  ['const f = () => f() + 1; f()', 'out of stack'],
  ["JSON.parse('['.repeat(1e6))", 'stack'],
  ['let deep = []; for (let i = 0; i < 1e5; i++) deep = [deep]; return deep', '500 levels'],
  ['await pipeline(Array(4097), (x) => x)', '4096'],
  ['await parallel(Array(4097).fill(() => 1))', '4096'],
  ['for (;;) setTimeout(() => {}, 1)', '10000 waiting timers'],
  ['for (let i = 0; ; i++) phase(`p${i}`)', '1000 phases'],
])('%s fails, naming its limit', async (body, limit) => {
  expect((await playScript(META + body)).error?.message).toContain(limit);
});

test('call 1,001 leaves a null slot, and is listed', async () => {
  const { result, swallowed } = await playScript(
    `${META}return (await pipeline(Array(1001).fill('a'), (x) => agent(x))).slice(-2)`,
  );
  expect(result).toEqual(['<a>', null]);
  expect(swallowed).toMatchObject([{ message: expect.stringContaining('1,000 agents') }]);
});

test('a flood of log lines is cut, and the run goes on', async () => {
  const { logs, result } = await playScript(
    `${META}log('x'.repeat(1e5)); for (let i = 0; i < 21000; i++) log('x'); return 1`,
  );
  expect([logs.length, logs.at(-1), result]).toEqual([20_001, expect.stringContaining('limit'), 1]);
  expect(logs[0]?.length).toBeLessThan(5000);
});

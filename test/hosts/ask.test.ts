import { expect, onTestFinished, test } from 'vitest';
import { createWorkspace } from '../support/workspace.ts';
import { META } from './test-client.ts';

test('ask goes on with a conversation, reports on that message alone, and prints events as lines', async () => {
  const { cli, model, close } = await createWorkspace();
  onTestFinished(close);
  const launch = { tools: [{ name: 'Workflow', input: { script: `${META}return agent('x')` } }] };
  model.reply = ({ latest, turn }) => (latest.endsWith('Launch') ? launch : { text: `Turn ${turn}` });
  const unknown = await cli(['ask', 'Hello', '--continue']);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('no conversation to continue') });

  const { stdout } = await cli(['ask', 'Launch', '--allow', 'Workflow', '--max-cost', '3', '--events']);
  const lines = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const report = lines.at(-1);
  expect(report).toMatchObject({ type: 'report', runs: [{ status: 'completed' }] });
  expect(lines.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['item.saved', 'run.updated', 'agents.updated']),
  );
  expect(model.requests[0].latest).toMatch(/Also allowed: Workflow\.\nNobody can be asked.*cap of \$3,/s);
  const agent = model.requests.find(({ isChat }) => !isChat);
  expect(JSON.stringify(agent.body).length).toBeLessThan(8000);

  const next = JSON.parse((await cli(['ask', 'More', '--continue', '--permission-mode', 'plan', '--json'])).stdout);
  expect(next).toMatchObject({ conversationId: report.conversationId, result: 'Turn 3', runs: [] });
  expect(next.usage.outputTokens).toBeLessThan(report.usage.outputTokens);
  expect(model.requests.at(-1).latest).toContain('mode: plan');
}, 120_000);

test("ask --continue neither waits for another process's run, nor stops it at Ctrl+C", async () => {
  const { cli, launch, model, close } = await createWorkspace();
  onTestFinished(close);
  const [slow, release] = [1, 2].map(() => Promise.withResolvers<void>());
  model.reply = async ({ isChat, latest }) => {
    if (!isChat) await release.promise;
    if (latest.endsWith('Launch'))
      return { tools: [{ name: 'Workflow', input: { script: `${META}return agent('x')` } }] };
    if (!latest.endsWith('Slowly')) return { text: 'So far, nothing' };
    slow.resolve();
    return { pingsOnly: true };
  };
  const first = launch(['ask', 'Launch', '--allow', 'Workflow', '--events']);
  await first.printed(/So far, nothing/);
  expect(await cli(['ask', 'Any news?', '--continue'])).toMatchObject({ code: 0, stdout: 'So far, nothing\n' });

  const interrupted = launch(['ask', 'Slowly', '--continue']);
  await slow.promise;
  interrupted.child.kill('SIGINT');
  expect((await interrupted.ended).code).toBe(130);
  release.resolve();
  expect((await first.ended).code).toBe(0);
}, 120_000);

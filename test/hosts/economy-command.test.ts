import { expect, onTestFinished, test } from 'vitest';
import { fanOut } from '../support/economy.ts';
import { createWorkspace } from '../support/workspace.ts';

test('SIGTERM leaves a batch, and resume --no-economy collects it and goes on live', async () => {
  const { model, write, launch, cli, close } = await createWorkspace();
  onTestFinished(close);
  model.reply = ({ prompt, turn }) =>
    turn === 0 ? { tools: [{ name: 'Write', input: { file_path: prompt, content: 'x' } }] } : { text: `did ${prompt}` };
  model.batches.isHeld = true;
  const { child, ended } = launch(['run', write('job.js', fanOut(2)), '--economy', '--allow', 'Edit', '--json']);
  await model.batches.until(() => model.batches.requests.length === 2);
  child.kill('SIGTERM');
  const paused = await ended;
  expect([paused.code, model.batches.all.some(({ isCancelled }) => isCancelled)]).toEqual([4, false]);
  expect(JSON.parse(paused.stdout).inBatch.agents).toBe(2);
  expect(paused.stderr).toContain('2 agents in a batch since');

  model.batches.isHeld = false;
  const { stdout } = await cli(['resume', JSON.parse(paused.stdout).runId, '--no-economy', '--json']);
  expect(JSON.parse(stdout).result).toEqual(['did item 0', 'did item 1']);
  expect(JSON.parse(stdout).inBatch).toBeUndefined();
  expect([model.batches.requests.length, model.requests.map(({ turn }) => turn)]).toEqual([2, [1, 1]]);
});

test('a dry run with --economy gives both prices', async () => {
  const { write, cli, close } = await createWorkspace();
  onTestFinished(close);
  const { stdout } = await cli(['run', write('job.js', fanOut(20)), '--economy', '--dry-run']);
  const [, batched, live] = /Economy: at best \S+ to \$(\S+) instead of \S+ to \$(\S+)\. /.exec(stdout) ?? [];
  expect(Number(batched) / Number(live)).toBeCloseTo(0.5, 1);
});

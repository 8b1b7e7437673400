import { expect, onTestFinished, test } from 'vitest';
import { createWorkspace } from '../support/workspace.ts';
import { META } from './test-client.ts';

async function workspace() {
  const space = await createWorkspace();
  onTestFinished(space.close);
  space.write('job.js', `${META}return pipeline(args, (item) => agent(item, { label: 'file-' + item }))`);
  space.model.reply = ({ prompt, latest }) => ({ text: `${prompt[0]}${latest.includes('Shout') ? '!' : '.'}` });
  return space;
}

test('a pilot, a note, show --agent and resume --force --args', async () => {
  const { cli, model } = await workspace();
  const pilot = await cli(['run', 'job.js', '--args', '["a","b","c"]', '--pilot', '1']);
  expect(pilot).toMatchObject({ code: 4, stdout: expect.stringContaining('file-a:\na.') });
  const [runId = ''] = /run_\w+/.exec(pilot.stderr) ?? [];
  const noted = await cli(['note', runId, 'Shout', '--finished', '--json']);
  expect(JSON.parse(noted.stdout)).toMatchObject({ status: 'completed', result: ['a!', 'b!', 'c!'] });
  const shown = await cli(['show', runId, '--agent', 'file-a']);
  expect(shown).toMatchObject({ stdout: 'a!\n', stderr: expect.stringContaining('Your note: Shout') });
  const misspelt = await cli(['resume', runId, '--force', 'fil-b']);
  expect(misspelt).toMatchObject({ code: 2, stderr: expect.stringContaining('Nearest: file-b') });
  const again = await cli(['resume', runId, '--force', 'file-b', '--args', '["a","b","d"]']);
  expect(JSON.parse(again.stdout)).toEqual(['a!', 'b!', 'd!']);
  expect(model.requests).toHaveLength(6);
});

test("stop ends another process's run", async () => {
  const { cli, model } = await workspace();
  const asked = Promise.withResolvers<void>();
  model.reply = () => {
    asked.resolve();
    return { pingsOnly: true };
  };
  const running = cli(['run', 'job.js', '--args', '["a"]']);
  await asked.promise;
  const [runId = ''] = /run_\w+/.exec((await cli(['runs'])).stdout) ?? [];
  const widened = await cli(['note', runId, 'Run the tests', '--allow', 'Bash(npm test)']);
  expect(widened).toMatchObject({ code: 2, stderr: expect.stringContaining('no new options') });
  expect((await cli(['note', runId, 'Run the tests'])).code).toBe(0);
  expect(JSON.parse((await cli(['stop', runId, '--json'])).stdout).status).toBe('stopped');
  expect((await running).code).toBe(130);
});

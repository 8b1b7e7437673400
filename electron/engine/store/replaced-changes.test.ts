import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { followPrompt } from '../../../test/support/follow-prompt.ts';
import { META } from '../../../test/support/play-script.ts';
import { createWorld } from '../../../test/support/world.ts';

async function inRepository() {
  const world = await createWorld({ files: { 'a.txt': 'a' }, flags: { allow: ['Edit'] } });
  for (const line of ['init -q', 'add -A', '-c user.name=T -c user.email=t@example.test commit -qm Start'])
    execFileSync('git', line.split(' '), { cwd: world.project, env: world.env });
  world.model.reply = followPrompt;
  const listed = async (runId) =>
    (await world.engine.call('change.list', { runId }))
      .sort((a, b) => a.agentId - b.agentId)
      .map(({ status, files }) => `${files[0]?.path} ${status}`);
  return { world, listed };
}

const writer = (prompt, label) => `await agent('write ${prompt}', { label: '${label}', isolation: 'worktree' });`;

test.each([
  ['its label', writer('new.txt 2', 'x'), ['old.txt dropped', 'new.txt pending']],
  ['one of its files', writer('old.txt 2', 'y'), ['old.txt dropped', 'old.txt pending']],
  ['nothing in common', writer('new.txt 2', 'y'), ['old.txt pending', 'new.txt pending']],
])('the changes of an agent that the script no longer calls, once another has %s', async (_, edited, expected) => {
  const { world, listed } = await inRepository();
  const { runId } = await world.run(META + writer('old.txt 1', 'x'));
  await world.engine.call('run.relaunch', { runId, script: META + edited });
  const { changes } = await world.finish(runId);
  expect(await listed(runId)).toEqual(expected);
  expect(changes.pending).toBe(expected.filter((each) => each.endsWith('pending')).length);
});

test('they wait again when the script goes back to its old prompt', async () => {
  const { world, listed } = await inRepository();
  const first = META + writer('old.txt 1', 'x');
  const { runId } = await world.run(first);
  for (const script of [META + writer('new.txt 2', 'x'), first]) {
    await world.engine.call('run.relaunch', { runId, script });
    await world.finish(runId);
  }
  expect(await listed(runId)).toEqual(['old.txt pending', 'new.txt dropped']);
});

test("a note that changes a planner's answer is priced with its workers, and replaces their changes", async () => {
  const { world, listed } = await inRepository();
  world.model.reply = (request) => (request.prompt === 'plan' ? { text: `v${request.turn}` } : followPrompt(request));
  const script = `${META}const plan = await agent('plan', { phase: 'Plan' }); await fanout.files('*');
    await pipeline([1, 2, 3], (n) => agent('write ' + plan + n + ' x; ', { label: 'n' + n, phase: 'Do', isolation: 'worktree' }))`;
  const { runId } = await world.engine.call('run.start', { workflow: { script }, pilot: 1 });
  expect((await world.finish(runId)).pause?.phase).toBe('Do');
  const dependents = async (phase?) =>
    (await world.engine.call('run.previewNote', { runId, phase, finished: true })).dependents.agents;
  expect([await dependents(), await dependents('Do')]).toEqual([1, 0]);
  await world.engine.call('run.note', { runId, text: 'Think again', finished: true, pilot: 1 });
  await world.finish(runId);
  expect(await listed(runId)).toEqual(['v01 dropped', 'v11 pending']);
});

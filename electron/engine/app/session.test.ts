import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createWorld } from '../../../test/support/world.ts';
import { APP_ROOT } from '../../../test/support/workspace.ts';
import { systemClock } from '../system/clock.ts';
import { startEngine } from './engine.ts';

const META = "export const meta = { name: 'test', description: 'A test' }\n";
const WRITE = `${META}return agent('Write a file')`;

async function openTwoProjects() {
  const world = await createWorld();
  const time = { skippedMs: 0 };
  const clock = { ...systemClock, steadyNow: () => systemClock.steadyNow() + time.skippedMs };
  const engine = startEngine({ appRoot: APP_ROOT, env: world.env, clock });
  onTestFinished(() => engine.close());
  const other = path.join(world.userHome, 'other');
  fs.mkdirSync(other);
  function open(project, options = {}) {
    const client = engine.openSession({ host: 'terminal', project, ...options });
    const events = [];
    client.subscribe((batch) => events.push(...batch.events));
    const start = (script) => client.call('run.start', { workflow: { script } });
    return { ...client, events, start, snapshot: () => client.call('app.snapshot', {}) };
  }
  return { world, engine, time, other, open };
}

test('each session has its own project, flags and approver, and hears nothing of the others', async () => {
  const { world, other, open } = await openTwoProjects();
  const write = { name: 'Write', input: { file_path: 'out.txt', content: 'x' } };
  world.model.reply = ({ turn }) => (turn === 0 ? { tools: [write] } : { text: 'Done' });
  const asked = open(world.project, { canAsk: true });
  const unasked = open(other, { flags: { runCapUsd: 3 } });
  const [first, second] = [await asked.start(WRITE), await unasked.start(WRITE)];
  const { id: groupId, requests } = await vi.waitUntil(async () => (await asked.snapshot()).approvals[0], 20_000);

  expect(await unasked.call('run.wait', second)).toMatchObject({ project: other, denialCount: 1, capUsd: 3 });
  expect(await unasked.snapshot()).toMatchObject({ approvals: [], runs: [{ id: second.runId }] });
  await asked.call('approval.answer', { groupId, requestIds: requests.map(({ id }) => id), answer: 'once' });
  expect((await asked.call('run.wait', first)).capUsd).not.toBe(3);

  expect([world.project, other].map((root) => fs.existsSync(path.join(root, 'out.txt')))).toEqual([true, false]);
  const heard = ({ events }) => [first, second].map(({ runId }) => JSON.stringify(events).includes(runId));
  expect([...heard(asked), ...heard(unasked)]).toEqual([true, false, false, true]);
});

test('a run outlives its session, and a session in another project hears of it once it names it', async () => {
  const { world, other, open } = await openTwoProjects();
  const [starter, follower] = [open(world.project), open(other)];
  const run = await starter.start(`${META}return agent('Say hello')`);
  await starter.close();
  await expect(starter.snapshot()).rejects.toMatchObject({ code: 'closed' });
  await follower.call('run.wait', run);
  expect(follower.events.findLast(({ type }) => type === 'run.updated').run.status).toBe('completed');
});

test('a command sees a file that changed during a burst of reads', async () => {
  const { world, open } = await openTwoProjects();
  const client = open(world.project);
  for (let read = 0; read < 200; read++) client.session.config().settings();
  world.write('.claude/settings.json', '{ "disableWorkflows": true }');
  expect((await client.snapshot()).project.workflowsEnabled).toBe(false);
});

test('an idle conversation and a project that was left are freed, and come back when needed', async () => {
  const { world, time, other, open } = await openTwoProjects();
  const client = open(world.project);
  const { id: conversationId } = await client.call('conversation.create', {});
  const left = client.session.project();
  await client.call('project.open', { path: other });
  const current = client.session.project();

  time.skippedMs = 31 * 60_000;
  await client.snapshot();
  expect(client.session.chat.loadedRoots()).toEqual([]);
  expect(client.session.project()).toBe(current);
  expect(client.session.chat.conversation(conversationId).project).not.toBe(left);
  await client.call('conversation.send', { conversationId, text: 'Hello' });
  await client.call('conversation.wait', { conversationId });
  expect((await client.call('conversation.open', { conversationId })).items.at(-1).content.kind).toBe('assistant');
});

test("what was built for one call's flags is freed while its folder stays open, unless a run still uses it", async () => {
  const { world, time, open } = await openTwoProjects();
  const answer = Promise.withResolvers();
  world.model.reply = () => answer.promise;
  const client = open(world.project);
  const { projects } = client.session.services;
  const [idleFlags, busyFlags] = [{ allow: ['Edit'] }, { allow: ['Bash'] }];
  const caller = open(world.project, { flags: busyFlags });
  const { runId } = await caller.start(WRITE);
  await caller.close();
  const [idle, busy] = [idleFlags, busyFlags].map((flags) => projects.get(world.project, flags));

  time.skippedMs = 31 * 60_000;
  await client.snapshot();
  expect(projects.get(world.project, idleFlags).config).not.toBe(idle.config);
  expect(projects.get(world.project, busyFlags)).toBe(busy);
  answer.resolve({ text: 'done' });
  expect(await client.call('run.wait', { runId })).toMatchObject({ status: 'completed' });
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { testConversation, openConversation, PATIENT } from '../../../../test/support/layers/conversation.ts';
import { signalProcess } from '../../system/platform/process-tree.ts';

const SCRIPT = `export const meta = { name: 'write', description: 'Writes files' };
for (const name of ['a.txt', 'b.txt']) await agent(name, args ?? {});`;
const FOLDER_SETTINGS = JSON.stringify({ ultracode: true, permissions: { defaultMode: 'acceptEdits' } });

/** Two agents write a file each, in turn. The second waits for `release` before it tries. */
async function writers({ files = {}, ...options } = {}) {
  const talk = await testConversation({ ...options, files: { '.claude/workflows/write.js': SCRIPT, ...files } });
  const { world } = talk;
  const [reached, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  talk.agents.reply = async ({ turn, prompt }) => {
    if (turn > 0) return { text: 'Done.' };
    if (prompt === 'b.txt') await (reached.resolve(), gate.promise);
    return { tools: [{ name: 'Write', input: { file_path: prompt, content: 'x' } }] };
  };
  return {
    ...talk,
    reached: reached.promise,
    release: gate.resolve,
    runId: () => world.engine.runs.search(world.project, {})[0].id,
    setMode: (mode, conversationId = talk.conversationId) =>
      world.engine.call('conversation.configure', { conversationId, mode }),
    /** Lets the second agent go on, and says what became of its write. */
    async secondWrite(engine = world.engine) {
      gate.resolve();
      return vi.waitUntil(async () => {
        const { approvals, runs } = await engine.call('app.snapshot', {});
        if (approvals.length > 0) return 'asked';
        return runs[0].status === 'completed' && (fs.existsSync(path.join(world.project, 'b.txt')) ? 'made' : 'denied');
      }, PATIENT);
    },
  };
}

test('a run stays in plan mode once its conversation is deleted', async () => {
  const talk = await writers();
  await talk.setMode('bypassPermissions');
  await talk.send('/write');
  await talk.reached;
  await talk.setMode('plan');
  await talk.world.engine.call('conversation.delete', { conversationId: talk.conversationId });
  expect(await talk.secondWrite()).toBe('denied');
});

test('an app that was started in bypass neither overrules a switch to plan nor undoes it at Resume', async () => {
  const talk = await writers({ flags: { mode: 'bypassPermissions' } });
  await talk.send('/write');
  await talk.reached;
  await talk.setMode('plan');
  const engine = await talk.world.restart();
  await engine.call('run.resume', { runId: talk.runId() });
  expect(await talk.secondWrite()).toBe('denied');
});

test('a mode that resume gave a run is not widened by its conversation', async () => {
  const talk = await writers({ flags: { mode: 'acceptEdits', allow: ['Workflow'] } });
  await talk.send('/write');
  await talk.reached;
  await talk.world.restart();
  await talk.world.open({ host: 'terminal', flags: { mode: 'plan' } }).runs.resume({ runId: talk.runId() });
  await talk.setMode('bypassPermissions');
  expect(await talk.secondWrite()).toBe('denied');
});

test.each([
  ['keeps its rules', { allow: ['Edit(a.txt)', 'Edit(b.txt)'] }, {}, 'made'],
  ['keeps its rules beside a new one', { allow: ['Edit'] }, { allow: ['WebSearch'] }, 'made'],
  ['gains a rule', { allow: ['Edit(a.txt)'] }, { allow: ['Edit(b.txt)'] }, 'made'],
  ['drops its rules when told to', { allow: ['Edit'] }, { dropFlags: true }, 'denied'],
])('a run that the command line resumes %s', async (_, flags, named, outcome) => {
  const talk = await writers({ flags: { ...flags, concurrency: 3 } });
  const runId = await talk.world.start(SCRIPT);
  await talk.reached;
  await talk.world.restart();
  const command = talk.world.open({ host: 'terminal', flags: named });
  await command.runs.resume({ runId });
  expect(await talk.secondWrite()).toBe(outcome);
  const { config } = command.services.runPorts.projectFor(command.runs.plan(runId));
  expect(config.settings().concurrency).toBe('dropFlags' in named ? 16 : 3);
});

test("the app's own --allow does not reach a run that was started without it", async () => {
  const talk = await writers({ flags: { allow: ['Edit(a.txt)'] } });
  const runId = await talk.world.start(SCRIPT);
  await talk.reached;
  await talk.world.restart();
  const app = talk.world.open({ flags: { allow: ['Edit'] } });
  await app.call('run.resume', { runId });
  expect(await talk.secondWrite(app)).toBe('asked');
});

test.each([
  ['lasts over an interruption', 'none', 'made'],
  ['ends with Stop', 'here', 'asked'],
  ["ends with another process's Stop", 'elsewhere', 'asked'],
])('For this run %s', async (_, stop, outcome) => {
  const { world, ...talk } = await writers();
  const runId = await world.start(SCRIPT);
  const [{ id: groupId, requests }] = (await world.until(({ approvals }) => approvals.length > 0)).approvals;
  await world.engine.call('approval.answer', { groupId, requestIds: [requests[0].id], answer: 'run' });
  await talk.reached;
  if (stop === 'none') await world.restart();
  else {
    await world.engine.call('run.pause', { runId });
    talk.release();
    expect((await world.finish(runId)).status).toBe('paused');
    await (stop === 'here' ? world.engine : world.open()).call('run.stop', { runId });
    await world.engine.call('agent.restart', {
      runId,
      agentId: (await world.engine.call('run.open', { runId })).agents[1].id,
    });
  }
  await world.engine.call('run.resume', { runId });
  expect(await talk.secondWrite()).toBe(outcome);
});

test.each([
  ['in the app', {}],
  ['with --trust', { trust: true }],
])("Stop trusting ends the folder's mode and ultracode, after trust given %s", async (_, flags) => {
  const { world, ...talk } = await writers({ flags, files: { '.claude/settings.json': FOLDER_SETTINGS } });
  if (!('trust' in flags)) await world.engine.call('project.trust', { trusted: true });
  const [folders, own] = [await openConversation(world), await openConversation(world)];
  await talk.setMode('acceptEdits', own.conversationId);
  const options = async ({ conversationId }, engine = world.engine) =>
    (await engine.call('app.snapshot', {})).conversations.find(({ id }) => id === conversationId);
  expect(await options(folders)).toMatchObject({ mode: 'acceptEdits', ultracode: true });
  await folders.send('/write');
  await world.engine.call('launch.answer', { launchId: (await folders.card()).id, answer: 'once' });
  await talk.reached;

  await world.engine.call('project.trust', { trusted: false });
  expect(await options(folders)).toMatchObject({ mode: 'default', ultracode: false });
  expect(await options(own)).toMatchObject({ mode: 'acceptEdits', ultracode: false });
  expect(await talk.secondWrite()).toBe('asked');

  await world.engine.close();
  world.engine = world.open({ flags: {} });
  await world.engine.call('run.resume', { runId: talk.runId() });
  expect(await talk.secondWrite()).toBe('asked');
  expect(await options(folders)).toMatchObject({ mode: 'default', ultracode: false });
});

test("Stop trusting, from another process, ends an agent file's mode and the folder's MCP server", async () => {
  const server = path.join(import.meta.dirname, '../../../../test/support/mcp-server.ts');
  const { world, ...talk } = await writers({
    flags: { trust: true },
    files: {
      '.claude/agents/editor.md': '---\nname: editor\ndescription: Edits\npermissionMode: acceptEdits\n---\nEdit.',
      '.mcp.json': JSON.stringify({ mcpServers: { notes: { command: process.execPath, args: [server, 'pid'] } } }),
    },
  });
  await world.start(SCRIPT, { args: { agentType: 'editor' } });
  await talk.reached;
  const pid = Number(fs.readFileSync(path.join(world.project, 'pid'), 'utf8'));
  expect(signalProcess(pid, 0)).toBe(true);
  await world.open({ flags: {} }).call('project.trust', { trusted: false });
  await vi.waitUntil(() => !signalProcess(pid, 0), PATIENT);
  expect(await talk.secondWrite()).toBe('asked');
});

test('a run keeps its --max-daily-cost in the app, until the user sets a daily cap there', async () => {
  const { world, release } = await writers({ flags: { allow: ['Edit'], dailyCapUsd: 0.000_01 } });
  release();
  const { runId } = await world.run(SCRIPT);
  world.engine = world.open({ flags: {} });
  await world.engine.call('run.resume', { runId });
  expect((await world.finish(runId)).pause?.kind).toBe('dailyCap');
  await world.engine.call('setting.set', { key: 'dailyCapUsd', value: 5 });
  await world.engine.call('run.resume', { runId });
  expect((await world.finish(runId)).status).toBe('completed');
});

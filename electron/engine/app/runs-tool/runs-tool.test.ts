import { expect, test, vi } from 'vitest';
import { PATIENT, testConversation, workflowCall } from '../../../../test/support/layers/conversation.ts';
import { META } from '../../../../test/support/play-script.ts';
import { createWorld } from '../../../../test/support/world.ts';

const env = { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0' };
const TWO = `${META}return parallel(['a', 'b'].map((x) => () => agent(x, { label: x })))`;
const runsCall = (input) => ({ tools: [{ name: 'Runs', input }] });
const write = (file_path) => ({ name: 'Write', input: { file_path, content: `in ${file_path}` } });

test('in mid-run the model reads the answers so far, and its note reaches the rest once the user approves', async () => {
  const { world, conversationId, ...talk } = await testConversation({ env });
  const gate = Promise.withResolvers<void>();
  talk.agents.reply = async ({ prompt, latest }) => {
    if (prompt === 'b') await gate.promise;
    return { text: latest.includes('Skip the test files') ? 'skipped' : `found in ${prompt}` };
  };
  talk.replies.push(workflowCall({ script: TWO }));
  await talk.send('Use a workflow');
  await world.engine.call('launch.answer', { launchId: (await talk.card()).id, answer: 'once' });
  const { runId } = await vi.waitUntil(() => talk.reports().find(({ agents }) => agents.done === 1), PATIENT);
  await world.engine.chat.replied(conversationId);
  talk.replies.push(runsCall({ action: 'answers', runId, agent: null }));
  talk.replies.push(runsCall({ action: 'note', runId, text: 'Skip the test files' }));
  await talk.send('What have they found so far? Tell them to skip the test files');
  const group = await vi.waitUntil(async () => (await world.engine.call('app.snapshot', {})).approvals[0], PATIENT);
  expect(talk.heard().at(-1)).toMatch(/## a.*done\nfound in a\n\n## b.*running/);
  expect(await world.engine.call('run.notes', { runId })).toEqual([]);
  await world.engine.call('approval.answer', { groupId: group.id, requestIds: [group.requests[0].id], answer: 'once' });
  await world.engine.chat.replied(conversationId);
  gate.resolve();
  await talk.idle();
  expect(talk.heard().at(-1)).toContain('["found in a","skipped"]');
  await world.engine.call('run.delete', { runId });
  await talk.say('And now?');
  expect(JSON.stringify(world.model.requests.at(-1).body)).not.toContain('found in a');
});

test('the pages of a long result join to the whole of it', async () => {
  const world = await createWorld();
  const { runId, result } = await world.run(`${META}return 'a' + '😀'.repeat(30000)`);
  let [whole, offset] = ['', '0'];
  while (offset) {
    const { content } = await world.engine.call('run.callTool', { input: { action: 'result', runId, offset } });
    whole += content.slice(0, content.lastIndexOf('\n'));
    offset = /offset (\d+)/.exec(content)?.[1];
  }
  expect(whole).toBe(result);
});

test('a retry needs what a launch needs, and a note borrows no permissions from its run', async () => {
  const world = await createWorld({ env, host: 'terminal' });
  world.model.reply = ({ turn }) => (turn === 0 ? { tools: [write('a.txt'), write('b.txt')] } : { text: 'ok' });
  const { runId } = await world.run(`${META}return agent('a', { label: 'a' })`);
  const use = async (allow, input) =>
    (await world.open({ flags: { allow } }).call('run.callTool', { input: { runId, ...input } })).content;
  expect(await use([], { action: 'status' })).toContain('Denied: Edit');
  expect(await use(['Edit'], { action: 'retry' })).toContain('The allow rule Workflow would permit it');
  expect(await use(['Edit', 'Workflow'], { action: 'retry' })).toContain('is running');
  expect(await world.finish(runId)).toMatchObject({ denials: [], changes: { files: ['a.txt', 'b.txt'] } });
  expect(await use(['Workflow'], { action: 'note', text: 'More', finished: true })).toMatch(/nobody can.*: Edit/);
  expect(await use([], { action: 'transcript', agent: 'A' })).toMatch(/Prompt: a.*Write.*Agent: ok/s);
  expect(await use([], { action: 'list' })).toContain(runId);
  expect(await use([], { action: 'status', runId: 'wf' })).toContain(`Nearest: ${runId}`);
  expect(await use([], { action: 'status', wait: true })).toContain('no parameter wait');
  expect(await use([], { action: 'changes', agent: 'a' })).toContain('+in b.txt');
  world.write('.claude/settings.json', JSON.stringify({ permissions: { deny: ['Read(./b.txt)'] } }));
  expect(await use([], { action: 'changes', agent: 'a' })).not.toContain('+in b.txt');
});

test('pause and stop act on a run under way, and no pause is promised of one at rest', async () => {
  const world = await createWorld({ env });
  const [asked, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  world.model.reply = async () => {
    asked.resolve();
    await gate.promise;
    return { text: 'ok' };
  };
  const runId = await world.start(`${META}await agent('a'); return agent('b')`);
  const use = async (action) => (await world.engine.call('run.callTool', { input: { action, runId } })).content;
  await asked.promise;
  expect(await use('pause')).toContain('pauses once');
  gate.resolve();
  expect((await world.engine.runs.settled(runId)).status).toBe('paused');
  expect(await use('stop')).toContain('is stopped, with 1 of');
  expect(await use('pause')).toContain('is stopped, so there is nothing to pause');
});

test('a retry says that it does not answer the question that the run waits on', async () => {
  const world = await createWorld({ host: 'terminal', flags: { allow: ['Workflow'] } });
  const { runId } = await world.run(`${META}return fanout.ask('Which name?')`);
  const { content } = await world.engine.call('run.callTool', { input: { action: 'retry', runId } });
  expect(content).toContain('only the user can answer');
  expect((await world.finish(runId)).pause.kind).toBe('question');
});

test('a note that lacks only allow rules is told which, and one that lacks a mode is told that none would do', async () => {
  const allow = ['Edit', 'Bash(npm test)'];
  const { world, ...talk } = await testConversation({ env, host: 'terminal', flags: { allow: ['Workflow'] } });
  async function deniedRules(flags) {
    const other = world.open({ flags });
    const { runId } = await other.call('run.start', { workflow: { script: TWO } });
    await other.runs.settled(runId);
    talk.replies.push(runsCall({ action: 'note', runId, text: 'More', finished: true }));
    await talk.say('Tell them');
    const denials = world.engine.chat.denials(talk.conversationId).splice(0);
    return denials.map(({ rule }) => rule);
  }
  expect(await deniedRules({ allow })).toEqual(allow);
  expect(await deniedRules({ allow, mode: 'acceptEdits' })).toEqual([expect.stringMatching(/^No rule can allow/)]);
});

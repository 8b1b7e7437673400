import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Approval, FanoutOptions } from '../../electron/hosts/library/contract.ts';
import { openFanout } from '../../electron/hosts/library/fanout.ts';
import { until } from './desktop-app.ts';
import { expectWorkingLibrary, expectWorkingTypes } from './installed-copy.ts';
import { holdAgents, META } from './test-client.ts';
import { APP_ROOT, createWorkspace, type Workspace } from '../support/workspace.ts';

const ONE = { script: `${META}return await agent('one', { label: 'one' })` };
const WRITE = { name: 'Write', input: { file_path: 'note.txt', content: 'hello' } };

async function workspace() {
  const space = await createWorkspace();
  onTestFinished(space.close);
  return space;
}

async function open(space: Workspace, options: FanoutOptions = {}) {
  const fanout = await openFanout(
    { project: space.project, env: space.environment(), ...options },
    { appRoot: APP_ROOT },
  );
  onTestFinished(() => fanout.close());
  return fanout;
}

const example = (space: Workspace, name: string, ...args: string[]) =>
  space.launch(args, { bin: path.join(APP_ROOT, 'examples', name) }).ended;

test('a run by path gives its events even to a late reader, and the report that --json prints', async () => {
  const space = await workspace();
  space.write('flow.js', `${META}log('hello')\nawait agent('one')\nreturn args`);
  const run = await (await open(space)).run({ path: 'flow.js' }, { args: { folder: 'src' } });
  const report = await run.report;
  expect(report).toMatchObject({ status: 'completed', result: { folder: 'src' } });
  expect(JSON.parse((await space.cli(['show', run.id, '--json'])).stdout)).toEqual(report);
  const events = await Array.fromAsync(run.events);
  expect(events.flatMap((event) => (event.type === 'run.logged' ? event.lines : []))).toMatchObject([
    { text: 'hello' },
  ]);
  expect(events.findLast((event) => event.type === 'run.updated')?.run.status).toBe('completed');
});

test.each<[string, FanoutOptions['approve'], boolean]>([
  ['no approve', undefined, false],
  ['deny', () => 'deny', false],
  ['a throw', () => Promise.reject(new Error('No.')), false],
  ['an answer that is none', () => true as never, false],
  ['once', () => 'once', true],
])('a write that asks, and meets %s', async (_, approve, isWritten) => {
  const space = await workspace();
  space.model.reply = ({ turn }) => (turn === 0 ? { tools: [WRITE] } : { text: 'ok' });
  const { status } = await (await (await open(space, { approve })).run(ONE)).report;
  expect([status, fs.existsSync(path.join(space.project, 'note.txt'))]).toEqual(['completed', isWritten]);
});

test.each([5, null, 'text', [false]])('args of %j reach the script as they are', async (args) => {
  const run = await (await open(await workspace())).run({ script: `${META}return [args]` }, { args });
  expect((await run.report).result).toEqual([args]);
});

test('options given to one run hold for it alone', async () => {
  const space = await workspace();
  space.model.reply = ({ turn }) => (turn === 0 ? { tools: [WRITE] } : { text: 'ok' });
  const fanout = await open(space);
  const runs = await Promise.all(
    [{ allow: ['Edit'] }, {}, { maxCost: 0.000_001 }].map((each) => fanout.run(ONE, each)),
  );
  expect(await Promise.all(runs.map(({ report }) => report))).toMatchObject([
    { status: 'completed', denials: [] },
    { status: 'completed', denials: [{ label: 'one' }] },
    { status: 'paused', pause: { kind: 'runCap' } },
  ]);
  const resumed = await fanout.resume(runs[2]?.id ?? '', { maxCost: 5, allow: ['Edit'] });
  expect(await resumed.report).toMatchObject({ status: 'completed', denials: [] });
});

test('stop and close each settle the report, and the run can be resumed', async () => {
  const space = await workspace();
  const release = holdAgents(space);
  const fanout = await open(space);
  const first = await fanout.run(ONE);
  await until(() => space.model.requests.length === 1);
  expect((await first.stop()).status).toBe('stopped');
  const second = await fanout.resume(first.id);
  await fanout.close();
  expect((await second.report).status).toBe('interrupted');
  await expect(fanout.run(ONE)).rejects.toThrow('closed');
  release();
  expect(await (await (await open(space)).resume(first.id)).report).toMatchObject({ result: 'ok' });
});

test('ask puts a launch to approve', async () => {
  const space = await workspace();
  space.model.reply = ({ isChat, turn }) =>
    isChat && turn === 0 ? { tools: [{ name: 'Workflow', input: ONE }] } : { text: 'ok' };
  const asked: Approval[] = [];
  const fanout = await open(space, { approve: (request) => (asked.push(request) === 1 ? 'deny' : 'once') });
  expect(await fanout.ask('Use a workflow')).toMatchObject({ runs: [] });
  expect(await fanout.ask('Use a workflow')).toMatchObject({ result: 'ok', runs: [{ status: 'completed' }] });
  expect(asked).toMatchObject([{ kind: 'launch', meta: { name: 'probe' } }, { kind: 'launch' }]);
  const ran = await example(space, 'ask.js', 'Use a workflow');
  expect(ran).toEqual({ code: 0, stdout: 'ok\n', stderr: 'probe wants 1 agents.\n' });
});

test('bad options are refused, by name', async () => {
  const space = await workspace();
  await expect(open(space, { project: path.join(space.root, 'gone') })).rejects.toThrow('gone');
  await expect(open(space, { approve: 'once' as never })).rejects.toThrow('approve must be a function');
  const fanout = await open(space);
  const refusals: [object, string][] = [
    [{ maxcost: 5 }, '"maxcost": write maxCost'],
    [{ maxCost: '5' }, 'maxCost must be a number.'],
    [{ concurrency: 0 }, 'concurrency must be at least 1.'],
    [{ allow: ['Edit,Bash'] }, 'several rules'],
    [{ account: 'work' }, 'createFanout'],
    [{ addDirs: ['gone'] }, 'no folder at'],
    [{ args: 1n }, 'args must be a value that JSON'],
  ];
  for (const [options, message] of refusals) await expect(fanout.run(ONE, options)).rejects.toThrow(message);
  await expect(fanout.run({ name: 'x' } as never)).rejects.toThrow('{ script } or { path }');
  await expect(fanout.resume(5)).rejects.toThrow('runId must be text.');
  await expect(fanout.format('none', 'pdf')).rejects.toThrow('Check the format. It must be one of sarif, markdown.');
  await expect(fanout.resume('none')).rejects.toThrow('none');
  expect(space.model.requests).toEqual([]);
});

test.runIf(process.platform === 'linux')('two projects share a process, and leave it as it was', async () => {
  const space = await workspace();
  const command = 'pwd > where.txt; touch ../outside.txt';
  space.model.reply = ({ turn }) => (turn === 0 ? { tools: [{ name: 'Bash', input: { command } }] } : { text: 'ok' });
  const projects = ['a', 'b'].map((name) => path.dirname(space.write(`${name}/keep`, '')));
  const bin = space.write(
    'two.mjs',
    `import v8 from 'node:v8';
    const state = () => JSON.stringify([process.env, process.cwd(), v8.cachedDataVersionTag(),
      ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGTSTP', 'uncaughtException', 'unhandledRejection'].map((name) => process.listenerCount(name))]);
    const before = state();
    const { createFanout } = await import(${JSON.stringify(path.join(APP_ROOT, 'dist/index.js'))});
    const [a, b] = await Promise.all(${JSON.stringify(projects)}.map((project) => createFanout({ project, allow: ['Bash'] })));
    const run = async (fanout) => (await (await fanout.run(${JSON.stringify(ONE)})).report).status;
    const statuses = await Promise.all([run(a), run(b)]);
    await a.close();
    console.log(...statuses, await run(b), state() === before);
    await b.close();`,
  );
  const ran = await space.launch([], { bin }).ended;
  expect(ran).toEqual({ code: 0, stdout: 'completed completed completed true\n', stderr: '' });
  expect(projects.map((folder) => fs.readFileSync(path.join(folder, 'where.txt'), 'utf8').trim())).toEqual(projects);
  expect(fs.existsSync(path.join(space.project, 'outside.txt'))).toBe(false);
});

test('the example that audits a folder', async () => {
  const space = await workspace();
  for (const name of ['a', 'b']) space.write(`src/${name}.ts`, 'export {};');
  space.model.reply = () => ({ tools: [{ name: 'StructuredOutput', input: { findings: [] } }] });
  const { code, stdout, stderr } = await example(space, 'audit.js');
  expect([code, stderr]).toEqual([0, expect.stringContaining('2 of 2 done')]);
  expect(JSON.parse(stdout)).toMatchObject({ findings: [], notAudited: [] });
});

test('the example that pauses and resumes', async () => expectWorkingLibrary(await workspace(), APP_ROOT));

test('the types need nothing but zod', async () => {
  const space = await workspace();
  for (const part of ['package.json', 'dist/types']) {
    fs.cpSync(path.join(APP_ROOT, part), path.join(space.root, 'node_modules/fanout', part), { recursive: true });
  }
  fs.symlinkSync(path.join(APP_ROOT, 'node_modules/zod'), path.join(space.root, 'node_modules/zod'), 'junction');
  await expectWorkingTypes(space, space.root);
});

test('a refusal that nobody catches prints a readable error', async () => {
  const { code, stderr } = await example(await workspace(), 'ask.js');
  expect([code, stderr]).toEqual([1, expect.stringContaining('It must not be blank')]);
  expect(stderr.length).toBeLessThan(3000);
});

import fs from 'node:fs';
import { once } from 'node:events';
import { createServer } from 'node:http';
import path from 'node:path';
import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { META } from '../../../../../test/support/play-script.ts';
import { createWorld, type World } from '../../../../../test/support/world.ts';

const CAUGHT = 'const caught = async (call) => { try { return await call() } catch (error) { return error.message } };';
const unasked = (options: Parameters<typeof createWorld>[0] = {}) => createWorld({ host: 'terminal', ...options });
const textOf = ({ project }: World, name: string) => fs.readFileSync(path.join(project, name), 'utf8');

test('files lists what git would see and the rules allow, as rows that are not agents', async () => {
  const names = ['a.md', 'src/b.ts', 'src/[id]/c.ts', 'src/b.test.ts', 'src/made.ts', 'src/hid/d.ts', '.env', 'é x.md'];
  const world = await unasked({
    files: {
      ...Object.fromEntries(names.map((name) => [name, ''])),
      '.gitignore': 'made.ts',
      '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(./src/hid/**)'] } }),
    },
  });
  const report = await world.run(`${META}return Promise.all([
    fanout.files('**/*.ts', { ignore: '**/*.test.ts' }), fanout.files(['*.md', './a.md', '.e*', 'none/**']),
    fanout.files(['src', '!src/b*']), fanout.files('src/[id]/c.ts')])`);
  const nested = ['src/[id]/c.ts'];
  expect(report.result).toEqual([[...nested, 'src/b.ts'], ['a.md', 'é x.md'], nested, nested]);
  expect(report.agents.total).toBe(0);
  const { agents, run } = await world.engine.call('run.open', { runId: report.runId });
  expect(agents[0]).toMatchObject({ step: 'files', label: 'List **/*.ts', state: { summary: '2 files' } });
  expect(run.phases).toMatchObject([{ title: 'Steps', steps: 4 }]);
});

test('a list of files that has not changed is reused by a relaunch', async () => {
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`src/${n % 12}/${n}.ts`, '']));
  const world = await unasked({ files });
  const { runId } = await world.run(`${META}return fanout.files('src')`);
  await world.engine.call('run.relaunch', { runId });
  await world.engine.runs.settled(runId);
  const { agents } = await world.engine.call('run.open', { runId });
  expect(agents).toMatchObject([{ state: { status: 'done', reused: true } }]);
});

test('read gives the whole text, or throws the cause, which is a failure only if nothing handles it', async () => {
  const files = { 'a.txt': '\uFEFFone\r\ntwo', 'b.bin': 'a\0', big: 'x'.repeat(5 * 2 ** 20 + 1), '.env': 'KEY=1' };
  const world = await unasked({ files });
  fs.writeFileSync(path.join(world.project, 'latin'), Buffer.from([0xe9]));
  const report = await world.run(`${META}${CAUGHT} await pipeline(['lost'], (file) => fanout.read(file))
    return Promise.all(['a.txt', 'b.bin', 'big', 'latin', 'none', '.', '.env'].map((file) => caught(() => fanout.read(file))))`);
  const causes = [/binary/, /5 MiB/, /not valid UTF-8/, /none does not exist/, /folder/, /denied/];
  expect(report.result).toEqual(['one\r\ntwo', ...causes.map((cause) => expect.stringMatching(cause))]);
  expect(report.failures).toMatchObject([{ message: 'fanout.read(): lost does not exist.' }]);
  expect(report.denials).toEqual([{ label: 'Read .env', rule: 'Read(./.env)' }]);
});

test('hooks judge a step as they do an agent’s call', async () => {
  const world = await unasked({ files: { 'open.txt': 'seen', 'shut.txt': 'unseen' } });
  const hookOn = (command: string) => [{ matcher: 'Read', hooks: [{ type: 'command', command }] }];
  const hooks = {
    PreToolUse: hookOn('if grep -q shut.txt; then echo Not that one >&2; exit 2; fi'),
    PostToolUse: hookOn('echo Advice for a model >&2; exit 2'),
  };
  world.write(path.join(world.userHome, '.claude', 'settings.json'), JSON.stringify({ hooks }));
  const { result } = await world.run(
    `${META}${CAUGHT} return [await fanout.read('open.txt'), await caught(() => fanout.read('shut.txt'))]`,
  );
  expect(result).toEqual(['seen', expect.stringContaining('Not that one')]);
});

const BAD_CALLS = [
  'fanout.read(4)',
  'fanout.files([null])',
  "fanout.shell('ls', { timeout: 5 })",
  "fanout.shell('ls', { timeoutMs: 1e9 })",
  "fanout.fetch('file:///a')",
  "fanout.ask('Go?', { choices: [] })",
  'fanout.fail()',
];

test('a bad argument throws at its line, even with no await', async () => {
  const world = await unasked();
  for (const call of BAD_CALLS)
    expect((await world.run(`${META}\n${call}`)).error).toMatch(/Error: fanout\.\w+\(\) .*\(line 3\)$/);
});

test('a script may have its own variable named fanout', async () => {
  const world = await unasked();
  expect((await world.run(`${META}const fanout = 3; return fanout`)).result).toBe(3);
  const scripts = [
    'const fanout = 3; fanout',
    '[1].map((fanout) => fanout)',
    "typeof fanout && fanout.read('a')",
    "fanout.read('a')",
  ];
  const marks = scripts.map((body) => world.plan(META + body).script.meta.runsOnlyHere);
  expect(marks).toEqual([undefined, undefined, undefined, true]);
});

test('shell gives the exit code and both streams, is judged as Bash, and is not run again by a resume', async () => {
  const world = await unasked({ flags: { allow: ['Bash(sh *)', 'Bash(sleep *)'] } });
  world.write('job.sh', 'echo ran >> log; echo out; echo err >&2; exit 3');
  const report = await world.run(`${META}${CAUGHT} fanout.fail('Too red')
    return [await fanout.shell('sh job.sh'), await fanout.shell('sleep 60', { timeoutMs: 50 }), await caught(() => fanout.shell('npm test'))]`);
  expect(report).toMatchObject({
    result: [
      { exitCode: 3, stdout: 'out\n', stderr: 'err\n', timedOut: false },
      { exitCode: 124, timedOut: true },
      expect.stringMatching(/denied.*Bash\(npm test/),
    ],
    notPassing: ['Too red'],
  });
  await world.engine.call('run.resume', { runId: report.runId });
  expect(await world.finish(report.runId)).toMatchObject({ result: report.result, notPassing: ['Too red'] });
  expect(textOf(world, 'log')).toBe('ran\n');
});

test('a command that was cut off is repeated only once the user says so', async () => {
  const world = await unasked({ flags: { allow: ['Bash(sh *)'] } });
  world.write('job.sh', '[ -f log ] && exit; echo ran >> log; sleep 60');
  const runId = await world.start(`${META}return (await fanout.shell('sh job.sh')).exitCode`);
  await expect.poll(() => fs.existsSync(path.join(world.project, 'log')), { timeout: 30_000 }).toBe(true);
  world.crash();
  await world.restart();
  const resumed = async () => world.engine.call('run.resume', { runId }).then(() => world.finish(runId));
  const answered = (answer: string) =>
    world.engine.call('run.answer', { runId, answer }).then(() => world.finish(runId));
  expect(await resumed()).toMatchObject({ pause: { kind: 'question' }, questions: [{ details: 'sh job.sh' }] });
  const script = `${META}await fanout.shell('sh -c true'); return (await fanout.shell('sh job.sh')).exitCode`;
  await world.engine.call('run.relaunch', { runId, script });
  expect((await world.finish(runId)).pause?.kind).toBe('question');
  expect((await answered('Do not run it')).error).toMatch(/cut off/);
  expect((await resumed()).pause?.kind).toBe('question');
  expect((await answered('Run it again')).result).toBe(0);
});

test('fetch gives any status, and reaches a local host only under a rule that names it', async () => {
  const server = createServer((_, reply) => reply.writeHead(404, { 'content-type': 'text/html' }).end('<p>Gone</p>'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}/`;
  const fetchWith = async (rule: string) =>
    (await unasked({ flags: { allow: [rule] } })).run(`${META}return fanout.fetch('${url}')`);
  expect((await fetchWith('WebFetch(domain:127.0.0.1)')).result).toEqual({ url, status: 404, text: 'Gone' });
  expect((await fetchWith('WebFetch')).error).toMatch(/local or private/);
});

test('a question lets other branches finish, outlasts a restart, and takes only one of its choices', async () => {
  const world = await createWorld();
  world.model.reply = () => ({ text: 'worked' });
  const { runId, ...waiting } = await world.run(
    `${META}return Promise.all([fanout.ask('Ship?', { choices: ['Yes', 'No'], unattended: 'No' }), agent('a').then(() => agent('b'))])`,
  );
  expect(waiting).toMatchObject({ pause: { kind: 'question', message: 'Ship?' }, agents: { total: 2, done: 2 } });
  await world.engine.close();
  world.engine = world.open({ host: 'terminal' });
  await world.engine.call('run.resume', { runId });
  expect((await world.finish(runId)).pause?.kind).toBe('question');
  const { call } = await world.restart();
  expect((await call('app.snapshot', {})).runs[0]?.questions).toMatchObject([{ choices: ['Yes', 'No'] }]);
  await expect(call('run.answer', { runId, answer: 'maybe' })).rejects.toThrow('"Yes", "No"');
  await call('run.answer', { runId, answer: ' yes' });
  expect((await world.finish(runId)).result).toEqual(['Yes', 'worked']);
  await expect(call('run.answer', { runId, answer: 'No' })).rejects.toThrow('not waiting');
  expect(world.model.requests).toHaveLength(2);
});

test('another process can answer a run that is still at work', async () => {
  const world = await createWorld();
  const runId = await world.start(`${META}setTimeout(() => {}, 1e6); return fanout.ask('Name?')`);
  const other = world.open();
  await expect.poll(() => other.runs.row(runId).questions, { timeout: 30_000 }).toHaveLength(1);
  await other.call('run.answer', { runId, answer: 'Ada' });
  expect((await world.finish(runId)).result).toBe('Ada');
});

test('with no window, a question takes its unattended answer', async () => {
  const world = await unasked();
  expect((await world.run(`${META}return fanout.ask('Go?', { unattended: 'go' })`)).result).toBe('go');
});

test('apply lands finished agents’ changes, names a conflict, and takes in a retried agent', async () => {
  const world = await unasked({ files: { keep: '' }, flags: { allow: ['Edit(./**)'] } });
  execFileSync(
    'sh',
    ['-c', 'git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm a'],
    {
      cwd: world.project,
    },
  );
  let isMended = false;
  world.model.reply = ({ prompt, turn }) => {
    const [, label, file_path] = /<(\w) (\w+)>/.exec(prompt) ?? [];
    if (turn === 0) return { tools: [{ name: 'Write', input: { file_path, content: label } }] };
    return label === 'c' && !isMended ? { status: 400 } : { text: 'done' };
  };
  const { runId, result } = await world.run(`${META}
    await pipeline(['a one', 'b one', 'c two'], (job) => agent('<' + job + '>', { label: job[0], isolation: 'worktree' }))
    return fanout.apply()`);
  const conflicts = [{ label: 'b', files: ['one'] }];
  expect(result).toEqual({ applied: ['a'], conflicts });
  isMended = true;
  await world.engine.call('run.relaunch', { runId, retryFailed: true });
  expect((await world.finish(runId)).result).toEqual({ applied: ['a', 'c'], conflicts });
  expect([textOf(world, 'one'), textOf(world, 'two')]).toEqual(['a', 'c']);
});

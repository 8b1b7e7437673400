import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Heard, Step } from '../../../../test/support/scripted-agent.ts';
import type { PermissionsOptions } from '../../../../test/support/layers/open-permissions.ts';
import { testPermissions } from '../../../../test/support/layers/permissions.ts';
import { Account } from '../../../../shared/protocol/account.ts';
import { createToolbox } from '../../tools/toolbox.ts';
import type { AgentHooks, AgentJob } from '../contract.ts';
import { viewTranscript } from '../transcript-view.ts';
import { askOutside, testOutsideAgent } from './outside-agent.ts';
import { createSupervisor } from '../supervisor.ts';
import { openProjectConfig } from '../../config/project-config.ts';

const AGENT = path.join(import.meta.dirname, '../../../../test/support/scripted-agent.ts');
const SCHEMA = { type: 'object', properties: { count: { type: 'number' } }, required: ['count'] };
const done = (value: unknown) => ({ status: 'done', json: JSON.stringify(value) });
const run = (command: string): Step => ({ ask: { kind: 'execute', title: command, rawInput: { command } } });

async function setUp(turns: Step[][], options: PermissionsOptions & { command?: string[] } = {}) {
  const fixture = testPermissions({ env: { ANTHROPIC_API_KEY: 'dummy-key', EDITOR: 'ed' }, ...options });
  const file = path.join(fixture.base, 'turns.json');
  fixture.write(file, JSON.stringify(turns));
  const account = Account.parse({
    name: 'mine',
    provider: 'acp',
    command: options.command ?? [process.execPath, AGENT, file],
  });
  await fixture.models.accounts.save({ account });
  const toolbox = createToolbox({ ...fixture.ports, setup: openProjectConfig({ ...fixture.ports, flags: {} }) });
  onTestFinished(() => toolbox.close());
  const runAgent = createSupervisor({ ...fixture.ports, toolbox, instructions: () => '' });
  const stop = new AbortController();
  const hooks = {
    signal: stop.signal,
    pauseSignal: new AbortController().signal,
    onState: vi.fn<AgentHooks['onState']>(),
    onOutput: vi.fn<AgentHooks['onOutput']>(),
    onAttemptLost: vi.fn<AgentHooks['onAttemptLost']>(),
    beforeEffect: vi.fn<AgentHooks['beforeEffect']>(),
    onPause: vi.fn<AgentHooks['onPause']>(),
    onDenial: vi.fn<AgentHooks['onDenial']>(),
    notesAfter: () => [],
  };
  const { model } = fixture.models.resolve({
    choice: { model: 'sonnet', account: 'mine' },
    effort: null,
    project: fixture.root,
  });
  const payer = { project: fixture.root, run: { id: 'run-1', agentId: 1, phase: '', capUsd: () => 1 } };
  const start = (
    job: Partial<AgentJob> = {},
    { scope = fixture.scope({ payer }), ...session }: Partial<AgentJob['session'] & Pick<AgentHooks, 'scope'>> = {},
  ) => {
    const basics = { runId: 'run-1', agentId: 1, prompt: 'Count the files', prefixCuts: [], model, effort: null };
    const limits = { maxTurns: 10, stallMs: 60_000, lostAttempts: [] };
    return runAgent(
      {
        ...basics,
        ...limits,
        session: { tools: null, disallowedTools: [], ...session },
        ...job,
      },
      { ...hooks, scope },
    );
  };
  const heard = () =>
    fs
      .readFileSync(`${file}.heard`, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line) as Heard);
  const transcript = () => viewTranscript({ db: fixture.db, root: fixture.root, runId: 'run-1', agentId: 1 });
  return { fixture, account, model, hooks, stop, start, heard, transcript };
}

test('the answer is the last message; its work shows, it counts as having effects, and it gets no key', async () => {
  const { fixture, hooks, start, heard, transcript } = await setUp([
    [{ say: 'Looking.' }, run('ls'), { say: ': two' }],
  ]);
  expect(await start()).toEqual(done('allow_once: two'));
  expect(transcript().entries).toMatchObject([
    { text: 'Looking.' },
    { kind: 'tool', target: 'ls', output: 'ended' },
    { text: 'allow_once: two' },
  ]);
  expect(hooks.onState).toHaveBeenCalledWith({ status: 'running', activity: 'ls' });
  expect(hooks.beforeEffect).toHaveBeenCalled();
  expect(heard()[0]).toMatchObject({ cwd: fixture.root, env: { EDITOR: 'ed' } });
  expect(JSON.stringify(heard())).not.toContain('dummy-key');
});

test('secrets are masked in its answer, its transcript and its text as it streams', async () => {
  const [variable, inFile, inHome] = ['dummy-Variable-0123', 'dummy-InFile-012345', 'dummy-InHome-012345'];
  const call = { toolCallId: 'c', title: `curl ${variable}`, rawInput: { inHome }, status: 'completed' } as const;
  const steps: Step[] = [
    {
      update: { sessionUpdate: 'tool_call', ...call, rawOutput: `${'x'.repeat(14_990)}${inFile}${'y'.repeat(20_000)}` },
    },
    { say: `It is ${variable.slice(0, 12)}` },
    { say: `${variable.slice(12)}.` },
  ];
  const files = { '.env': `API_KEY=${inFile}` };
  const { fixture, hooks, start, transcript } = await setUp([steps], { env: { GITHUB_TOKEN: variable }, files });
  fixture.write(path.join(fixture.places.userHome, '.aws/credentials'), `aws_secret_access_key = ${inHome}`);
  expect(await start()).toEqual(done('It is [secret hidden by Fanout].'));
  expect(JSON.stringify([transcript(), hooks.onOutput.mock.calls, hooks.onState.mock.calls])).not.toContain('dummy-');
});

test('a failed check goes back in the same dialogue', async () => {
  const files = { 'check.sh': '[ -f tried ] && exit; touch tried; echo 3 failing; exit 1' };
  const { start, heard } = await setUp([[{ say: 'First' }], [{ say: 'Second' }]], { files, allow: ['Bash(sh *)'] });
  expect(await start({ check: 'sh check.sh' })).toEqual(done('Second'));
  expect(heard().at(-1)?.prompt).toContain('3 failing');
});

test('an answer that misses the schema is sent back with its fault, five times at most', async () => {
  const mended = await setUp([
    [{ say: 'Two.' }],
    [{ say: '{"count": "two"}' }],
    [{ say: 'Here {it} is:\n```json\n{"count": 2}\n```' }],
  ]);
  expect(await mended.start({ schema: SCHEMA })).toEqual(done({ count: 2 }));
  expect(mended.heard().at(-1)?.prompt).toContain('count');
  const stubborn = await setUp([[{ say: '{}' }]]);
  expect(await stubborn.start({ schema: SCHEMA })).toMatchObject({
    status: 'failed',
    throws: true,
    message: expect.stringContaining('5 answers'),
  });
});

test('our rules judge what it asks about', async () => {
  const edit = (file: string): Step => ({ ask: { kind: 'edit', locations: [{ path: file }] } });
  const search: Step = { ask: { kind: 'search', rawInput: { path: '.' } } };
  const steps = [
    run('npm test'),
    run('rm x'),
    run('make'),
    edit('src/a.ts'),
    edit('.git/config'),
    search,
    { ask: { kind: 'move' } } as const,
  ];
  const { hooks, start, transcript } = await setUp([steps], {
    allow: ['Bash(npm test)', 'Edit'],
    deny: ['Bash(rm *)', 'Read(README.md)'],
  });
  await start();
  const picked = transcript().entries.flatMap((entry) =>
    entry.kind === 'text' ? [entry.text.replace('_once', '')] : [],
  );
  expect(picked.join(' ')).toBe('allow reject reject allow reject reject reject');
  expect(hooks.onDenial).toHaveBeenCalledWith('Bash(make)');
});

test('its request reaches the inbox with the diff, and Always is kept by us rather than by it', async () => {
  const content = [{ type: 'diff' as const, path: 'src/a.ts', oldText: 'a\n', newText: 'b\n' }];
  const { fixture, hooks, start } = await setUp([[{ ask: { kind: 'edit', content } }]], { interactive: true });
  const ending = start();
  const [group] = await fixture.waiting(1);
  expect(group?.requests[0]?.detail).toMatchObject({ kind: 'diff', text: expect.stringContaining('-a\n+b') });
  expect(hooks.onState).toHaveBeenLastCalledWith({ status: 'approval', wants: 'Edit src/a.ts' });
  await fixture.answer('always');
  expect(await ending).toEqual(done('allow_once'));
});

test('Stop ends the agent and all that it started', async () => {
  const { hooks, stop, start, heard } = await setUp([[{ act: 'hangWithChild' }]]);
  const ending = start();
  const child = await new Promise<string>((resolve) => hooks.onOutput.mockImplementation(resolve));
  stop.abort();
  expect(await ending).toEqual({ status: 'suspended' });
  expect(() => process.kill(heard()[0]?.pid ?? NaN, 0)).toThrow('ESRCH');
  await vi.waitFor(() => expect(() => process.kill(Number(child), 0)).toThrow('ESRCH'), { timeout: 30_000 });
});

test.each([
  ['crashOnce', 'lost'],
  ['hangOnce', 'stalled'],
] as const)('after %s it starts again from its prompt, and is told so', async (act, loss) => {
  const { hooks, start, heard, transcript } = await setUp([[{ act }, { say: 'two' }]]);
  expect(await start({ stallMs: 1000 })).toEqual(done('two'));
  expect(hooks.onAttemptLost).toHaveBeenCalledWith(loss);
  expect(heard().at(-1)?.prompt).toContain('earlier attempt');
  expect(transcript().transcripts.length).toBeGreaterThan(1);
});

test('a full disk pauses the run, although the agent goes on to say that it is done', async () => {
  const failed = { toolCallId: 'w', title: 'Write', status: 'failed', rawOutput: 'ENOSPC: no space left' } as const;
  const { start } = await setUp([[{ update: { sessionUpdate: 'tool_call', ...failed } }, { say: 'Done.' }]]);
  expect(await start()).toMatchObject({ status: 'suspended', pause: { kind: 'storage' } });
});

test('a reply that was cut off is a failure, never an answer', async () => {
  const { start } = await setUp([[{ say: 'The first' }, { stop: 'max_tokens' }]]);
  expect(await start()).toMatchObject({ status: 'failed', throws: false });
});

test('the cost that it reports is charged, and no further agent starts past the cap', async () => {
  const cost = (amount: number): Step => ({
    update: { sessionUpdate: 'usage_update', used: 500, size: 1000, cost: { amount, currency: 'USD' } },
  });
  const { fixture, start } = await setUp([[cost(0.5), cost(1.5), { say: 'two' }]]);
  await start();
  expect(fixture.models.ledger.ofRun('run-1')).toMatchObject({ costUsd: 1.5, inputTokens: 500 });
  expect(await start({ agentId: 2 })).toMatchObject({ status: 'suspended', pause: { kind: 'runCap' } });
});

test('restricted tools and plan mode are refused before anything starts', async () => {
  const { fixture, hooks, model, start } = await setUp([[]]);
  const planning = fixture.scope({ mode: () => 'plan' });
  const scopes = [planning, fixture.scope({ readOnly: true }), fixture.scope({ bashClamp: [] })];
  for (const session of [{ tools: ['Read'] }, { disallowedTools: ['Bash'] }, ...scopes.map((scope) => ({ scope }))]) {
    expect(await start({}, session)).toMatchObject({ status: 'failed', throws: true });
  }
  expect(hooks.beforeEffect).not.toHaveBeenCalled();
  await expect(
    askOutside(fixture.ports, { model, prompt: 'Hi', scope: planning, signal: hooks.signal, onText: vi.fn() }),
  ).rejects.toThrow('Plan mode');
});

test('an isolated agent works in its own worktree', async () => {
  const { fixture, start, heard } = await setUp([[{ say: 'two' }]]);
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: fixture.root, env: fixture.env, stdio: 'ignore' });
  git('init');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'Start');
  expect(await start({}, { isolation: 'worktree' })).toEqual(done('two'));
  expect(heard()[0]?.cwd).toContain(fixture.places.home);
});

test("a command that can't start pauses the run, and Test names what is wrong", async () => {
  const missing = await setUp([[]], { command: ['no-such-agent'] });
  expect(await missing.start()).toMatchObject({
    status: 'suspended',
    pause: { kind: 'account', message: expect.stringContaining('no-such-agent') },
  });
  const quits = { ...missing.account, command: ['sh', '-c', 'echo unknown flag >&2; exit 2'] };
  const accounts = [quits, (await setUp([])).account, (await setUp([[]])).account];
  expect(await Promise.all(accounts.map((account) => testOutsideAgent(account, missing.fixture.env)))).toMatchObject([
    { ok: false, cause: 'command', message: expect.stringContaining('unknown flag') },
    { ok: false, cause: 'key' },
    { ok: true, message: expect.stringContaining('Scripted') },
  ]);
});

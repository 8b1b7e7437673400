import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { messagesFormat, serverSentEvent } from '../support/fake-model/anthropic.ts';
import { startFake } from '../support/fake-model/server.ts';
import type { Workspace } from '../support/workspace.ts';
import { fromNpm } from './programs.ts';
import { withAccount } from './with-account.ts';

const SETTINGS = { privacy: { usageStatisticsEnabled: false }, general: { enableAutoUpdate: false } };
const SCHEMA = JSON.stringify({ type: 'object', properties: { said: { type: 'string' } }, required: ['said'] });

// The agent asks for an older model, which takes options that the current ones refuse.
const model = await startFake({ ...messagesFormat(serverSentEvent), refuse: () => undefined });
afterAll(() => model.close());
beforeAll(() => void fromNpm('@qwen-code/qwen-code@0.24.4', 'qwen', '--omit=optional'));

/** The agent starts with an empty environment, its own throw-away home, and the fake as both its model and its proxy. */
function agentFlags({ root, write }: Workspace): string[] {
  const home = path.join(root, 'agent-home');
  write(path.join(home, '.qwen', 'settings.json'), JSON.stringify(SETTINGS));
  const env = {
    PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    ANTHROPIC_API_KEY: model.key,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_MODEL: 'claude-sonnet-4-5',
    HTTPS_PROXY: model.url,
    NO_PROXY: '127.0.0.1',
  };
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [
    '--provider',
    'acp',
    '--',
    'env',
    '-i',
    ...variables,
    process.execPath,
    fromNpm('@qwen-code/qwen-code@0.24.4', 'qwen', '--omit=optional'),
    '--acp',
    '--auth-type',
    'anthropic',
  ];
}

test('Qwen Code passes the account test, and runs a fan-out with text and structured answers', async () => {
  const { cli, run } = await withAccount(agentFlags);
  expect(await cli('account', 'test', 'real')).toMatchObject({ code: 0 });
  model.reply = ({ body }) => ({
    text: JSON.stringify(body.messages).includes('Say it as JSON') ? '{"said": "two"}' : 'one',
  });
  const report = await run(
    `return parallel([() => agent('Say it'), () => agent('Say it as JSON', { schema: ${SCHEMA} })]);`,
  );
  expect(report).toMatchObject({ code: 0, failures: [], result: ['one', { said: 'two' }] });
});

test('Qwen Code takes a note in the session in which it answered', async () => {
  const { cli, run } = await withAccount(agentFlags);
  model.reply = ({ body }) => ({
    text: JSON.stringify(body.messages).includes('first answer') ? 'second' : 'first answer',
  });
  const { runId, result } = await run(`return agent('Say it');`);
  expect(result).toBe('first answer');
  expect(await cli('note', runId, 'Say it again', '--finished')).toMatchObject({ code: 0, stdout: 'second\n' });
});

test.each([
  ['a command', 'run_shell_command', () => ({ command: 'touch made.txt' }), 'Bash(touch made.txt)'],
  ['an edit', 'write_file', (file: string) => ({ file_path: file, content: 'made' }), 'Edit(./**)'],
])("%s of Qwen Code's is denied until our rule allows it", async (_, name, inputFor, rule) => {
  const { workspace, run } = await withAccount(agentFlags);
  const file = path.join(workspace.project, 'made.txt');
  model.reply = (request) =>
    request.turn === 0 && request.hasTool(name) ? { tools: [{ name, input: inputFor(file) }] } : { text: 'finished' };
  const script = `return agent('Make the file');`;
  expect(await run(script)).toMatchObject({ code: 3, denials: [{ rule }] });
  expect(fs.existsSync(file)).toBe(false);
  expect(await run(script, '--allow', rule)).toMatchObject({ code: 0, result: 'finished' });
  expect(fs.existsSync(file)).toBe(true);
});

test('Ctrl+C ends the command that Qwen Code is running', async () => {
  const { workspace } = await withAccount(agentFlags);
  workspace.write('wait.js', `require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 1000);`);
  workspace.write('flow.js', `export const meta = { name: 'flow', description: 'A test' };\nreturn agent('Wait');`);
  model.reply = () => ({ tools: [{ name: 'run_shell_command', input: { command: 'node wait.js' } }] });
  const { child, ended } = workspace.launch(['run', 'flow.js', '--account', 'real', '--allow', 'Bash']);
  const read = () => Number(fs.readFileSync(path.join(workspace.project, 'pid'), 'utf8')) || expect.fail('No pid yet');
  const pid = await vi.waitFor(read, 60_000);
  child.kill('SIGINT');
  expect((await ended).code).toBe(130);
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 10_000);
});

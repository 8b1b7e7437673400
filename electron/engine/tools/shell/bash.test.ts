import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { describe, expect, test } from 'vitest';
import { KEY } from '../../../../test/support/layers/open-tools.ts';
import { serve, testTools } from '../../../../test/support/layers/tools.ts';
import { COMMANDS_AT_ONCE } from './bash.ts';

const isRunning = (command: string) =>
  execFileSync('ps', ['-A', '-o', 'args=']).toString().split('\n').includes(command);

describe.each([true, false])('with sandbox %s', (sandbox) => {
  test('a command gives its output and exit code, capped, and sees no key', async () => {
    const agent = await testTools({ settings: { sandbox } }).agent();
    expect(await agent.fails('Bash', { command: `echo "it's!" >&2; exit 3` })).toBe("it's!\n[Exit code 3]");
    expect(await agent.ok('Bash', { command: 'env' })).not.toContain(KEY);
    const flood = await agent.ok('Bash', { command: 'echo first; yes | head -c 20000000; echo last' });
    expect(flood).toMatch(/^first\n[y\n]+\[[\d,]+ characters left out][y\n]+last\n\[The first and last .*]$/);
    expect(flood.length).toBeLessThan(31_000);
  });

  test('output that is cut can be read from a file, which holds no secret', async () => {
    const files = { '.env': 'API_KEY=s3cret-Value-0123456789\n', 'a.txt': 'a\n', 'server.key': 'a\n' };
    const fixture = testTools({ settings: { sandbox }, files });
    fixture.env.PATH += `:${path.dirname(rgPath)}`;
    const agent = await fixture.agent();
    const cut = await agent.ok('Bash', { command: 'seq 9000; . ./.env; echo $API_KEY; seq 9000' });
    const file_path = /The whole output is in (.*)\. Use/.exec(cut)?.[1];
    expect(await agent.ok('Read', { file_path, offset: 9000, limit: 2 })).toMatch(/9000\t9000\n9001\t\[secret hidden/);
    expect(await agent.ok('Bash', { command: 'rg -uu "^a$|API_KEY" -g "*.{txt,key,env}" .' })).toBe('./a.txt:a');
  });

  test('Stop, a timeout and a plain exit each leave no process behind', async () => {
    const fixture = testTools({ settings: { sandbox } });
    const agent = await fixture.agent();
    const sleeper = `sleep 60.${randomInt(1e9)}`;
    const stop = new AbortController();
    const command = `set -m; (trap '' TERM; ${sleeper}) & ${sleeper}`;
    const running = agent.call('Bash', { command }, { signal: stop.signal });
    await expect.poll(() => isRunning(sleeper), { timeout: 30_000 }).toBe(true);
    stop.abort(new Error('stopped'));
    await expect(running).rejects.toThrow('stopped');
    expect(isRunning(sleeper)).toBe(false);
    expect(await agent.fails('Bash', { command: sleeper, timeout: 200 })).toContain('Ended after 200 ms');
    await agent.ok('Bash', { command: `${sleeper} &` });
    expect(isRunning(sleeper)).toBe(false);
  });
});

test('only so many commands run at once', async () => {
  const fixture = testTools({ settings: { sandbox: false } });
  const agent = await fixture.agent();
  const command = 'echo + >> log; sleep 0.05; echo - >> log';
  await Promise.all(Array.from({ length: COMMANDS_AT_ONCE * 3 }, () => agent.ok('Bash', { command })));
  let running = 0;
  const counts = fixture
    .read('log')
    .trim()
    .split('\n')
    .map((sign) => (running += sign === '+' ? 1 : -1));
  expect(Math.max(...counts)).toBeLessThanOrEqual(COMMANDS_AT_ONCE);
});

test('the sandbox confines writes, and hides the store and denied files', async () => {
  const fixture = testTools({ files: { '.env': 'hidden-token', '.claude/settings.json': '{}' }, deny: ['Read(.env)'] });
  const store = path.join(fixture.places.home, 'fanout.db');
  fixture.write('try.sh', `cat .env; head -c 6 ${store}; echo x > .claude/settings.json; echo x > ../outside`);
  const agent = await fixture.agent();
  const output = await agent.fails('Bash', { command: 'sh try.sh' });
  expect(output).not.toMatch(/hidden-token|SQLite/);
  expect(output).toContain('The sandbox allows writes only');
  expect([fixture.has('../outside'), fixture.read('.claude/settings.json')]).toEqual([false, '{}']);
  expect(await agent.ok('Bash', { command: 'echo in > inside; cat inside; mktemp' })).toMatch(/^in\n.*fanout-shell/);
  const bare = testTools();
  await (
    await bare.agent()
  ).fails('Bash', { command: `sh -c 'echo {} > .mcp.json; mkdir -p .claude; echo {} > .claude/settings.json'` });
  expect(fs.readdirSync(bare.root)).toEqual([]);
});

test('leaving the sandbox takes an ask, whatever the allow rules say', async () => {
  const fixture = testTools({ allow: ['Bash'], interactive: true, settings: { mode: 'default' } });
  const agent = await fixture.agent();
  const running = agent.ok('Bash', { command: 'touch ../outside', unsandboxed: true });
  await expect.poll(() => fixture.approvals.list(), { timeout: 30_000 }).toHaveLength(1);
  expect(fixture.has('../outside')).toBe(false);
  for (const { id, requests } of fixture.approvals.list()) {
    fixture.approvals.answer({ groupId: id, requestIds: requests.map((request) => request.id), answer: 'once' });
  }
  await running;
  expect(fixture.has('../outside')).toBe(true);
});

test('a sandboxed command reaches only approved hosts', async () => {
  const server = await serve((_request, response) => response.end('served'));
  const command = `curl -fsS --noproxy '' http://127.0.0.1:${server.port}/`;
  const settings = { mode: 'default' as const };
  const agent = await testTools({ allow: ['Bash'], settings }).agent();
  expect(await agent.fails('Bash', { command })).toContain('The sandbox blocked 127.0.0.1');
  await agent.fails('Bash', { command: command.replace("''", "'*'") });
  const asked = await agent.call('Bash', { command, hosts: ['127.0.0.1'] });
  expect([asked.deniedRule, server.paths]).toEqual(['WebFetch(domain:127.0.0.1)', []]);

  const allowed = await testTools({ allow: ['Bash', 'WebFetch(domain:127.0.0.1)'], settings }).agent();
  expect(await allowed.ok('Bash', { command, hosts: ['127.0.0.1'] })).toBe('served');
});

test('installing, testing and committing work in the sandbox', async () => {
  const server = await serve((_request, response) => fs.createReadStream(fixture.at('../dep.tgz')).pipe(response));
  const manifest = { scripts: { test: `node -p "require('dep')"` } };
  const files = { 'package.json': JSON.stringify(manifest), '.gitignore': 'node_modules' };
  const fixture = testTools({ files, settings: { sandboxHosts: ['127.0.0.1'] } });
  fixture.write('../package/package.json', '{"name":"dep","version":"1.0.0"}');
  fixture.write('../package/index.js', 'module.exports = "installed"');
  execFileSync('tar', ['czf', 'dep.tgz', 'package'], { cwd: fixture.base });
  fixture.commitAll();
  const url = `http://127.0.0.1:${server.port}`;
  const install = `NO_PROXY= no_proxy= npm install --registry ${url} --no-audit --no-update-notifier ${url}/dep.tgz`;
  const command = `${install} && node --run test && git add -A && git commit -qm Installed`;
  const output = await (await fixture.agent()).ok('Bash', { command });
  expect(output).toContain('installed');
  expect(fixture.git('show', '--format=%s', '--name-only')).toBe('Installed\n\npackage-lock.json\npackage.json');
  expect(fixture.git('status', '--porcelain')).toBe('');
});

test('a commit works from a subfolder and from a worktree of the user’s own, and git’s settings stay closed', async () => {
  const command = 'echo b > a && git commit -qam Inside';
  const tamper = `sh -c 'git config user.name Other || touch "$(git rev-parse --git-common-dir)/hooks/pre-commit"'`;
  const [below, linked] = [testTools({ files: { a: 'a' }, below: 'app' }), testTools()];
  below.commitAll('..');
  below.git('worktree', 'add', linked.root);
  for (const [fixture, folder] of [
    [below, '.'],
    [linked, 'app'],
  ] as const) {
    const agent = await fixture.agent();
    await agent.ok('Bash', { command: `cd ${folder} && ${command}` });
    expect(fixture.git('log', '-1', '--format=%s')).toBe('Inside');
    expect(await agent.fails('Bash', { command: tamper })).toMatch(/read-only|not permitted/i);
  }
});

test('the sandbox’s placeholders get in the way of no ordinary command, however many run', async () => {
  const fixture = testTools({ files: { a: 'a' } });
  fixture.commitAll();
  const agent = await fixture.agent();
  const walk = 'cp -r . "$(mktemp -d)" && grep -rl a . --exclude-dir=.git';
  const outputs = await Promise.all([1, 2, 3, 4, 5, 6].map(() => agent.ok('Bash', { command: walk })));
  expect(new Set(outputs)).toEqual(new Set(['./a']));
  expect(await agent.ok('Bash', { command: 'touch b && git stash -qu && git clean -qfd' })).toBe('[No output]');
  expect(await agent.ok('Bash', { command: 'ls -A' })).toBe('.git\na');
});

test('a conversation’s command doesn’t wait for agents’ commands', async () => {
  const fixture = testTools({ settings: { sandbox: false } });
  const [agent, chat] = [
    await fixture.agent(),
    await fixture.agent(2, { scope: { requester: { label: 'Conversation' } } }),
  ];
  const command = 'touch "begun$$"; until [ -e go ]; do sleep 0.05; done';
  const waiting = Array.from({ length: COMMANDS_AT_ONCE }, () => agent.ok('Bash', { command }));
  await expect.poll(() => fs.readdirSync(fixture.root), { timeout: 30_000 }).toHaveLength(COMMANDS_AT_ONCE);
  await chat.ok('Bash', { command: 'touch go' });
  await Promise.all(waiting);
});

test('a protected path is left alone if the command that was running could not have written it', async () => {
  const fixture = testTools();
  const running = (await fixture.agent()).ok('Bash', { command: 'touch begun; until [ -e go ]; do sleep 0.05; done' });
  await expect.poll(() => fixture.has('begun'), { timeout: 30_000 }).toBe(true);
  for (const name of ['.envrc', 'go']) fixture.write(name, 'mine');
  expect([await running, fixture.read('.envrc')]).toEqual(['[No output]', 'mine']);
});

test('advice fits the cause, and an unknown parameter is refused', async () => {
  const agent = await testTools({ files: { 'a.sh': 'true' } }).agent();
  expect(await agent.fails('Bash', { command: 'echo connect ECONNREFUSED; false' })).toMatch(
    /REFUSED.*Start the server/s,
  );
  expect(await agent.fails('Bash', { command: './a.sh' })).not.toContain('sandbox');
  expect(await agent.ok('Bash', { command: 'echo found | rg ou' })).toBe('found');
  expect(await agent.fails('Bash', { command: 'true', run_in_background: true })).toContain('no parameter run_in');
  expect(await agent.ok('Bash', { command: 'echo $npm_config_update_notifier', run_in_background: false })).toBe(
    'false',
  );
});

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { createTestServer } from '../../../../test/support/mcp-server.ts';
import { KEY, type ToolsOptions } from '../../../../test/support/layers/open-tools.ts';
import { serve, testTools } from '../../../../test/support/layers/tools.ts';
import { signalProcess } from '../../system/platform/process-tree.ts';

const SERVER = path.join(import.meta.dirname, '../../../../test/support/mcp-server.ts');

function withServer(fillers = 0, options: ToolsOptions = {}) {
  const log = path.join(os.tmpdir(), `fanout-mcp-${crypto.randomUUID()}`);
  fs.writeFileSync(log, '');
  onTestFinished(() => fs.rmSync(log));
  const notes = {
    type: 'stdio' as const,
    command: process.execPath,
    args: [SERVER, log, `${fillers}`],
    env: { OWN: 'set' },
  };
  const fixture = testTools({ ...options, settings: { mcpServers: { notes }, ...options.settings } });
  return { fixture, started: () => fs.readFileSync(log, 'utf8').split('\n').filter(Boolean).map(Number) };
}

test('fifty agents share one server, which starts on first use and is gone afterwards', async () => {
  const { fixture, started } = withServer();
  await fixture.agent(0, { tools: ['Read'] });
  await fixture.agent(0, { disallowedTools: ['mcp__notes'] });
  expect(started()).toEqual([]);
  const echoes = Array.from({ length: 50 }, async (_, id) => {
    expect(await (await fixture.agent(id)).ok('mcp__notes__echo', { query: `${id}` })).toBe(`echo ${id}`);
  });
  await Promise.all(echoes);
  expect(started()).toHaveLength(1);
  await fixture.toolbox.close();
  expect(started().filter((pid) => signalProcess(pid, 0))).toEqual([]);
});

test('a server gets no key, its errors reach the model, and it starts again after a crash', async () => {
  const { fixture, started } = withServer(0, { settings: { searchService: 'mcp__notes__echo' } });
  const agent = await fixture.agent();
  const env = await agent.ok('mcp__notes__env', {});
  expect([env.includes(KEY), env.includes('"OWN":"set"')]).toEqual([false, true]);
  expect(await agent.fails('mcp__notes__fail', {})).toBe('it broke');
  await agent.fails('mcp__notes__crash', {});
  expect(await agent.ok('WebSearch', { query: 'again' })).toBe('echo again');
  expect(started()).toHaveLength(2);
});

test('a large tool set is loaded on demand, under the same rules', async () => {
  const { fixture } = withServer(100, { deny: ['mcp__notes__env'] });
  const agent = await fixture.agent(1, { disallowedTools: ['mcp__notes__crash'] });
  expect(agent.names.filter((name) => /mcp/i.test(name))).toEqual(['McpSearch', 'McpCall']);
  expect(JSON.parse(await agent.ok('McpSearch', { query: 'Repeats' }))).toMatchObject({ name: 'mcp__notes__echo' });
  expect(await agent.ok('McpCall', { name: 'mcp__notes__echo', input: { query: 'a' } })).toBe('echo a');
  await agent.fails('McpCall', { name: 'mcp__notes__env' });
  expect(await agent.fails('McpCall', { name: 'mcp__notes__crash' })).toContain('no tool named');
  expect((await fixture.agent(2, { tools: ['mcp__notes__echo'] })).names).toEqual(['mcp__notes__echo']);
});

test('a server that cannot start is named, and the other tools still work', async () => {
  const broken = { type: 'stdio' as const, command: 'sh', args: ['-c', 'echo no token >&2; exit 1'], env: {} };
  const agent = await testTools({ files: { a: 'a' }, settings: { mcpServers: { broken } } }).agent();
  expect(await agent.fails('mcp__broken__any', {})).toContain('broken did not start');
  expect(await agent.ok('Read', { file_path: 'a' })).toBe('1\ta');
});

test('an HTTP server gets its headers', async () => {
  const handler = createMcpHandler(() => createTestServer());
  const { port } = await serve((request, response) => {
    const answer = async () => {
      const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)]);
      const init = { method: request.method, headers, body: (await text(request)) || undefined };
      const reply = await handler.fetch(new Request(`http://127.0.0.1:${port}/`, init));
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    };
    if (request.headers['x-token'] === 'mine') answer().catch(() => response.destroy());
    else response.writeHead(403).end();
  });
  const remote = { type: 'http' as const, url: `http://127.0.0.1:${port}/`, headers: { 'x-token': 'mine' } };
  const agent = await testTools({ settings: { mcpServers: { remote } } }).agent();
  expect(await agent.ok('mcp__remote__echo', { query: 'a' })).toBe('echo a');
});

test('Stop does not wait for a server that never starts', async () => {
  const silent = { type: 'stdio' as const, command: 'sleep', args: ['60'], env: {} };
  const stop = new AbortController();
  const opening = testTools({ settings: { mcpServers: { silent } } }).agent(1, { signal: stop.signal });
  stop.abort(new Error('stopped'));
  await expect(opening).rejects.toThrow('stopped');
});

test('a server and a hook get the user’s secret variables, and the model is not shown them', async () => {
  const hooks = [
    {
      event: 'PreToolUse' as const,
      source: '',
      matcher: 'Read',
      command: 'echo "got $GITHUB_TOKEN" >&2; exit 2',
      timeoutMs: 20_000,
    },
  ];
  const { fixture } = withServer(0, { settings: { hooks } });
  Object.assign(fixture.env, { GITHUB_TOKEN: 'dummy-Value-0123456789' });
  const agent = await fixture.agent();
  expect(await agent.ok('mcp__notes__env', {})).toContain('"GITHUB_TOKEN":"[secret hidden by Fanout]"');
  expect(await agent.fails('Read', { file_path: 'a' })).toContain('got [secret hidden by Fanout]');
});

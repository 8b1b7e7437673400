import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { testTools } from '../../../../test/support/layers/tools.ts';
import { startMcpWebServer } from '../../../../test/support/mcp-web-server.ts';
import { pngOf } from '../../../../test/support/media-files.ts';
import { createWorld } from '../../../../test/support/world.ts';

const LOOKS = `export const meta = { name: 'looks', description: 'Looks' }
return parallel([1, 2, 3].map((n) => () => agent('look ' + n)))`;

async function withTools() {
  const server = await startMcpWebServer();
  onTestFinished(server.close);
  const fixture = testTools({ settings: { mcpServers: { web: { type: 'http', url: server.url, headers: {} } } } });
  return { server, fixture, agent: await fixture.agent() };
}

async function withWorld() {
  const server = await startMcpWebServer({ guarded: true });
  onTestFinished(server.close);
  const world = await createWorld();
  world.model.reply = ({ turn, latest }) =>
    turn ? { text: latest } : { tools: [{ name: 'mcp__web__look', input: {} }] };
  await world.engine.call('setting.set', { key: 'allow', value: ['mcp__web'] });
  await world.engine.call('mcp.add', { name: 'web', target: server.url });
  async function signIn() {
    await fetch(await world.engine.call('mcp.signIn', { name: 'web' }));
    return world.engine.call('mcp.awaitSignIn', { name: 'web' });
  }
  return { server, world, signIn };
}

test('calls go on in one new session when the server ends the old, which is closed in its turn', async () => {
  const { server, fixture, agent } = await withTools();
  for (let round = 0; round < 2; round++) {
    server.sessions.clear();
    await Promise.all(Array.from({ length: 8 }, () => agent.ok('mcp__web__look', {})));
    expect(server.sessions.size).toBe(1);
  }
  await fixture.toolbox.close();
  expect(server.sessions.size).toBe(0);
});

test('the model gets a structured result once, and the pictures that are sound', async () => {
  const { server, agent } = await withTools();
  const answer = (result: object) => {
    server.result = () => result;
    return agent.call('mcp__web__look', {});
  };
  const saying = (text: string) => answer({ content: [{ type: 'text', text }], structuredContent: { jars: 2 } });
  expect((await saying('Counted.')).content).toBe('Counted.\n{"jars":2}');
  expect((await saying('{ "jars": 2 }')).content).toBe('{ "jars": 2 }');
  const data = pngOf(3, 2).toString('base64');
  const content = [data, data.slice(0, 48)].map((each) => ({ type: 'image', mimeType: 'image/jpeg', data: each }));
  expect(await answer({ content })).toEqual({
    isError: false,
    content: '[Picture: image/png, 3×2]\n[A picture was left out. It is damaged or cut short.]',
    media: [{ mediaType: 'image/png', data, width: 3, height: 2 }],
  });
});

test('a sign-in lasts over a restart, is refreshed once for all agents, is never shown, and can be ended', async () => {
  const { server, world, signIn } = await withWorld();
  expect(await world.engine.call('mcp.test', { name: 'web' })).toMatchObject({ status: 'failed', needsSignIn: true });
  expect(await signIn()).toEqual({ status: 'working', tools: 1 });
  const folder = path.join(world.home, 'sign-ins');
  expect(fs.readdirSync(folder).map((file) => fs.statSync(path.join(folder, file)).mode & 0o777)).toEqual([0o600]);

  await world.restart();
  for (let round = 0; round < 2; round++) {
    server.authority.access.clear();
    const result = JSON.stringify((await world.run(LOOKS.replace("'look '", `'look ${round}'`))).result);
    expect(result.match(/seen with \[/g)).toHaveLength(3);
  }
  expect(server.authority.grants).toEqual(['authorization_code', 'refresh_token', 'refresh_token']);

  await world.engine.call('mcp.signOut', { name: 'web' });
  expect(fs.readdirSync(folder)).toEqual([]);
  expect(await world.engine.call('mcp.list', {})).toMatchObject([{ signedIn: false, state: { needsSignIn: true } }]);
});

test('a sign-in that is refused, answered for another or cancelled keeps nothing', async () => {
  const { server, world, signIn } = await withWorld();
  server.authority.consents = false;
  await expect(signIn()).rejects.toThrow('access_denied');
  const callback = new URL(await world.engine.call('mcp.signIn', { name: 'web' })).searchParams.get('redirect_uri');
  expect((await fetch(`${callback}?code=stale&state=another`)).status).toBe(400);
  await world.engine.call('mcp.signOut', { name: 'web' });
  await expect(world.engine.call('mcp.awaitSignIn', { name: 'web' })).rejects.toThrow('cancelled');
  expect(await world.engine.call('mcp.list', {})).toMatchObject([{ signedIn: false }]);
});

test('a registered client signs in at its own port, twice over, and is refreshed with its secret', async () => {
  const { server, world, signIn } = await withWorld();
  const blocker = net.createServer();
  await once(blocker.listen(0, '127.0.0.1'), 'listening');
  const { port } = blocker.address() as net.AddressInfo;
  Object.assign(server.authority, { registers: false, secret: 'dummy-secret' });
  server.authority.redirects.set('ours', [`http://localhost:${port}/callback`]);
  await expect(signIn()).rejects.toThrow('oauth.clientId');

  const configure = async (oauth: object) => {
    const mcpServers = { web: { type: 'http', url: server.url, oauth } };
    world.write(`${world.home}/settings.json`, JSON.stringify({ mcpServers, permissions: { allow: ['mcp__web'] } }));
    await world.restart();
    return (await world.engine.call('setup.report', {})).notHonoured;
  };
  expect(await configure({ callbackPort: 'soon' })).toEqual([expect.stringMatching(/not started.*callbackPort/)]);
  const oauth = { clientId: 'ours', clientSecret: '${UNSET:-dummy-secret}', callbackPort: port, scopes: 'read write' };
  expect(await configure({ ...oauth, authServerMetadataUrl: server.url })).toEqual([
    expect.stringContaining('without its oauth.authServerMetadataUrl'),
  ]);
  await expect(signIn()).rejects.toThrow(`using its callback port, ${port}`);
  await once(blocker.close(), 'close');

  const abandoned = new URL(await world.engine.call('mcp.signIn', { name: 'web' }));
  expect(abandoned.searchParams.get('scope')).toBe('read write');
  expect(await signIn()).toEqual({ status: 'working', tools: 1 });
  server.authority.access.clear();
  await world.run(LOOKS);
  expect(server.authority.grants).toEqual(['authorization_code', 'refresh_token']);
});

test("a run's log names each failed server once, with its cause and without its secret", async () => {
  const { world } = await withWorld();
  const target = `sh -c 'echo "bad token $API_TOKEN" >&2; exit 1'`;
  await world.engine.call('mcp.add', { name: 'local', target, extras: '\r\nAPI_TOKEN=dummy-Value-0123456789\r\n' });
  const lines: string[] = [];
  world.engine.subscribe(({ events }) => {
    for (const event of events) if (event.type === 'run.logged') lines.push(...event.lines.map(({ text }) => text));
  });
  await world.run(LOOKS);
  await world.engine.call('app.snapshot', {});
  expect(lines.filter((line) => line.startsWith('The MCP server'))).toEqual([
    expect.stringContaining('web needs you to sign in'),
    expect.stringMatching(/local did not start.*bad token \[secret hidden/s),
  ]);
});

test('a server that is badly written or already there is refused, and removing one keeps the rest', async () => {
  const { world, signIn } = await withWorld();
  const add = (name: string, target: string, extras = '') => world.engine.call('mcp.add', { name, target, extras });
  await expect(add('WEB', 'node a.js')).rejects.toThrow('already');
  await expect(add('a__b', 'node a.js')).rejects.toThrow('name');
  await expect(add('a', 'node "a.js')).rejects.toThrow('quote');
  await expect(add('a', 'ws://127.0.0.1')).rejects.toThrow('http');
  await expect(add('a', 'node a.js', 'A=1\nB')).rejects.toThrow('line 2');
  await add('unset', 'node ${NOT_SET}');
  await signIn();
  await world.engine.call('mcp.remove', { name: 'web' });
  expect(fs.readdirSync(path.join(world.home, 'sign-ins'))).toEqual([]);
  expect(await world.engine.call('mcp.list', {})).toMatchObject([
    { name: 'unset', state: { status: 'off', message: expect.stringContaining('NOT_SET') } },
  ]);
});

import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

type Reply = [status: number, body?: unknown, headers?: Record<string, string>];

/** An OAuth 2.1 authorisation server: discovery, registration, PKCE, and refresh tokens that work once. */
function createAuthority(origin: string) {
  const redirects = new Map<string, string[]>();
  const codes = new Map<string, URLSearchParams>();
  const state = {
    access: new Set<string>(),
    refresh: new Set<string>(),
    grants: [] as string[],
    consents: true,
    registers: true,
    secret: null as string | null,
    redirects,
  };
  function authorise(query: URLSearchParams): Reply {
    const redirect = query.get('redirect_uri') ?? '';
    if (!redirects.get(query.get('client_id') ?? '')?.includes(redirect)) return [400];
    const code = randomUUID();
    codes.set(code, query);
    const answer = state.consents ? `code=${code}` : 'error=access_denied';
    return [302, undefined, { location: `${redirect}?${answer}&state=${query.get('state')}` }];
  }
  function grant(form: URLSearchParams): Reply {
    const challenge = codes.get(form.get('code') ?? '')?.get('code_challenge');
    codes.delete(form.get('code') ?? '');
    const isProved = challenge === hash('sha256', form.get('code_verifier') ?? '', 'base64url');
    if (form.get('client_secret') !== state.secret) return [401, { error: 'invalid_client' }];
    if (form.get('resource') !== `${origin}/mcp`) return [400, { error: 'invalid_target' }];
    if (!isProved && !state.refresh.delete(form.get('refresh_token') ?? '')) return [400, { error: 'invalid_grant' }];
    const tokens = { token_type: 'Bearer', access_token: randomUUID(), refresh_token: randomUUID() };
    state.access.add(tokens.access_token);
    state.refresh.add(tokens.refresh_token);
    state.grants.push(form.get('grant_type') ?? '');
    return [200, tokens];
  }
  function answer({ pathname, searchParams }: URL, body: string): Reply {
    if (pathname === '/authorise') return authorise(searchParams);
    if (pathname === '/token') return grant(new URLSearchParams(body));
    if (pathname === '/resource') return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }];
    if (pathname === '/register') {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      redirects.set(client.client_id, client.redirect_uris);
      return [201, client];
    }
    if (pathname !== '/.well-known/oauth-authorization-server') return [404];
    const endpoints = {
      authorization_endpoint: `${origin}/authorise`,
      token_endpoint: `${origin}/token`,
      ...(state.registers && { registration_endpoint: `${origin}/register` }),
      token_endpoint_auth_methods_supported: ['none', 'client_secret_post'],
    };
    return [
      200,
      { issuer: origin, ...endpoints, response_types_supported: ['code'], code_challenge_methods_supported: ['S256'] },
    ];
  }
  return Object.assign(state, { answer });
}

/** An MCP server over HTTP, with sessions and one tool, `look`. With `guarded`, it wants a sign-in. */
export async function startMcpWebServer({ guarded = false } = {}) {
  const listener = http.createServer();
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const server = {
    url: `${origin}/mcp`,
    authority: createAuthority(origin),
    sessions: new Set<string>(),
    result: (token: string): object => ({ content: [{ type: 'text', text: `seen with ${token}` }] }),
    close: () => listener.close().closeAllConnections(),
  };
  function answer({ method: verb, headers }: http.IncomingMessage, body: string): Reply {
    const token = headers.authorization?.replace('Bearer ', '') ?? '';
    const challenge = { 'www-authenticate': `Bearer resource_metadata="${origin}/resource"` };
    if (guarded && !server.authority.access.has(token)) return [401, undefined, challenge];
    const session = String(headers['mcp-session-id']);
    if (verb !== 'POST') return [verb === 'DELETE' && server.sessions.delete(session) ? 200 : 405];
    const { id, method, params } = JSON.parse(body);
    if (method === 'initialize') {
      const begun = randomUUID();
      server.sessions.add(begun);
      const result = {
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: 'web', version: '1' },
      };
      return [200, { jsonrpc: '2.0', id, result }, { 'mcp-session-id': begun }];
    }
    if (!server.sessions.has(session)) return [404];
    if (id === undefined) return [202];
    const tools = [{ name: 'look', inputSchema: { type: 'object' } }];
    return [200, { jsonrpc: '2.0', id, result: method === 'tools/list' ? { tools } : server.result(token) }];
  }
  listener.on('request', (request, response) => {
    const url = new URL(request.url ?? '', origin);
    const respond = (body: string) => {
      const [status, json, headers] =
        url.pathname === '/mcp' ? answer(request, body) : server.authority.answer(url, body);
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(json));
    };
    text(request).then(respond, () => response.destroy());
  });
  return server;
}

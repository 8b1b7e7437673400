import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type {
  FetchLike,
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { Problem } from '../../../../shared/problem.ts';
import type { OAuthSettings } from '../../config/settings/settings-shape.ts';
import { hasCode } from '../../system/file-errors.ts';
import { untilAborted } from '../../system/deadline.ts';

const REQUEST_DEADLINE_MS = 30_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** All that is kept of a sign-in. */
export interface OAuthCredentials {
  redirectUrl: string;
  discovery?: OAuthDiscoveryState;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

const finishers = new Map<string, (signal: AbortSignal) => Promise<OAuthCredentials>>();

const timedFetch: FetchLike = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_DEADLINE_MS) });

/** These run in the tools' thread. The SDK does the discovery, the registration, PKCE and the token requests. */
export const oauthJobs = {
  beginSignIn,
  /** It must follow every `beginSignIn` that succeeded, since it closes the port. */
  async finishSignIn(id: string, signal: AbortSignal): Promise<OAuthCredentials> {
    const finish = finishers.get(id);
    finishers.delete(id);
    if (!finish) throw new Error(`No sign-in ${id} was begun.`);
    return finish(signal);
  },
  /** `undefined` if only the user can get new tokens. */
  async refreshSignIn({ url, credentials }: { url: string; credentials: OAuthCredentials }) {
    const { auth } = await import('@modelcontextprotocol/client');
    const result = await auth(providerFor(credentials), { serverUrl: url, fetchFn: timedFetch });
    return result === 'AUTHORIZED' ? credentials : undefined;
  },
};

interface SignIn {
  id: string;
  url: string;
  headers: Record<string, string>;
  oauth?: OAuthSettings;
}

/** Returns the address for the user's browser. */
async function beginSignIn({ id, url, headers, oauth = {} }: SignIn) {
  const { auth, extractWWWAuthenticateParams } = await import('@modelcontextprotocol/client');
  // The refusal of a request says where to sign in, and for which scopes.
  const refusal = await timedFetch(url, {
    method: 'POST',
    redirect: 'manual',
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
  });
  await refusal.body?.cancel();
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(refusal);
  const options = { serverUrl: url, resourceMetadataUrl, scope: oauth.scopes || scope, fetchFn: timedFetch };
  const { redirectUrl, state, answer, close } = await listenForBrowser(oauth);
  const credentials: OAuthCredentials = { redirectUrl };
  if (oauth.clientId) credentials.client = { client_id: oauth.clientId, client_secret: oauth.clientSecret };
  let address = '';
  const redirectToAuthorization = (page: URL) => void (address = webAddress(page));
  const provider = { ...providerFor(credentials), state: () => state, redirectToAuthorization };
  await auth(provider, options).catch((error: unknown) => {
    close();
    const authority = credentials.discovery?.authorizationServerMetadata;
    if (credentials.client || !authority || authority.registration_endpoint) throw error;
    throw new Problem('mcp-failed', "it registers no clients by itself. Give the server's entry an oauth.clientId");
  });
  finishers.set(id, async (signal) => {
    const params = await untilAborted(answer, signal).finally(close);
    const authorizationCode = params.get('code');
    if (!authorizationCode) throw new Error(`it was refused (${params.get('error') ?? 'no reason given'})`);
    await auth(provider, { ...options, authorizationCode, iss: params.get('iss') ?? undefined });
    return credentials;
  });
  return address;
}

/** The address comes from the server and is opened for the user, so it may not be a file or a script. */
function webAddress({ protocol, hostname, href }: URL): string {
  if (protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname))) return href;
  throw new Problem('mcp-failed', 'its sign-in page is not an https address');
}

/** Only a request with this sign-in's `state` counts, so no other page can answer in the user's place. */
async function listenForBrowser({ clientId, callbackPort }: OAuthSettings) {
  const state = randomUUID();
  const { promise: answer, resolve } = Promise.withResolvers<URLSearchParams>();
  const server = http.createServer(({ url = '' }, response) => {
    const params = new URLSearchParams(url.slice(url.indexOf('?') + 1));
    const isOurs = params.get('state') === state;
    response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' });
    response.end(isOurs ? 'You can close this page and go back to Fanout.' : 'Fanout did not ask for this sign-in.');
    if (isOurs) resolve(params);
  });
  await once(server.listen(callbackPort ?? 0, '127.0.0.1'), 'listening').catch((error: unknown) => {
    if (!hasCode(error, 'EADDRINUSE')) throw error;
    throw new Problem('mcp-failed', `another program is using its callback port, ${callbackPort}`);
  });
  // A client that was registered for Claude Code has this name in its address, which must match exactly.
  const host = clientId || callbackPort ? 'localhost' : '127.0.0.1';
  const redirectUrl = `http://${host}:${(server.address() as AddressInfo).port}/callback`;
  return { redirectUrl, state, answer, close: () => void server.close() };
}

/** Keeps what the SDK learns in `credentials`. */
function providerFor(credentials: OAuthCredentials): OAuthClientProvider {
  const { redirectUrl } = credentials;
  let verifier = '';
  return {
    redirectUrl,
    sdkLogger: { warn: () => undefined },
    clientMetadata: {
      client_name: 'Fanout',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => credentials.client,
    saveClientInformation: (client) => void (credentials.client = client),
    tokens: () => credentials.tokens,
    saveTokens: (tokens) => void (credentials.tokens = tokens),
    discoveryState: () => credentials.discovery,
    saveDiscoveryState: (discovery) => void (credentials.discovery = discovery),
    codeVerifier: () => verifier,
    saveCodeVerifier: (text) => void (verifier = text),
    redirectToAuthorization: () => undefined,
    invalidateCredentials: () => void (credentials.tokens = undefined),
  };
}

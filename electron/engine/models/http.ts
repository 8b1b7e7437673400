import fs from 'node:fs';
import http from 'node:http';
import { Readable } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { Problem } from '../../../shared/problem.ts';
import type { Env } from '../config/places.ts';
import { createPace } from './limits/pace.ts';
import { systemCertificates } from '../system/platform/certificates.ts';

export type Fetch = (input: string | URL | Request, init?: FetchInit) => Promise<Response>;

export interface FetchInit extends RequestInit {
  /** Fails the request once no byte has arrived for this long. */
  idleTimeoutMs?: number;
}

const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };
const BODILESS_STATUSES = [204, 205, 304];
/** Hundreds of events at once, as arrive when a reply has been waiting to be read. */
const LARGE_CHUNK_BYTES = 8192;
const paceReplies = createPace();
const paceLargeChunks = createPace(2);

/**
 * A `fetch` on `node:http`. It exists because Node's own costs a whole run about a tenth more CPU (`bench/runs.ts`, 1,000
 * one-turn agents), and takes the proxy variables and `NODE_EXTRA_CA_CERTS` from the process rather than from `env`.
 * It follows no redirect, so a key goes only where it was meant to.
 */
export function createFetch(env: Env): Fetch {
  let plain: http.Agent | undefined;
  let secure: Promise<http.Agent> | undefined;
  /** Nearly every request goes where the last one went. */
  let last: { url: string; target: http.RequestOptions } | undefined;
  return async (input, init = {}) => {
    const url = input instanceof Request ? input.url : String(input);
    const { target } = (last = last?.url === url ? last : { url, target: { ...urlToHttpOptions(new URL(url)) } });
    const agent =
      target.protocol === 'https:'
        ? await (secure ??= secureAgent(env))
        : (plain ??= new http.Agent({ ...KEEP_ALIVE, proxyEnv: env }));
    const body = init.body ?? undefined;
    const isPlain = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    if (isPlain && !(input instanceof Request)) return exchange(target, agent, init, body);
    const request = new Request(input, init);
    const { method, headers, signal } = request;
    return exchange(target, agent, { ...init, method, headers, signal }, await request.bytes());
  };
}

async function secureAgent(env: Env): Promise<http.Agent> {
  const [https, tls, system] = await Promise.all([import('node:https'), import('node:tls'), systemCertificates()]);
  const ca = [...tls.getCACertificates('bundled'), ...system, ...extraAuthorities(env)];
  return new https.Agent({ ...KEEP_ALIVE, proxyEnv: env, secureContext: tls.createSecureContext({ ca }) });
}

/** Read here because a packaged Electron app ignores the variable. */
function extraAuthorities({ NODE_EXTRA_CA_CERTS: file }: Env): string[] {
  try {
    return file ? [fs.readFileSync(file, 'utf8')] : [];
  } catch (cause) {
    const message = `NODE_EXTRA_CA_CERTS names ${file}, which can't be read. Correct it and start Fanout again.`;
    throw new Problem('CERT_FILE_UNREADABLE', message, { cause });
  }
}

function exchange(
  target: http.RequestOptions,
  agent: http.Agent,
  init: FetchInit,
  body?: string | Uint8Array,
): Promise<Response> {
  const { method, signal, idleTimeoutMs = 0 } = init;
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const headers = Object.fromEntries(init.headers instanceof Headers ? init.headers : new Headers(init.headers));
    let incoming: http.IncomingMessage | undefined;
    const request = http.request({ ...target, agent, method, headers, timeout: idleTimeoutMs }, (response) => {
      incoming = response;
      // Whoever reads the body is told of an error; until then the event must have a listener.
      response.on('error', () => undefined);
      resolve(paceReplies().then(() => toResponse(response)));
    });
    const fail = (reason: Error) => (incoming ?? request).destroy(reason);
    const abort = () => fail(signal?.reason);
    signal?.addEventListener('abort', abort);
    if (idleTimeoutMs > 0) {
      request.on('timeout', () => fail(Object.assign(new Error('the server fell silent'), { code: 'ETIMEDOUT' })));
    }
    request.on('close', () => signal?.removeEventListener('abort', abort));
    request.on('error', reject).end(body);
  });
}

function toResponse(incoming: http.IncomingMessage): Response {
  const status = incoming.statusCode ?? 0;
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  if (BODILESS_STATUSES.includes(status)) {
    incoming.resume();
    return new Response(null, { status, headers });
  }
  const body = chunksOf(incoming);
  if (status !== 200 || !incoming.headers['content-type']?.startsWith('text/event-stream')) {
    return new Response(Readable.toWeb(Readable.from(body)) as ReadableStream, { status, headers });
  }
  // The SDKs read events from any async iterable, and a web stream between would cost a tenth of a short agent's CPU.
  return Object.defineProperty(new Response(null, { status, headers }), 'body', { value: body });
}

async function* chunksOf(incoming: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of incoming) {
    if (chunk.length > LARGE_CHUNK_BYTES) await paceLargeChunks();
    yield chunk;
  }
}

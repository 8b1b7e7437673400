import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { withinLimits } from './limits.ts';
import type { Time } from './cache.ts';
import { FakeBatches } from './batches.ts';
import { serveBatches } from './batch-routes.ts';
import { toRequest } from './scripted-request.ts';
import { createBucket, type BucketOptions } from './bucket.ts';

export interface FakeUsage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

export interface Conversation {
  /** The first user message's text. */
  prompt: string;
  /** Text and tool results since the last assistant turn. */
  latest: string;
  /** Assistant turns so far. */
  turn: number;
  toolNames: string[];
}

export interface ScriptedRequest<Body> extends Conversation {
  body: Body;
  path: string;
  headers: http.IncomingHttpHeaders;
  socket: Socket;
  isChat: boolean;
  hasTool: (name: string) => boolean;
  /** Aborts when the response closes, whichever side ends it. */
  signal: AbortSignal;
  /** What was billed, once the reply has begun. */
  usage?: FakeUsage;
  searches?: number;
}

export interface FakeAnswer {
  text?: string;
  thinking?: string;
  tools?: { name: string; input: unknown }[];
  /** URLs that the provider's own search tool finds, in one search. */
  found?: string[];
  /** How many searches it takes to find them, if the request allows so many. Each adds its results to the input. */
  searches?: { count: number; tokensEach: number };
  /** Bills the prompt as if its cache entries had expired. */
  cold?: boolean;
  /** Why the model refused, in the Messages API. */
  refusalCategory?: string;
  /** The model that answered, where the request names only a deployment. */
  model?: string;
  /** A stop reason of the Messages API. Other formats translate it. */
  stop?: string;
  usage?: Partial<FakeUsage>;
  headers?: Record<string, string>;
  /** Closes the stream after this many events. */
  cutAfter?: number;
  /** Falls silent after its events, and leaves it to the client to close. */
  staysOpen?: boolean;
  /** Begins the reply, then sends only pings until the client leaves. */
  pingsOnly?: boolean;
  /** How many deltas carry the text, and each tool's input. */
  pieces?: number;
  pieceDelayMs?: number;
  /** Ends the stream after its first event, with an overload or an error of the given type. */
  failsMidway?: true | string;
  /** In chat completions, gives every tool call index 0, as some servers do. */
  oneIndex?: boolean;
  /** In chat completions, deltas that come first, and fields that the server adds to each tool call. */
  extras?: { deltas?: object[]; call?: object };
}

export interface FakeError {
  status: number;
  headers?: Record<string, string>;
  message?: string;
  errorCode?: string;
}

export type FakeReply = FakeAnswer | FakeError;

export interface WireFormat<Body> {
  path: RegExp;
  contentType: string;
  /** Why the real service would refuse this request. */
  refuse(body: Body, path?: string): string | undefined;
  /** If the request only asks for its prompt to be cached, what makes the reply's JSON. */
  warmUp?(body: Body): ((usage: FakeUsage) => object) | undefined;
  /** The most output tokens, and searches, that the request allows. */
  limits(body: Body): { output?: number; searches?: number };
  describe(body: Body): Conversation;
  /** Called on arrival. What it returns is called as the reply begins. */
  bill(body: Body): () => Omit<FakeUsage, 'output_tokens'>;
  events(answer: FakeAnswer, usage: FakeUsage, body: Body): (string | Buffer)[];
  ping: string | Buffer;
  errorBody(error: FakeError): unknown;
}

export interface FakeOptions {
  key?: string;
  /** A token bucket of requests. */
  limit?: BucketOptions;
  /** Cache entries expire by this. */
  clock?: Time;
}

export interface Fake<Body> {
  url: string;
  key: string;
  /** Those that reached `reply`. */
  requests: ScriptedRequest<Body>[];
  /** Those that only asked for their prompt to be cached. They never reach `reply`. */
  warmUps: ScriptedRequest<Body>[];
  /** The batch API. Its requests reach `reply` too, but are listed there and not in `requests`. */
  batches: FakeBatches<Body>;
  /** The model list. While it is empty, asking for it gets a 404. */
  models: ({ id: string } & Record<string, unknown>)[];
  /** A rule of this server's own, such as a gateway's. Gives the message of a 400. */
  refuse?: (body: Body) => string | undefined;
  /** Those turned away first, for their key, their shape or the limit. */
  refusals: FakeError[];
  reply: (request: ScriptedRequest<Body>) => FakeReply | Promise<FakeReply>;
  close: () => Promise<void>;
}

const PING_MS = 25;

export const midwayError = ({ failsMidway }: FakeAnswer) =>
  failsMidway === true
    ? { type: 'overloaded_error', message: 'Overloaded' }
    : { type: failsMidway, message: 'Blocked' };

/** A scripted input that is text goes out as it is, so that a test can send broken JSON. */
export const argumentsOf = (input: unknown): string => (typeof input === 'string' ? input : JSON.stringify(input));

export function inPieces(text: string, count = 2): string[] {
  const size = Math.max(1, Math.ceil(text.length / count));
  return Array.from({ length: Math.ceil(text.length / size) }, (_, i) => text.slice(i * size, (i + 1) * size));
}

export async function startFake<Body>(format: WireFormat<Body>, options: FakeOptions = {}): Promise<Fake<Body>> {
  const takeToken = options.limit && createBucket(options.limit);
  const server = http.createServer((incoming, response) => {
    serve(incoming, response).catch((error: unknown) => {
      if (response.headersSent || response.destroyed) response.destroy();
      else sendError(response, { status: 400, message: `The scripted reply threw: ${String(error)}` });
    });
  });

  function sendError(response: http.ServerResponse, error: FakeError): void {
    response.writeHead(error.status, { 'content-type': 'application/json', ...error.headers });
    response.end(JSON.stringify(format.errorBody(error)));
  }

  async function serve(incoming: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const closed = new AbortController();
    response.on('close', () => closed.abort());
    const listed = listing(fake.models, incoming.url);
    if (listed) return sendJson(response, listed);
    if (/\/(batches|files)\b/.test(incoming.url ?? '')) {
      const refusal = screen(incoming, fake.key, undefined) ?? (await serveBatches(fake.batches, incoming, response));
      return refusal && sendError(response, refusal);
    }
    if (!format.path.test(incoming.url ?? '')) return sendError(response, { status: 404, message: 'Not found' });
    const body = (await json(incoming)) as Body;
    const limit = takeToken?.();
    const refusal =
      screen(incoming, fake.key, format.refuse(body, incoming.url) ?? fake.refuse?.(body)) ?? limit?.refusal;
    if (refusal) {
      fake.refusals.push(refusal);
      return sendError(response, refusal);
    }
    const request = toRequest(format.describe(body), body, incoming, closed.signal);
    const begin = format.bill(body);
    const warmUp = format.warmUp?.(body);
    if (warmUp) {
      request.usage = { ...begin(), output_tokens: 0 };
      fake.warmUps.push(request);
      return sendJson(response, warmUp(request.usage));
    }
    fake.requests.push(request);
    const reply = await fake.reply(request);
    if (response.destroyed) return;
    if ('status' in reply) return sendError(response, reply);
    const { answer, usage } = withinLimits(reply, begin(), format.limits(body));
    Object.assign(request, { usage, searches: answer.searches?.count });
    response.writeHead(200, { 'content-type': format.contentType, ...limit?.headers, ...answer.headers });
    await stream(response, format.events(answer, usage, body), answer, format.ping);
  }

  server.keepAliveTimeout = 600_000;
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');
  const fake: Fake<Body> = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    key: options.key ?? 'dummy-key-for-tests',
    requests: [],
    warmUps: [],
    batches: new FakeBatches(format, (request) => fake.reply(request), options.clock),
    models: [],
    refusals: [],
    reply: () => ({ text: 'ok' }),
    close: () => new Promise((closed) => server.close(() => closed()).closeAllConnections()),
  };
  return fake;
}

function sendJson(response: http.ServerResponse, value: object): void {
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

function listing(models: Fake<unknown>['models'], url = ''): object | undefined {
  if (url.endsWith('/models') && models.length > 0) return { object: 'list', data: models };
  return models.find(({ id }) => url.endsWith(`/models/${id}`));
}

function screen({ headers }: http.IncomingMessage, key: string, fault: string | undefined): FakeError | undefined {
  const { authorization = '' } = headers;
  const signed = authorization.includes(` Credential=${key}/`);
  if (!signed && ![headers['x-api-key'], authorization.replace('Bearer ', '')].includes(key)) {
    return { status: 401, message: 'invalid API key' };
  }
  return fault === undefined ? undefined : { status: 400, message: fault };
}

async function stream(
  response: http.ServerResponse,
  events: (string | Buffer)[],
  answer: FakeAnswer,
  ping: string | Buffer,
): Promise<void> {
  for (const event of events.slice(0, answer.pingsOnly ? 1 : answer.cutAfter)) {
    response.write(event);
    if (answer.pieceDelayMs !== undefined) await sleep(answer.pieceDelayMs);
  }
  while (answer.pingsOnly && !response.destroyed) {
    response.write(ping);
    await sleep(PING_MS);
  }
  if (!answer.staysOpen) response.end();
}

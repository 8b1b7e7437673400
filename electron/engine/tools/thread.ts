import { Worker } from 'node:worker_threads';
import { Problem, type ProblemCode } from '../../../shared/problem.ts';
import type { Jobs } from './thread-entry.ts';

export type ThreadRequest = { id: number; job: keyof Jobs; input: unknown } | { id: number; job: null };
export type ThreadReply =
  | { id: number; value: unknown }
  | { id: number; fault: { code?: ProblemCode; message: string } };

interface Options {
  signal?: AbortSignal;
  /** Waiting for this doesn't keep Fanout running. */
  background?: boolean;
}

const ENTRY = import.meta.url.endsWith('.ts') ? 'thread-entry.ts' : 'tools.js';

export type InThread = <Job extends keyof Jobs>(
  job: Job,
  input: Parameters<Jobs[Job]>[0],
  options?: Options,
) => Promise<Awaited<ReturnType<Jobs[Job]>>>;

/**
 * Does a job in the tools' own thread. The sandbox runtime, the MCP client and the HTTP client live there, since
 * loading any of them would hold up the window. An abort is passed on, and the job's end is still awaited.
 */
export const { inThread } = createThread({});

/** The thread starts with its first job. */
export function createThread(env: Record<string, string>): { inThread: InThread; end: () => Promise<void> } {
  const waiting = new Map<number, Options & { settle: (reply: ThreadReply) => void }>();
  let thread: Worker | undefined;
  let lastId = 0;

  function start(): Worker {
    const worker = new Worker(new URL(ENTRY, import.meta.url), { env, execArgv: [] });
    worker.on('message', (reply: ThreadReply) => waiting.get(reply.id)?.settle(reply));
    worker.on('error', (error) => failAll(`The tool crashed: ${String(error)}`));
    worker.unref();
    return worker;
  }

  function failAll(message: string): void {
    thread = undefined;
    for (const [id, { settle }] of waiting) settle({ id, fault: { message } });
  }

  async function ask(job: keyof Jobs, input: unknown, options: Options = {}): Promise<unknown> {
    const { signal } = options;
    signal?.throwIfAborted();
    const [worker, id] = [(thread ??= start()), ++lastId];
    const send = (request: ThreadRequest) => worker.postMessage(request, []);
    const abort = () => send({ id, job: null });
    const { promise, resolve } = Promise.withResolvers<ThreadReply>();
    send({ id, job, input });
    waiting.set(id, { ...options, settle: resolve });
    if (!options.background) worker.ref();
    signal?.addEventListener('abort', abort);

    const reply = await promise;
    signal?.removeEventListener('abort', abort);
    waiting.delete(id);
    if (waiting.values().every(({ background }) => background)) worker.unref();
    if ('value' in reply) return reply.value;
    signal?.throwIfAborted();
    throw new Problem(reply.fault.code ?? 'tool-failed', reply.fault.message);
  }

  async function end(): Promise<void> {
    await thread?.terminate();
    failAll('The tool has been closed.');
  }

  return { inThread: ask as InThread, end };
}

import { setTimeout } from 'node:timers/promises';
import type { Client, Transport } from '@modelcontextprotocol/client';
import { STARTED_BY_FANOUT } from '../../../../shared/mcp-text.ts';
import type { McpServerConfig } from '../../config/settings/settings-shape.ts';
import { killTree } from '../../system/platform/process-tree.ts';
import type { createOutput } from '../output.ts';
import { locateProgram } from '../../system/platform/spawn-program.ts';

export const START_DEADLINE_MS = 30_000;
/** Closing doesn't wait longer than this for a server to take note that its session is over. */
const FAREWELL_DEADLINE_MS = 1000;

export interface ServerOptions {
  /** With a stdio server's whole environment. */
  config: McpServerConfig;
  cwd: string;
  /** Read at each request, since it changes when it is refreshed. */
  token: string | undefined;
  stderr: ReturnType<typeof createOutput>;
}

export type McpSession = Awaited<ReturnType<typeof openSession>>;

/** The address whose tokens a server uses. One with an Authorization header of its own uses none. */
export function signInUrlOf(config: McpServerConfig): string | undefined {
  if (config.type !== 'http') return undefined;
  return Object.keys(config.headers).some((name) => name.toLowerCase() === 'authorization') ? undefined : config.url;
}

/** One run of a stdio server, or one session with an HTTP server. */
export async function openSession(server: ServerOptions, signal?: AbortSignal) {
  const { Client, SdkHttpError } = await import('@modelcontextprotocol/client');
  const client = new Client({ name: 'fanout', version: '1' });
  const { transport, pid, end } = await openTransport(server);
  const running = new Set<Promise<unknown>>();
  async function close(): Promise<void> {
    await end();
    await client.close();
  }
  try {
    signal?.throwIfAborted();
    await client.connect(transport, { signal, timeout: START_DEADLINE_MS });
  } catch (error) {
    await close();
    throw error;
  }
  return {
    client,
    pid,
    close,
    run<Answer>(request: (client: Client) => Promise<Answer>): Promise<Answer> {
      const answer = request(client);
      running.add(answer);
      return answer.finally(() => running.delete(answer));
    },
    /** The specification says 404. Many servers answer 400, and name the session. */
    hasEnded: (error: unknown): boolean =>
      transport.sessionId !== undefined &&
      error instanceof SdkHttpError &&
      (error.status === 404 || (error.status === 400 && /session/i.test(error.message))),
    /** For a session that the server has ended. Requests still on their way each get their own answer first. */
    abandon: (): Promise<void> => Promise.allSettled(running).then(() => client.close()),
  };
}

async function openTransport(
  server: ServerOptions,
): Promise<{ transport: Transport; pid: () => number | null; end: () => Promise<unknown> }> {
  const { config, cwd } = server;
  if (config.type === 'http') {
    const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
    const transport = new StreamableHTTPClientTransport(new URL(config.url), {
      requestInit: { headers: config.headers },
      ...(signInUrlOf(config) !== undefined && { authProvider: { token: async () => server.token } }),
    });
    const end = () =>
      Promise.race([Promise.allSettled([transport.terminateSession()]), setTimeout(FAREWELL_DEADLINE_MS)]);
    return { transport, pid: () => null, end };
  }
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const { command, env } = locateProgram(config.command, { cwd, env: config.env });
  const transport = new StdioClientTransport({
    command,
    args: config.args,
    env: { ...env, [STARTED_BY_FANOUT]: '1' },
    cwd,
    stderr: 'pipe',
  });
  transport.stderr?.on('data', (bytes: Buffer) => server.stderr.add(bytes.toString()));
  // Servers are often started through a launcher such as npx, which passes no signal on.
  const end = async () => transport.pid !== null && killTree(transport.pid);
  return { transport, pid: () => transport.pid, end };
}

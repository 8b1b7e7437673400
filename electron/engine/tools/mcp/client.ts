import { setImmediate } from 'node:timers/promises';
import type { Client } from '@modelcontextprotocol/client';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import { capped, createOutput } from '../output.ts';
import { outputOf } from './result.ts';
import { type McpSession, openSession, type ServerOptions, START_DEADLINE_MS } from './session.ts';

const CALL_DEADLINE_MS = 300_000;

/** Every request brings the current access token, if there is one. */
interface Request {
  id: string;
  token: string | undefined;
}

interface Connection extends ServerOptions {
  name: string;
  session: McpSession;
  renewal?: Promise<void> | undefined;
  closed: PromiseWithResolvers<void>;
}

const connections = new Map<string, Connection>();

/** These run in the tools' thread. */
export const mcpJobs = {
  connectMcp,
  listMcp: (request: Request, signal: AbortSignal) =>
    ask(request, async (client) => {
      if (!client.getServerCapabilities()?.tools) return [];
      return (await client.listTools(undefined, { signal, timeout: START_DEADLINE_MS, cacheMode: 'refresh' })).tools;
    }),
  async callMcp(request: Request & { tool: string; input: Record<string, unknown> }, signal: AbortSignal) {
    const call = { name: request.tool, arguments: request.input };
    return outputOf(await ask(request, (client) => client.callTool(call, { signal, timeout: CALL_DEADLINE_MS })));
  },
  untilMcpCloses: async (id: string) => connections.get(id)?.closed.promise,
  closeMcp: async (id: string) => connections.get(id)?.session.close(),
};

async function connectMcp(start: Request & Pick<Connection, 'name' | 'config' | 'cwd'>, signal: AbortSignal) {
  const parts = { ...start, stderr: createOutput(1000), closed: Promise.withResolvers<void>() };
  const session = await openSession(parts, signal).catch(async (error: unknown) => {
    throw await problemFor(parts, 'did not start', error);
  });
  adopt(start.id, Object.assign(parts, { session }), session);
  return session.pid();
}

function adopt(id: string, connection: Connection, session: McpSession): void {
  connection.session = session;
  connections.set(id, connection);
  session.client.onclose = () => {
    if (connection.session !== session) return;
    connections.delete(id);
    connection.closed.resolve();
  };
}

/** A request that names an ended session was not carried out, so it is made once more in a new session. */
async function ask<Answer>({ id, token }: Request, request: (client: Client) => Promise<Answer>): Promise<Answer> {
  const connection = connections.get(id);
  if (!connection) throw new Problem('mcp-tool-failed', 'The MCP server has stopped. Call it again to start it.');
  connection.token = token;
  const { session } = connection;
  try {
    return await session.run(request).catch(async (error: unknown) => {
      if (!session.hasEnded(error)) throw error;
      if (connection.session === session) await (connection.renewal ??= renew(id, connection));
      return connection.session.run(request);
    });
  } catch (error) {
    // If the server has died, that is reported first, so that the next call starts another.
    await setImmediate();
    const { ProtocolError } = await import('@modelcontextprotocol/client');
    if (error instanceof ProtocolError) throw new Problem('mcp-tool-failed', error.message);
    throw await problemFor(connection, 'failed', error);
  }
}

async function renew(id: string, connection: Connection): Promise<void> {
  const ended = connection.session;
  try {
    const session = await openSession(connection);
    if (!connections.has(id)) return await session.close();
    adopt(id, connection, session);
    void ended.abandon();
  } finally {
    connection.renewal = undefined;
  }
}

async function problemFor({ name, stderr }: Pick<Connection, 'name' | 'stderr'>, what: string, error: unknown) {
  const { SdkHttpError, UnauthorizedError } = await import('@modelcontextprotocol/client');
  if (error instanceof UnauthorizedError) {
    const next = `In the app, use MCP servers in Settings. On the command line, use "fanout servers login ${name}".`;
    return new Problem('mcp-needs-sign-in', `The MCP server ${name} needs you to sign in. ${next}`);
  }
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}. ` : '';
  // Node's own message for any network fault is "fetch failed".
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : '';
  const said = capped(`${status}${messageOf(error)}${cause}`, 600);
  return new Problem('mcp-failed', `The MCP server ${name} ${what}: ${said}\n${stderr.text()}`.trim());
}

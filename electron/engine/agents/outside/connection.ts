import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Readable, Writable } from 'node:stream';
import type * as Acp from '@agentclientprotocol/sdk';
import { messageOf, Problem } from '../../../../shared/problem.ts';
import { untilAborted } from '../../system/deadline.ts';
import { endProcessGroup } from '../../system/platform/process-tree.ts';
import type { Clock } from '../../system/clock.ts';
import { timeLimit } from '../../system/time-limit.ts';
import { spawnProgram } from '../../system/platform/spawn-program.ts';

export interface OutsideOptions {
  clock: Clock;
  command: string[];
  cwd: string;
  env: Record<string, string>;
  /** Chosen if the agent offers it. */
  modelId?: string;
  /** An earlier session to go on in. If the agent can't load it, a new one is opened. */
  sessionId?: string;
  signal: AbortSignal;
  onUpdate(update: Acp.SessionUpdate): void;
  permit(call: Acp.ToolCallUpdate): Promise<boolean>;
}

export interface OutsideSession {
  /** What the agent calls itself. */
  name: string;
  sessionId: string;
  /** Whether the agent offers to load sessions, and whether this one was loaded. */
  canLoad: boolean;
  wasLoaded: boolean;
  prompt(text: string): Promise<Acp.StopReason>;
}

const START_TIMEOUT_MS = 120_000;
/** How long an agent gets to end its own commands before its process group is killed. */
const GRACE_MS = 1000;
const STDERR_KEPT = 1000;
const AUTH_REQUIRED = -32000;

/**
 * Starts the user's coding agent, and opens one session for `work`. The process has gone by the time this settles.
 * Rejects with the signal's reason, or a `Problem`: `outside-start`, `outside-auth`, `outside-lost` or `outside-failed`.
 */
export async function withOutsideSession<Value>(
  options: OutsideOptions,
  work: (session: OutsideSession) => Promise<Value>,
): Promise<Value> {
  const acp = await import('@agentclientprotocol/sdk');
  options.signal.throwIfAborted();
  const agent = startProcess(options);
  let turn: Promise<Acp.PromptResponse> | undefined;
  const connection = acp
    .client({ name: 'fanout' })
    // Loading a session replays its history, which is neither news nor a new charge.
    .onNotification('session/update', ({ params }) => turn && options.onUpdate(params.update))
    .onRequest('session/request_permission', async ({ params }) =>
      answerOf(params, await options.permit(params.toolCall)),
    )
    .connect(acp.ndJsonStream(agent.input, agent.output));
  const request: Request = (pending, signal = options.signal) =>
    untilAborted(Promise.race([pending, agent.gone]), signal);
  let sessionId: string | undefined;
  try {
    const limit = timeLimit(options.clock, START_TIMEOUT_MS);
    const starting = { ...options, signal: AbortSignal.any([options.signal, limit.signal]) };
    const opened = await openSession(connection.agent, acp.PROTOCOL_VERSION, starting, request).finally(limit.cancel);
    sessionId = opened.sessionId;
    const prompt = async (text: string) => {
      const params = { sessionId: opened.sessionId, prompt: [{ type: 'text' as const, text }] };
      turn = connection.agent.request<Acp.PromptResponse, Acp.PromptRequest>('session/prompt', params);
      return (await request(turn)).stopReason;
    };
    return await work({ ...opened, prompt });
  } catch (error) {
    if (options.signal.aborted && sessionId !== undefined) {
      await agent.withinGrace(connection.agent.notify('session/cancel', { sessionId }).then(() => turn));
    }
    options.signal.throwIfAborted();
    const isRefusal = error instanceof acp.RequestError;
    if (sessionId !== undefined && !isRefusal && !connection.signal.aborted && !agent.hasGone()) throw error;
    // Its last words on standard error may come after its output has closed.
    if (!isRefusal) await agent.withinGrace(agent.gone);
    const said = isRefusal
      ? `${error.message} ${error.data ? JSON.stringify(error.data) : ''}`.trim()
      : (agent.lastWords() ?? messageOf(error));
    throw problemOf(options.command, said, {
      isRefusal,
      isAuth: isRefusal && error.code === AUTH_REQUIRED,
      hasSession: sessionId !== undefined,
    });
  } finally {
    connection.close();
    await agent.end();
  }
}

type Request = <Value>(pending: Promise<Value>, signal?: AbortSignal) => Promise<Value>;

function spawnAgent({ command, cwd, env }: OutsideOptions): ChildProcessWithoutNullStreams {
  const [program = '', ...args] = command;
  if (program.trim() === '')
    throw new Problem(
      'outside-start',
      'This account has no command. Enter the one that starts your agent in ACP mode.',
    );
  try {
    // All three streams are pipes, which the general type can't say.
    return spawnProgram(program, args, { cwd, env }) as ChildProcessWithoutNullStreams;
  } catch (error) {
    throw problemOf(command, messageOf(error), { isRefusal: false, isAuth: false, hasSession: false });
  }
}

function startProcess(options: OutsideOptions) {
  const { clock } = options;
  const child = spawnAgent(options);
  let stderr = '';
  let ending: string | undefined;
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-STDERR_KEPT)));
  const gone = new Promise<never>((_, reject) => {
    const end = (how: string) => reject(new Error((ending ??= how)));
    child.on('error', (error) => end(error.message));
    child.on('exit', (code, signal) => end(`It ended with ${signal ?? `code ${code}`}.`));
  });
  const withinGrace = (pending: Promise<unknown>) => {
    const grace = timeLimit(clock, GRACE_MS);
    return Promise.allSettled([untilAborted(pending, grace.signal)]).finally(grace.cancel);
  };
  return {
    input: Writable.toWeb(child.stdin),
    output: Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
    gone,
    withinGrace,
    hasGone: () => ending !== undefined,
    lastWords: () => ending && `${ending} ${stderr}`.trim(),
    async end(): Promise<void> {
      child.stdin.destroy();
      await withinGrace(gone);
      await endProcessGroup(child);
    },
  };
}

async function openSession(
  agent: Acp.ClientContext,
  protocolVersion: number,
  options: OutsideOptions,
  request: Request,
) {
  const { signal } = options;
  const hello = await request(agent.request('initialize', { protocolVersion, clientCapabilities: {} }), signal);
  if (hello.protocolVersion !== protocolVersion)
    throw new Error(`It speaks version ${hello.protocolVersion} of the protocol, not ${protocolVersion}.`);
  const canLoad = hello.agentCapabilities?.loadSession === true;
  const place = { cwd: options.cwd, mcpServers: [] };
  const earlier = canLoad ? options.sessionId : undefined;
  const load = async (sessionId: string) => {
    const response = await request(agent.request('session/load', { ...place, sessionId }), signal);
    return { ...response, sessionId };
  };
  // The agent may have deleted the session since. If it has died instead, the next request fails too.
  const loaded = earlier === undefined ? undefined : await load(earlier).catch(() => undefined);
  const opened: Acp.NewSessionResponse = loaded ?? (await request(agent.request('session/new', place), signal));
  const { sessionId, modes, configOptions } = opened;
  // Our rules see only what the agent asks about, so take it out of any mode in which it asks less.
  if (modes && modes.currentModeId !== 'default' && modes.availableModes.some(({ id }) => id === 'default')) {
    await request(agent.request('session/set_mode', { sessionId, modeId: 'default' }), signal);
  }
  const picker = configOptions?.find((option) => option.category === 'model');
  const choices =
    picker?.type === 'select' ? picker.options.flatMap((each) => ('group' in each ? each.options : [each])) : [];
  const choice = choices.find(({ value }) => value === options.modelId);
  if (picker && choice)
    await request(
      agent.request('session/set_config_option', { sessionId, configId: picker.id, value: choice.value }),
      signal,
    );
  const name = hello.agentInfo?.title ?? hello.agentInfo?.name ?? 'The agent';
  return { sessionId, name, canLoad, wasLoaded: loaded !== undefined };
}

/** Never an "always" option: the agent would stop asking, and keep a grant that the user can't see or revoke here. */
function answerOf({ options }: Acp.RequestPermissionRequest, isAllowed: boolean): Acp.RequestPermissionResponse {
  const option = options.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}

function problemOf(
  [program]: string[],
  said: string,
  how: { isRefusal: boolean; isAuth: boolean; hasSession: boolean },
): Problem {
  if (how.isAuth)
    return new Problem(
      'outside-auth',
      `${program} isn't set up (${said}). Run it once in a terminal to set it up; it gets none of Fanout's keys.`,
    );
  if (!how.hasSession) {
    return new Problem(
      'outside-start',
      `${program} didn't start as an Agent Client Protocol agent: ${said.replace(/[.\s]*$/, '.')} Check the account's command.`,
    );
  }
  return new Problem(
    how.isRefusal ? 'outside-failed' : 'outside-lost',
    `Your coding agent ${how.isRefusal ? 'failed' : 'went away'}: ${said}`,
  );
}

import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { z } from 'zod';
import { faultsText, PLAIN_WORDS } from '../../../../shared/checked.ts';
import type { CommandHook, HookEvent } from '../../config/settings/settings-shape.ts';
import { startWatched } from '../../system/if-killed.ts';
import { killMarked } from '../../system/platform/process-mark.ts';
import { endProcessGroup } from '../../system/platform/process-tree.ts';
import { createSlots } from '../../system/slots.ts';
import type { Scope } from '../contract.ts';
import type { Policy } from '../rules/policy.ts';
import { bashPath } from '../../system/platform/programs.ts';
import { spawnProgram } from '../../system/platform/spawn-program.ts';

export interface HookContext {
  env: () => Record<string, string>;
  signal: AbortSignal;
}

/** How a hook ended. `objection` is its standard error after exit code 2; `text` is output that is not JSON. */
export type HookAnswer = z.infer<typeof HookOutput> & { objection?: string; text?: string };

const MAX_OUTPUT_CHARACTERS = 4 << 20;
/** Nothing waits for an async hook, so a large run could otherwise start thousands at once. */
const inAsyncSlot = createSlots(64);

const HookOutput = z.object({
  continue: z.boolean().optional(),
  stopReason: z.string().optional(),
  systemMessage: z.string().optional(),
  /** For `PreToolUse`, the older form. */
  decision: z.enum(['approve', 'block']).nullish(),
  reason: z.string().optional(),
  hookSpecificOutput: z
    .object({
      permissionDecision: z.enum(['allow', 'deny', 'ask']).optional(),
      permissionDecisionReason: z.string().optional(),
      updatedInput: z.record(z.string(), z.unknown()).optional(),
      additionalContext: z.string().optional(),
    })
    .optional(),
});

/** The settings' and plugins' hooks for an event, and then the agent file's. */
export function hooksFor(event: HookEvent, hooks: CommandHook[], scope: Pick<Scope, 'ownHooks'>): CommandHook[] {
  return [...hooks, ...(scope.ownHooks?.() ?? [])].filter((hook) => hook.event === event);
}

/** Throws for a matcher that is not a valid regular expression. */
export function matches(matcher: string, subject: string): boolean {
  if (matcher === '' || matcher === '*') return true;
  if (/^[\w\s|,-]+$/.test(matcher)) return matcher.split(/[|,]/).some((name) => name.trim() === subject);
  return new RegExp(matcher).test(subject);
}

/** Runs one hook with `fields` added to its input. Throws if it crashes or times out. An async hook answers nothing. */
export async function runHook(
  hook: CommandHook,
  fields: Record<string, unknown>,
  { scope, mode }: Policy,
  context: HookContext,
): Promise<HookAnswer> {
  const { conversationId, runId, agentId } = scope.requester;
  const input = JSON.stringify({
    hook_event_name: hook.event,
    ...fields,
    cwd: scope.workspace,
    permission_mode: mode,
    session_id: conversationId ?? runId ?? '',
    ...(agentId !== undefined && { agent_id: `${runId}-${agentId}`, agent_type: agentTypeOf(scope) }),
  });
  const env = {
    ...context.env(),
    ...(hook.parent && { CLAUDE_PROJECT_DIR: hook.parent }),
    ...(hook.pluginRoot && { CLAUDE_PLUGIN_ROOT: hook.pluginRoot }),
  };
  const launch = { hook, input, env, cwd: hook.parent ?? scope.workspace };
  context.signal.throwIfAborted();
  if (!hook.isAsync) return readAnswer(await execute(launch, context.signal));
  void Promise.allSettled([inAsyncSlot(context.signal, () => runUnwatched(launch))]);
  return {};
}

export const agentTypeOf = ({ agentType }: Pick<Scope, 'agentType'>) => agentType ?? 'general-purpose';

interface Launch {
  hook: CommandHook;
  input: string;
  env: Record<string, string>;
  cwd: string;
}

function start({ hook, input, env, cwd }: Launch, output: 'pipe' | 'ignore', more = {}): ChildProcess {
  // With no shell to expand these folders, they are put in as text.
  const expand = (word: string) =>
    word.replace(/\$\{(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT)\}/g, (whole, name: string) => env[name] ?? whole);
  const program = hook.args ? expand(hook.command) : bashPath(env);
  const args = hook.args?.map(expand) ?? ['--norc', '-c', hook.command];
  const child = spawnProgram(program, args, { cwd, env: { ...env, ...more } }, ['pipe', output, output]);
  // A hook need not read its input.
  child.stdin?.on('error', () => child.stdin?.destroy()).end(input);
  return child;
}

/** It may outlive Fanout, so that a hook on the last event of a command still gets to finish. */
async function runUnwatched(launch: Launch): Promise<void> {
  const child = start(launch, 'ignore');
  child.unref();
  await once(child, 'close', { signal: AbortSignal.timeout(launch.hook.timeoutMs) }).catch(() =>
    endProcessGroup(child),
  );
}

async function execute(launch: Launch, signal: AbortSignal) {
  const { child, mark, revoke } = startWatched((marked) => start(launch, 'pipe', marked));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      if (output[name].length < MAX_OUTPUT_CHARACTERS) output[name] += text;
    });
  }
  const { timeoutMs } = launch.hook;
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    await once(child, 'close', { signal: AbortSignal.any([signal, timeout]) });
    return { code: child.exitCode, stdout: output.stdout.trim(), stderr: output.stderr.trim() };
  } catch (error) {
    await endProcessGroup(child);
    await killMarked(mark);
    throw timeout.aborted ? new Error(`it gave no answer in ${timeoutMs / 1000} s.`) : error;
  } finally {
    revoke();
  }
}

function readAnswer({ code, stdout, stderr }: { code: number | null; stdout: string; stderr: string }): HookAnswer {
  if (code === 2) return { objection: stderr };
  if (code !== 0) throw new Error(`it ended with ${code === null ? 'a signal' : `code ${code}`}. ${stderr}`.trim());
  if (!stdout.startsWith('{')) return { text: stdout };
  const parsed = HookOutput.safeParse(JSON.parse(stdout), PLAIN_WORDS);
  if (!parsed.success) throw new Error(faultsText(parsed.error));
  return parsed.data;
}

import { messageOf, Problem } from '../../../shared/problem.ts';
import { ModelError } from '../models/contract.ts';
import type { ToolUse, PermissionResult } from '../permissions/contract.ts';
import { isFolder } from '../system/paths.ts';
import { crashPoint } from '../system/crash-points.ts';
import type { CallContext, ToolResult } from './contract.ts';
import { hideKeys } from './hidden-keys.ts';
import { capped } from './output.ts';
import { NoSandbox } from './sandbox/no-sandbox.ts';
import { hideSecretVariables } from './shell/hidden-secrets.ts';
import type { Caller, PreparedCall, Tool, ToolContext, ToolOutput } from './tool.ts';
import { afterCall, type FinishedCall } from './after-call.ts';

class Denial extends Problem {
  readonly rule: string | undefined;
  readonly parts: string[] | undefined;

  constructor({ message, rule, parts }: Extract<PermissionResult, { allowed: false }>) {
    super('denied', message);
    this.rule = rule;
    this.parts = parts;
  }
}

export function success(output: ToolOutput): ToolResult {
  return { ...(typeof output === 'string' ? { content: output } : output), isError: false };
}

export function errorResult(error: unknown): ToolResult {
  return { content: error instanceof Problem ? error.message : capped(messageOf(error)), isError: true };
}

/** Validates, permits and runs one call. `find` gives its tool, or the result of a call that needs none. */
export async function callTool(
  use: { id: string; find: () => { tool: Tool; input: unknown } | ToolResult },
  caller: Caller,
  { signal, onAsk, beforeEffect }: CallContext,
): Promise<ToolResult> {
  async function permit(toolUse: Omit<ToolUse, 'id'>) {
    const permission = await caller.ports.permissions.check({ id: use.id, ...toolUse }, caller.scope, {
      signal,
      onAsk,
    });
    if (!permission.allowed)
      throw new Denial({ ...permission, message: hideSecretVariables(permission.message, caller.ports) });
    signal.throwIfAborted();
    return permission;
  }
  const context: ToolContext = {
    ...caller,
    signal,
    async permitFetch(url) {
      await permit({
        tool: 'WebFetch',
        input: { url },
        describe: async () => ({ kind: 'url', target: url, text: url }),
      });
    },
  };
  async function permitted() {
    signal.throwIfAborted();
    const found = use.find();
    if ('isError' in found) return found;
    const { tool, input } = found;
    tool.checkFields?.(input);
    const asked = tool.prepare(input, context);
    const withInput = (given: unknown) => (given === asked.input ? asked : tool.prepare(given, context));
    const describe = async (given: unknown) => withInput(given).describe();
    const sandbox = await asked.sandbox();
    const permission = await permit({ tool: tool.spec.name, input: asked.input, describe, sandbox });
    const call = withInput(permission.input);
    if (call !== asked && (await call.sandbox()) === 'escape' && sandbox !== 'escape') {
      throw new Problem('denied', 'A hook took this command out of the sandbox, which only the user may do.');
    }
    // Otherwise a write would recreate the missing project folder with only that file in it.
    if (!isFolder(caller.ports.root))
      throw new Problem('no-folder', `The project's folder, ${caller.ports.root}, has been moved or deleted.`);
    return { call, tool: tool.spec.name, readOnly: permission.readOnly, hookContext: permission.hookContext };
  }
  function failure(error: unknown): ToolResult {
    signal.throwIfAborted();
    // A cap or an outage must pause the run, so that the call is made on resume. As an error result, the agent would go
    // on without it.
    if (error instanceof ModelError && error.fault.kind === 'blocked') throw error;
    const result = errorResult(error);
    if (error instanceof Denial) caller.recorder?.noteDenial(context);
    if (error instanceof NoSandbox) return { ...result, needsSandbox: true };
    return error instanceof Denial && error.rule
      ? { ...result, deniedRule: error.rule, deniedParts: error.parts }
      : result;
  }

  const outcome = await permitted().catch(failure);
  if ('isError' in outcome) return outcome;
  const full = await runPermitted({ ...outcome, id: use.id, beforeEffect }, context, failure);
  return { ...full, content: hideKeys(full.content, caller.ports.models.secrets()) };
}

type Permitted = Omit<FinishedCall, 'input' | 'durationMs'> & { call: PreparedCall } & Pick<
    CallContext,
    'beforeEffect'
  >;

/** Runs a call and the hooks that follow it, and adds it to its caller's trace. */
async function runPermitted(permitted: Permitted, context: ToolContext, failure: (error: unknown) => ToolResult) {
  const { call, tool, readOnly } = permitted;
  const { clock } = context.ports.models;
  const startedAt = clock.steadyNow();
  async function run() {
    // By now the trace has the call, so an agent that is told of an unknown outcome never passes for a reader.
    if (!readOnly) permitted.beforeEffect?.();
    crashPoint('tool.began');
    return call.run(readOnly).then(success, failure);
  }
  const traced = (work: typeof run) =>
    context.recorder?.trace({ tool, input: call.input, readOnly }, context, work) ?? work();
  const finish = (result: ToolResult) => {
    crashPoint('tool.ran');
    return afterCall({ ...permitted, input: call.input, durationMs: clock.steadyNow() - startedAt }, result, context);
  };
  // A check runs no hook, so a read is traced without what hooks add. A write is traced as a formatter's hook leaves it.
  return readOnly ? finish(await traced(run)) : traced(async () => finish(await run()));
}

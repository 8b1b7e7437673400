import type { HookReplies, Occasion } from '../permissions/hooks/event-hooks.ts';
import type { ToolResult } from './contract.ts';
import { hideKeys } from './hidden-keys.ts';
import { newInstructions } from './scoped-instructions.ts';
import { hideSecretVariables } from './shell/hidden-secrets.ts';
import type { ToolContext } from './tool.ts';

export interface FinishedCall {
  id: string;
  tool: string;
  input: Record<string, unknown>;
  readOnly: boolean;
  durationMs: number;
  /** What its `PreToolUse` hooks want the model to be told. */
  hookContext?: string[];
}

/** Runs the hooks that follow a call. Gives its result with what they said, and with the instructions that its file brings. */
export async function afterCall(call: FinishedCall, result: ToolResult, context: ToolContext): Promise<ToolResult> {
  const replies = await runPostHooks(call, result, context);
  // A script's step has no model to tell.
  if (!context.model) return result;
  const said = [...(call.hookContext ?? []), ...replies];
  const added = [
    ...said.map((text) => `<hook>\n${hideSecretVariables(text, context.ports)}\n</hook>`),
    ...(result.isError ? [] : newInstructions(call.tool, call.input, context)),
  ];
  return added.length === 0 ? result : { ...result, content: [result.content, ...added].join('\n\n') };
}

async function runPostHooks(call: FinishedCall, result: ToolResult, context: ToolContext): Promise<string[]> {
  const { ports, scope, signal, recorded } = context;
  const { hooks } = ports.permissions;
  const event = result.isError ? 'PostToolUseFailure' : 'PostToolUse';
  if (result.needsSandbox || !hooks.has(event, scope, call.tool)) return [];
  const content = hideKeys(result.content, ports.models.secrets());
  const fields = {
    tool_name: call.tool,
    tool_input: call.input,
    tool_use_id: call.id,
    duration_ms: Math.round(call.durationMs),
    ...(result.isError ? { error: content, is_interrupt: false } : { tool_response: responseOf(call, content) }),
  };
  const occasion: Occasion = { event, subject: call.tool, use: call, fields };
  const run = async (): Promise<HookReplies & { output: string }> => ({
    ...(await hooks.run(occasion, scope, signal)),
    output: '',
  });
  // Such a hook is often a formatter. What it changes is the agent's change too, or Revert would find the file altered.
  const names = (file: string) => file === call.input.file_path;
  const replies = await (call.readOnly || !recorded
    ? run()
    : recorded({ caller: context, names, rewrites: false }, run));
  return [...replies.objections, ...replies.context, ...replies.notices, replies.output.trim()].filter(Boolean);
}

/** With the fields that hooks written for Claude Code most often read. */
function responseOf({ tool, input }: FinishedCall, content: string): Record<string, unknown> {
  if (tool === 'Bash') return { stdout: content, stderr: '', interrupted: false };
  return { success: true, content, filePath: input.file_path };
}

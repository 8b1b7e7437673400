import { firstLine } from '../../../shared/format.ts';
import { RUNS_TOOL } from '../../../shared/protocol/runs-tool.ts';
import type { LoopTools } from '../agents/tool-calls.ts';
import type { ToolCall } from '../agents/transcript.ts';
import type { ResolvedModel, ToolSpec } from '../models/contract.ts';
import type { ToolResult, ToolSession } from '../tools/contract.ts';
import { toolTarget } from '../tools/target.ts';
import { specOf } from '../tools/tool.ts';
import type { Conversation } from './conversation.ts';
import { callWorkflow, type Replying, WORKFLOW_TOOL, workflowSpec } from './launches/workflow-tool.ts';

export interface ChatTools extends LoopTools {
  specs: ToolSpec[];
  session: ToolSession | undefined;
  close(): Promise<void>;
}

const GUIDE_SPEC: ToolSpec = {
  name: 'WorkflowGuide',
  description:
    'Gives the reference for writing workflow scripts. Read it before your first, unless you already have it.',
  inputSchema: { type: 'object', properties: {} },
};

/** A reply's tools: an agent's, and those for workflows. An outside agent brings its own, so it gets no session. */
export async function openChatTools(replying: Replying, model: ResolvedModel): Promise<ChatTools> {
  const { conversation, launches, signal } = replying;
  const { project, context, seenFiles: seen } = conversation;
  const runsSpec = specOf(RUNS_TOOL.name, RUNS_TOOL.description, RUNS_TOOL.input);
  const own = project.config.settings().disableWorkflows ? [] : [workflowSpec(context.prompts), GUIDE_SPEC, runsSpec];
  const options = { scope: conversation.scope(), model, tools: null, disallowedTools: [], seen, signal };
  const session = model.outside ? undefined : await project.toolbox.open(options);
  return {
    specs: [...(session?.specs ?? []), ...own],
    session,
    beginReply: () => seen.beginReply(),
    forgetReads: () => seen.forgetText(),
    isParallel: (name) => session?.isParallel(name) ?? false,
    async call(use, beforeEffect) {
      signal.throwIfAborted();
      if (use.name === WORKFLOW_TOOL) return callWorkflow(use, { conversation, launches, signal, beforeEffect });
      if (use.name === RUNS_TOOL.name && own.length > 0) {
        const onLaunched = (runId: string) => void conversation.show({ kind: 'run', runId });
        const caller = { project, scope: options.scope, signal, beforeEffect, onLaunched };
        return showCall(conversation, use, () => context.callRunsTool(use.input, caller));
      }
      return showCall(conversation, use, async () =>
        !session || (use.name === GUIDE_SPEC.name && own.length > 0)
          ? { content: context.prompts('authoring'), isError: false }
          : session.call(use, { signal, beforeEffect }),
      );
    },
    close: async () => session?.close(true),
  };
}

async function showCall(conversation: Conversation, use: ToolCall, run: () => Promise<ToolResult>) {
  const row = {
    kind: 'tool',
    name: use.name,
    target: toolTarget(use.name, use.input, conversation.project.root),
  } as const;
  const item = conversation.show({ ...row, status: 'running', summary: '' });
  try {
    const result = await run();
    const rules = [result.deniedRules ?? result.deniedRule ?? []].flat();
    conversation.denials.push(...rules.map((rule) => ({ label: 'Conversation', rule })));
    conversation.change(item, {
      ...row,
      status: result.isError ? 'failed' : 'done',
      summary: firstLine(result.content),
    });
    return result;
  } catch (error) {
    conversation.change(item, { ...row, status: 'failed', summary: 'Interrupted' });
    throw error;
  }
}

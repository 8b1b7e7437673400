import { firstLine } from '../../shared/format.ts';
import type { LoopTools } from '../agents/tool-calls.ts';
import type { ToolCall } from '../agents/transcript.ts';
import type { ResolvedModel, ToolSpec } from '../models/contract.ts';
import type { ToolResult, ToolSession } from '../tools/contract.ts';
import { toolTarget } from '../tools/target.ts';
import type { Conversation } from './conversation.ts';
import type { Launches } from './launches.ts';
import { callWorkflow, WORKFLOW_TOOL, workflowSpec } from './workflow-tool.ts';

export type ChatTools = ReturnType<typeof createChatTools>;

const GUIDE_SPEC: ToolSpec = {
  name: 'WorkflowGuide',
  description:
    'Gives the reference for writing workflow scripts. Read it before your first, unless you already have it.',
  inputSchema: { type: 'object', properties: {} },
};

/** A conversation's tools: an agent's, and those for workflows. */
export function createChatTools(conversation: Conversation, launches: Launches) {
  const { project, context } = conversation;
  // A session remembers which files the model has seen, so it lasts until what it offers would change.
  let current: { key: string; session: ToolSession } | undefined;

  async function close(): Promise<void> {
    await current?.session.close(true);
    current = undefined;
  }

  async function sessionFor(model: ResolvedModel): Promise<ToolSession> {
    const { mcpServers, searchService, deny, sandbox } = project.config.settings();
    const key = JSON.stringify([model, mcpServers, searchService, deny, sandbox]);
    if (current?.key === key) return current.session;
    await close();
    const session = await project.toolbox.open({
      scope: conversation.scope(),
      model,
      tools: null,
      disallowedTools: [],
    });
    current = { key, session };
    return session;
  }

  async function forReply(model: ResolvedModel, signal: AbortSignal): Promise<{ specs: ToolSpec[]; tools: LoopTools }> {
    const session = model.outside ? undefined : await sessionFor(model);
    const own = project.config.settings().disableWorkflows ? [] : [workflowSpec(context.prompts), GUIDE_SPEC];
    const call: LoopTools['call'] = async (use, beforeEffect) => {
      signal.throwIfAborted();
      if (use.name === WORKFLOW_TOOL) return callWorkflow(use, { conversation, launches, signal, beforeEffect });
      return showCall(conversation, use, async () =>
        !session || (use.name === GUIDE_SPEC.name && own.length > 0)
          ? { content: context.prompts('authoring'), isError: false }
          : session.call(use, { signal, beforeEffect }),
      );
    };
    const isParallel = (name: string) => name !== WORKFLOW_TOOL && (session?.isParallel(name) ?? false);
    return { specs: [...(session?.specs ?? []), ...own], tools: { isParallel, call } };
  }

  return { forReply, close };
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
    if (result.deniedRule !== undefined) conversation.denials.push({ label: 'Conversation', rule: result.deniedRule });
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

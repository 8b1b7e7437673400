import { randomUUID } from 'node:crypto';
import { tryJson } from '../../../shared/json.ts';
import { NO_USAGE } from '../../../shared/usage.ts';
import { recordOf } from '../agents/compaction.ts';
import { askOutside } from '../agents/outside/outside-agent.ts';
import { textBlock } from '../agents/transcript.ts';
import type { Block, ModelReply, ModelRequest } from '../models/contract.ts';
import type { Conversation } from './conversation.ts';
import { WORKFLOW_TOOL } from './launches/workflow-tool.ts';

const MAX_RECORD_CHARS = 200_000;

/** A fenced block that holds a script, or the tool's input as JSON. */
const LAUNCH_BLOCK = /^(`{3,})(?:js|javascript|workflow)[ \t]*\r?\n([\s\S]*?)\r?\n\1[ \t]*\r?$/gm;

/**
 * Stands in for a model request when the conversation is on the user's own coding agent. That agent has its own tools
 * and none of ours, so it launches a workflow by writing one in its reply.
 */
export async function sendOutside(
  conversation: Conversation,
  request: ModelRequest,
  signal: AbortSignal,
  onText: (text: string) => void,
): Promise<ModelReply> {
  const last = request.messages.at(-1)?.content ?? [];
  // After a launch, its card says all that there is to say.
  if (last.every((block) => block.type === 'tool_result' && !block.is_error)) {
    return { content: [], stop: 'end', usage: NO_USAGE };
  }
  const { context, project } = conversation;
  const canLaunch = request.tools.some(({ name }) => name === WORKFLOW_TOOL);
  const prompt = [
    ...request.system,
    ...(canLaunch ? [context.prompts('chat-outside'), context.prompts('authoring')] : []),
    `The conversation so far. Reply to its end.\n\n${recordOf(request.messages, MAX_RECORD_CHARS)}`,
  ].join('\n\n');
  const scope = conversation.scope();
  const text = await askOutside(project.outside, { model: request.model, prompt, scope, signal, onText });
  const content = canLaunch ? readReply(text) : [textBlock(text)];
  return { content, stop: content.length > 1 ? 'tools' : 'end', usage: NO_USAGE };
}

export function readReply(text: string): Block[] {
  for (const [whole, , body = ''] of text.matchAll(LAUNCH_BLOCK)) {
    const input = launchInput(body);
    if (input === undefined) continue;
    const id = `call_${randomUUID()}`;
    return [textBlock(text.replace(whole, '')), { type: 'tool_use', id, name: WORKFLOW_TOOL, input }];
  }
  return [textBlock(text)];
}

function launchInput(body: string): unknown {
  if (!/^\s*\{\s*"(name|scriptPath|resumeFromRunId|args)"/.test(body)) {
    return /^export const meta\b/m.test(body) ? { script: body } : undefined;
  }
  // The tool refuses broken JSON, and so the agent learns what was wrong.
  return tryJson(body) ?? body;
}

import { hash } from 'node:crypto';
import type { FakeReply, FakeRequest } from './fake-model/anthropic.ts';
import { textOf } from './fake-model/messages-body.ts';

const TOOLS: Record<string, (words: string[]) => { name: string; input: object }> = {
  read: ([file_path]) => ({ name: 'Read', input: { file_path } }),
  glob: ([pattern]) => ({ name: 'Glob', input: { pattern } }),
  grep: ([pattern, path, glob]) => ({ name: 'Grep', input: { pattern, path, glob } }),
  write: ([file_path, content]) => ({ name: 'Write', input: { file_path, content } }),
  edit: ([file_path, old_string, new_string]) => ({ name: 'Edit', input: { file_path, old_string, new_string } }),
  skill: ([skill]) => ({ name: 'Skill', input: { skill } }),
  sh: (words) => ({ name: 'Bash', input: { command: words.join(' ') } }),
};

/** Every tool result so far. */
export function resultsOf({ body }: FakeRequest): string[] {
  const blocks = body.messages.flatMap(({ content }) => (typeof content === 'string' ? [] : content));
  return blocks.flatMap((block) => (block.type === 'tool_result' ? [textOf(block.content)] : []));
}

/**
 * A model whose answer is a function of what it reads. A prompt such as `read a.txt; grep TODO` makes one call a turn
 * and answers with their results, and any other prompt answers with its own hash.
 */
export function followPrompt(request: FakeRequest): FakeReply {
  const [verb = '', ...words] = request.prompt.split('; ')[request.turn]?.split(' ') ?? [];
  const tool = TOOLS[verb]?.(words);
  if (tool) return { tools: [tool] };
  return { text: resultsOf(request).join('|') || hash('sha256', request.prompt) };
}

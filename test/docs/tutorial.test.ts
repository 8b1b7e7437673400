import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Conversation, FakeReply } from '../support/fake-model/server.ts';
import { createWorkspace } from '../support/workspace.ts';
import { nodesOf } from './markdown.ts';
import { inBash } from './shell.ts';

const callTool = (name: string, input: object): FakeReply => ({ tools: [{ name, input }] });

/** Does as the tutorial's prompts ask, going only by what it is sent. */
function reply({ prompt, latest, turn }: Conversation): FakeReply {
  const file_path = /src\/\w+\.js/.exec(prompt)?.[0];
  if (prompt.includes('certain bugs')) {
    if (turn === 0) return callTool('Read', { file_path });
    return callTool('StructuredOutput', {
      bugs: /a - b|list\.length\]/.test(latest) ? ['It gives the wrong value.'] : [],
    });
  }
  const comment = latest.includes('Use JSDoc') ? '/** @example run() */' : '// A function.';
  if (turn > 0 && !latest.includes('Use JSDoc')) return { text: 'Added a comment.' };
  return callTool('Edit', { file_path, old_string: 'export', new_string: `${comment}\nexport` });
}

const linePattern = (line: string) =>
  new RegExp(
    line
      .split(/ ?… ?/)
      .map((part) => part.replace(/[^\w\s]/g, '\\$&'))
      .join('.*'),
  );

test("the tutorial's commands work, and print what it shows", async () => {
  const space = await createWorkspace();
  onTestFinished(space.close);
  space.write(path.join(space.userHome, '.gitconfig'), '[user]\nname = Test\nemail = test@example.test\n');
  space.model.reply = reply;

  let [lastName, runId, output] = ['', '', ''];
  for (const { type, lang, value = '' } of nodesOf('docs/tutorial.md')) {
    // A script is saved under the name that comes just before it.
    if (type === 'inlineCode') lastName = value;
    if (lang === 'js') space.write(lastName, value);
    if (lang === 'text') for (const line of value.split('\n')) expect(output).toMatch(linePattern(line));
    if (lang !== 'sh') continue;
    const outcome = await inBash(space, value.replaceAll('<runId>', runId));
    output = outcome.output;
    expect(outcome.code, `${value}\n${output}`).toBe(value.includes('--pilot') ? 4 : 0);
    runId = /\. Run (\S+)$/m.exec(output)?.[1] ?? runId;
  }

  const state = await inBash(space, 'git branch --show-current; git status -s; git grep -l @example HEAD');
  expect(state.output.trim().split('\n')).toEqual([
    'comments',
    '?? .claude/',
    'HEAD:src/add.js',
    'HEAD:src/half.js',
    'HEAD:src/last.js',
  ]);
}, 120_000);

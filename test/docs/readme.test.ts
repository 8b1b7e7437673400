import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { FakeReply, FakeRequest } from '../support/fake-model/anthropic.ts';
import { createWorkspace } from '../support/workspace.ts';
import { nodesOf } from './markdown.ts';
import { inBash } from './shell.ts';

const FILES = ['src/a.js', 'src/b.js', 'src/c.js', 'src/lib/d.js'];
const callTool = (name: string, input: object): FakeReply => ({ tools: [{ name, input }] });

/** Like a real planner, this one would put a note into its recipe. */
function reply({ prompt, latest, turn, hasTool }: FakeRequest): FakeReply {
  const zone = latest.includes('in UTC') ? ' UTC' : '';
  if (hasTool('StructuredOutput'))
    return callTool('StructuredOutput', { recipe: `Swap it.${zone}`, files: [], standsAlone: true });
  if (turn > 0 && !zone) return { text: 'Swapped.' };
  const file_path = /src\/[\w/]+\.js/.exec(prompt)?.[0];
  const edit = { file_path, old_string: turn === 0 ? 'moment' : 'date-fns', new_string: `date-fns${zone}` };
  return {
    tools: [
      { name: 'Read', input: { file_path } },
      { name: 'Edit', input: edit },
    ],
  };
}

test("the README's whole job ends in one commit, and does no file twice", async () => {
  const space = await createWorkspace();
  onTestFinished(space.close);
  space.model.reply = reply;
  space.write(path.join(space.userHome, '.gitconfig'), '[user]\nname = Test\nemail = test@example.test\n');
  space.write('package.json', { scripts: { test: 'exit 0' } });
  for (const file of FILES) space.write(file, '// moment\n');
  await inBash(space, 'git init -q -b main; git add -A; git commit -qm Start');

  const job = nodesOf('README.md').find(({ lang, value }) => lang === 'sh' && value?.startsWith('job='))?.value ?? '';
  const [setUp, ...commands] = job.split(/\n+(?=fanout )/);
  let runId = '';
  for (const command of commands) {
    const { code, output } = await inBash(space, `${setUp}\n${command.replace('<runId>', runId)}`);
    expect(code, output).toBe(command.includes('--pilot') ? 4 : 0);
    if (code === 4) expect(output).toContain('TEXT --phase Migrate --finished');
    runId = /\. Run (\S+)$/m.exec(output)?.[1] ?? runId;
  }

  const { output } = await inBash(space, 'git status -sb; git log --format=%s; git grep -l "date-fns UTC"');
  expect(output.trim().split('\n')).toEqual(['## date-fns', 'Use date-fns', 'Start', ...FILES]);
  expect(space.model.requests.filter(({ turn }) => turn === 0)).toHaveLength(1 + FILES.length);
}, 120_000);

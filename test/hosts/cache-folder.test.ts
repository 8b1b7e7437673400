import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { followPrompt } from '../support/follow-prompt.ts';
import { META } from '../support/play-script.ts';
import { BIN, createWorkspace } from '../support/workspace.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const SCRIPT = `${META}return pipeline(${JSON.stringify(NAMES)}, (name) => agent('read ' + name))`;

/** A checkout with a home of its own, as a CI job has. Each of `texts` is one file's. */
async function checkout(texts = 'ABCD') {
  const workspace = await createWorkspace();
  onTestFinished(workspace.close);
  workspace.model.reply = followPrompt;
  for (const [index, name] of NAMES.entries()) workspace.write(name, texts.charAt(index));
  const job = workspace.write(path.join(workspace.root, 'job.js'), SCRIPT);
  async function run(cache: string, ...before: string[]) {
    const [program, ...args] = [...before, process.execPath, BIN, 'run', job, '--json', '--cache', cache];
    const { stdout, stderr } = await promisify(execFile)(program, args, {
      cwd: workspace.project,
      env: workspace.environment(),
    });
    const { result, agents } = JSON.parse(stdout);
    const warnings = stderr.match(/not being saved/g)?.length ?? 0;
    return { answer: result.join('').replaceAll('1\t', ''), reused: agents.reused, warnings };
  }
  return { run, cache: path.join(workspace.root, 'cache') };
}

const entriesIn = (cache: string) => fs.globSync('*/entries/*', { cwd: cache }).map((name) => path.join(cache, name));

test.runIf(process.platform === 'linux')('a read-only folder gives its results, and one warning', async () => {
  const { run, cache } = await checkout();
  await run(cache);
  const readOnly = ['bwrap', '--dev-bind', '/', '/', '--ro-bind', cache, cache];
  expect(await (await checkout('ABxy')).run(cache, ...readOnly)).toEqual({ answer: 'ABxy', reused: 2, warnings: 1 });
  expect(entriesIn(cache)).toHaveLength(4);
});

test('processes share a folder, and an entry that is cut short, empty or not a file is a miss', async () => {
  const [one, two] = [await checkout('ABCD'), await checkout('wxyz')];
  const { cache } = one;
  expect(await Promise.all([one.run(cache), two.run(cache)])).toMatchObject([{ answer: 'ABCD' }, { answer: 'wxyz' }]);
  const holding = (text: string) =>
    entriesIn(cache).find((file) => fs.readFileSync(file, 'utf8').includes(`t${text}\\"`));
  const [cut = '', empty = '', folder = ''] = ['A', 'x', 'C'].map(holding);
  fs.truncateSync(cut, 100);
  fs.truncateSync(empty, 0);
  fs.rmSync(folder);
  fs.mkdirSync(folder);
  expect(await (await checkout('AxCz')).run(cache)).toEqual({ answer: 'AxCz', reused: 1, warnings: 0 });
});

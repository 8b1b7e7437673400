import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import { Problem } from '../../shared/problem.ts';
import { createOutput } from './output.ts';
import { createSlots } from './slots.ts';
import type { ToolContext } from './tool.ts';

const DEADLINE_MS = 60_000;
const inSlot = createSlots(Math.max(4, os.availableParallelism()));

interface Job {
  args: string[];
  cwd: string;
  /** Returns whether more is wanted. */
  onLine: (line: string) => boolean;
}

export async function ripgrepPath(): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  // A program can't be started from inside the packaged app's archive.
  return rgPath.replace(/\bapp\.asar(?=[\\/])/, 'app.asar.unpacked');
}

export async function runRipgrep({ args, cwd, onLine }: Job, { signal }: ToolContext): Promise<void> {
  const program = await ripgrepPath();
  await inSlot(signal, async () => {
    const child = spawn(program, args, {
      cwd,
      env: {},
      signal,
      timeout: DEADLINE_MS,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const errors = createOutput(2000);
    let [partial, wanted] = ['', true];
    child.stderr.setEncoding('utf8').on('data', (text: string) => errors.add(text));
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const lines = (partial + text).split('\n');
      partial = lines.pop() ?? '';
      wanted &&= lines.every(onLine);
      if (!wanted) child.kill();
    });
    await once(child, 'close');
    if (wanted && child.killed) throw new Problem('deadline', 'The search took over a minute. Narrow its path.');
    if (errors.text()) throw new Problem('search-failed', errors.text());
  });
}

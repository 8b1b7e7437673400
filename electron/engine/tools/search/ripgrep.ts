import os from 'node:os';
import { Problem } from '../../../../shared/problem.ts';
import { createSlots } from '../../system/slots.ts';
import { createOutput } from '../output.ts';
import { runProgram } from './run-program.ts';

const DEADLINE_MS = 60_000;
const inSlot = createSlots(Math.max(4, os.availableParallelism()));
let underWay = 0;
let found: Promise<string> | undefined;

interface Job {
  args: string[];
  /** The absolute file or folder to search, and the folder that patterns start from. */
  target: string;
  cwd: string;
  /** Gets each line that starts with the target, and returns whether more is wanted. */
  onLine: (line: string) => boolean;
}

export function ripgrepPath(): Promise<string> {
  // A program can't be started from inside the packaged app's archive.
  found ??= import('@vscode/ripgrep').then(({ rgPath }) => rgPath.replace(/\bapp\.asar(?=[\\/])/, 'app.asar.unpacked'));
  return found;
}

export async function runRipgrep(job: Job, signal: AbortSignal): Promise<void> {
  const program = await ripgrepPath();
  await inSlot(signal, async () => {
    const ending = new AbortController();
    const end = () => ending.abort();
    const errors = createOutput(2000);
    let wanted = true;
    const onLine = (printed: string) => {
      const line = printed.replace(/\r$/, '');
      if (line.startsWith(job.target)) wanted &&= job.onLine(line);
      else if (line !== '' && line !== '--') errors.add(`${line}\n`);
      if (!wanted) end();
    };
    const timer = setTimeout(end, DEADLINE_MS);
    signal.addEventListener('abort', end);
    // Starting threads doubles the cost of a small search, and gains nothing while other searches keep the cores busy.
    const threads = underWay++ > 0 ? ['--threads=1'] : [];
    const args = [...threads, ...job.args, '--', job.target];
    const code = await runProgram({ program, args, cwd: job.cwd, onLine, signal: ending.signal }).finally(() => {
      underWay--;
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
    });
    signal.throwIfAborted();
    if (!wanted || code === 0 || code === 1) return;
    if (ending.signal.aborted) throw new Problem('deadline', 'The search took over a minute. Narrow its path.');
    // Code 2 with no message says only that some file could not be opened.
    if (code !== 2 || errors.text())
      throw new Problem('search-failed', errors.text().trim() || 'The search was killed.');
  });
}

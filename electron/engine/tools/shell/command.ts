import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { startWatched } from '../../system/if-killed.ts';
import { killMarked } from '../../system/platform/process-mark.ts';
import { signalProcess, terminateTree } from '../../system/platform/process-tree.ts';
import { createOutput } from '../output.ts';
import { bashPath } from '../../system/platform/programs.ts';
import { isPosix } from '../../system/platform/traits.ts';

/** How long a process that has slipped out of the tree may keep the output open. */
const DRAIN_MS = 2000;

export interface Command {
  script: string;
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  /** It runs in a process namespace of its own, which no daemon can outlive. */
  isContained?: boolean;
  /** Also keeps standard output and standard error apart, up to this many characters of each. */
  streamChars?: number;
  /** If the output is cut, also keeps this many characters of it. */
  longChars?: number;
}

export interface CommandResult {
  output: string;
  /** Standard output, then standard error, if `streamChars` was given. */
  streams?: string[];
  /** More of an output that was cut, if `longChars` was given. */
  long?: { text: string; isCut: boolean };
  /** An exit code, or the name of a signal. */
  ending: number | string;
  timedOut: boolean;
}

/** Settles only once the command, and whatever it left in the background, has ended. */
export async function runCommand(command: Command): Promise<CommandResult> {
  const { script, cwd, env, timeoutMs, signal, isContained } = command;
  signal.throwIfAborted();
  const detached = isPosix();
  const { child, mark, revoke } = startWatched((marked) =>
    spawn(bashPath(env), ['-c', script], {
      cwd,
      env: { ...env, ...marked },
      detached,
      windowsHide: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    }),
  );
  const { pid } = child;
  const streams = [child.stdout, child.stderr];
  const collected = collect(streams, command);

  let killing: Promise<void> | undefined;
  let clearing: Promise<void> | undefined;
  const kill = () => {
    if (pid !== undefined) killing ??= terminateTree(pid);
  };
  const clearUp = async () => {
    // The shell ends at the first signal, and the programs that it started still get their moment.
    await killing;
    if (detached && pid !== undefined) signalProcess(-pid, 'SIGKILL');
    if (!isContained) await killMarked(mark);
  };
  let timer = setTimeout(kill, timeoutMs);
  signal.addEventListener('abort', kill);
  child.once('exit', () => {
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
    clearing = clearUp();
    timer = setTimeout(() => streams.forEach((stream) => stream.destroy()), DRAIN_MS);
  });
  try {
    await once(child, 'close');
    await Promise.all([killing, clearing]);
  } finally {
    revoke();
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
  }
  signal.throwIfAborted();
  return { ...collected(), ending: child.exitCode ?? String(child.signalCode), timedOut: killing !== undefined };
}

function collect(
  streams: Readable[],
  { streamChars, longChars }: Command,
): () => Omit<CommandResult, 'ending' | 'timedOut'> {
  const output = createOutput();
  const long = longChars === undefined ? undefined : createOutput(longChars);
  const apart = streamChars === undefined ? undefined : streams.map(() => createOutput(streamChars));
  for (const [index, stream] of streams.entries()) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output.add(text);
      long?.add(text);
      apart?.[index]?.add(text);
    });
  }
  return () => ({
    output: output.text(),
    long: long && output.isCut() ? { text: long.text(), isCut: long.isCut() } : undefined,
    streams: apart?.map((each) => each.text()),
  });
}

import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { killMarkedScript, newMark } from './platform/process-mark.ts';
import { shellQuote } from './shell-quote.ts';
import { isPosix } from './platform/traits.ts';

interface Leftovers {
  /** A negative id is a process group. */
  pids?: number[];
  /** Every process that has this variable in its environment is killed. */
  mark?: string;
  /** Each is a program and its arguments, run once the processes have been killed. */
  programs?: string[][];
  /** Files that don't exist now, to be removed if a command has made them. */
  files?: string[];
  /** Removed only if they are still empty. */
  placeholders?: string[];
  /** Fanout's own, removed with all that they hold. */
  temporary?: string[];
}

const pending = new Set<Leftovers>();
let watcher: Socket | undefined;

/**
 * Has these cleared away should Fanout be killed or crash, until the function returned is called. A shell waits on
 * a pipe from this process, and acts when the pipe closes.
 */
export function ifKilled(leftovers: Leftovers): () => void {
  pending.add(leftovers);
  update();
  return () => {
    if (pending.delete(leftovers)) update();
  };
}

/** Starts a process group that ends if Fanout is killed. Its mark is made known first, so that it is never unwatched. */
export function startWatched<Child extends ChildProcess>(start: (markVariable: Record<string, string>) => Child) {
  const leftovers = { mark: newMark(), pids: [] as number[] };
  const revoke = ifKilled(leftovers);
  try {
    const child = start({ [leftovers.mark]: '1' });
    if (child.pid !== undefined) leftovers.pids.push(-child.pid);
    update();
    return { child, mark: leftovers.mark, revoke };
  } catch (error) {
    revoke();
    throw error;
  }
}

/** Redefines the shell function that the watcher runs as it exits. */
function update(): void {
  if (!isPosix()) return;
  const all = [...pending];
  const words = (key: 'files' | 'placeholders' | 'temporary') => all.flatMap((each) => each[key] ?? []).map(shellQuote);
  const steps = [
    ...all.flatMap(({ pids = [] }) => pids.map((pid) => `kill -s KILL -- ${pid}`)),
    ...all.flatMap(({ mark }) => (mark ? killMarkedScript(mark) : [])),
    ...all.flatMap(({ programs = [] }) => programs.map((argv) => argv.map(shellQuote).join(' '))),
    ...words('files').map((file) => `rm -f ${file}`),
    ...words('placeholders').map((file) => `rmdir ${file} || [ -s ${file} ] || rm -f ${file}`),
    ...words('temporary').map((folder) => `chmod -R u+w ${folder}; rm -rf ${folder}`),
  ];
  (watcher ??= startWatcher()).write(`clear_up() { ${[':', ...steps].join('; ')}; }\n`);
}

function startWatcher(): Socket {
  const shell = spawn('/bin/sh', [], { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  // A child's pipes are sockets, though their types say only streams.
  const pipe = shell.stdin as Socket;
  const forget = () => {
    if (watcher === pipe) watcher = undefined;
  };
  shell.on('error', forget).on('exit', forget).unref();
  pipe.on('error', forget).unref().write('trap clear_up EXIT\n');
  return pipe;
}

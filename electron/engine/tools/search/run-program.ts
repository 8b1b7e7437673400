import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { signalProcess } from '../../system/platform/process-tree.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import { isPosix } from '../../system/platform/traits.ts';

const IDLE_MS = 5000;
const SLICE_CHARS = 4096;

interface Job {
  program: string;
  args: string[];
  cwd: string;
  /** Gets standard output and standard error alike. */
  onLine: (line: string) => void;
  /** Kills the program. */
  signal: AbortSignal;
}

/** Runs one of Fanout's own programs, with no environment. Gives its exit code, or `null` if it was killed. */
export const runProgram = isPosix() ? runFromShell : runDirectly;

function splitLines(onLine: (line: string) => void): (text: string) => void {
  let partial = '';
  return (text) => {
    const lines = (partial + text).split('\n');
    partial = lines.pop() ?? '';
    for (const line of lines) onLine(line);
  };
}

async function runDirectly({ program, args, cwd, onLine, signal }: Job): Promise<number | null> {
  const child = spawn(program, args, { cwd, env: {}, windowsHide: true, stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', splitLines(onLine));
  const kill = () => child.kill();
  signal.addEventListener('abort', kill);
  await once(child, 'close').finally(() => signal.removeEventListener('abort', kill));
  return child.exitCode;
}

const idle = new Map<ChildProcessWithoutNullStreams, NodeJS.Timeout>();

/**
 * Forking a process as large as this one blocks it for milliseconds, and a fan-out searches thousands of times. A
 * waiting shell forks in a fraction of that, on another core.
 */
async function runFromShell({ program, args, cwd, onLine, signal }: Job): Promise<number | null> {
  const shell = takeShell();
  const marker = randomUUID();
  const { promise, resolve, reject } = Promise.withResolvers<number | null>();
  const onText = splitLines((line) => {
    if (!line.startsWith(marker)) onLine(line);
    else if (!signal.aborted) resolve(Number(line.slice(marker.length)));
  });
  const onData = (text: string) => {
    if (signal.aborted) return;
    // Each line can cost a permission check, so a flood is taken a slice at a time.
    shell.stdout.pause();
    const cut = text.indexOf('\n', SLICE_CHARS) + 1 || text.length;
    if (cut < text.length) shell.stdout.unshift(text.slice(cut), 'utf8');
    onText(text.slice(0, cut));
    setImmediate(() => shell.stdout.resume());
  };
  const onClose = () => resolve(null);
  const kill = () => shell.pid !== undefined && signalProcess(-shell.pid, 'SIGKILL');
  shell.stdout.on('data', onData);
  shell.on('close', onClose).on('error', reject);
  signal.addEventListener('abort', kill);
  const command = `cd ${shellQuote(cwd)} && ${[program, ...args].map(shellQuote).join(' ')}`;
  shell.stdin.write(`{ ${command}; } </dev/null 2>&1; printf '\\n%s%s\\n' ${marker} $?\n`);

  const code = await promise.finally(() => signal.removeEventListener('abort', kill));
  shell.stdout.off('data', onData);
  shell.off('close', onClose).off('error', reject);
  if (code !== null && !signal.aborted) park(shell);
  return code;
}

function takeShell(): ChildProcessWithoutNullStreams {
  const [waiting] = idle.keys();
  if (waiting) {
    unpark(waiting);
    setKeepsAlive(waiting, true);
    return waiting;
  }
  const shell = spawn('/bin/sh', [], { cwd: '/', env: {}, detached: true });
  shell.stdout.setEncoding('utf8');
  shell.stderr.resume();
  // A shell that has died is reported by its closing.
  shell.stdin.on('error', () => shell.stdin.destroy());
  return shell.on('exit', () => unpark(shell));
}

function park(shell: ChildProcessWithoutNullStreams): void {
  const retire = () => {
    unpark(shell);
    shell.stdin.end();
  };
  idle.set(shell, setTimeout(retire, IDLE_MS).unref());
  setKeepsAlive(shell, false);
}

function unpark(shell: ChildProcessWithoutNullStreams): void {
  clearTimeout(idle.get(shell));
  idle.delete(shell);
}

/** A waiting shell doesn't keep Fanout running, and ends by itself when its input closes. */
function setKeepsAlive(shell: ChildProcessWithoutNullStreams, keepsAlive: boolean): void {
  // A child's pipes are sockets, though their types say only streams.
  const pipes = [shell.stdin, shell.stdout, shell.stderr] as Socket[];
  for (const handle of [shell, ...pipes]) handle[keepsAlive ? 'ref' : 'unref']();
}

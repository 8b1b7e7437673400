import { type ChildProcess, execFile } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode } from '../file-errors.ts';
import { windowsProgram } from './programs.ts';

const run = promisify(execFile);
const GRACE_MS = 1000;
const POLL_MS = 15;
const SANDBOX_PROGRAM = /^(bwrap|apply-seccomp)$/;

/** A negative id is a process group. Signal 0 only looks. Says whether the process was there. */
export function signalProcess(id: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(id, signal);
  } catch (error) {
    // macOS says EPERM of a group that holds only zombies.
    if (hasCode(error, 'ESRCH', 'EPERM')) return false;
    throw error;
  }
}

interface ProcessRow {
  parent: number;
  group: number;
  pid: number;
  program: string;
}

/** Every process but the zombies, which have ended and only wait for their parent. */
async function listProcesses(): Promise<ProcessRow[]> {
  const [listing] = await Promise.allSettled([run('/bin/ps', ['-A', '-o', 'ppid=,pgid=,pid=,stat=,comm='])]);
  const text = listing.status === 'fulfilled' ? listing.value.stdout : '';
  return [...text.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(
    ([, parent, group, pid, program = '']) => ({
      parent: Number(parent),
      group: Number(group),
      pid: Number(pid),
      program,
    }),
  );
}

/** The processes and all their descendants, parents first. */
function withDescendants(pids: Iterable<number>, rows: ProcessRow[]): Set<number> {
  const children = Map.groupBy(rows, ({ parent }) => parent);
  const tree = new Set(pids);
  for (const parent of tree) for (const { pid } of children.get(parent) ?? []) tree.add(pid);
  return tree;
}

/** Kills a process, its group if it leads one, and descendants that have moved to groups of their own. */
export async function killTree(pid: number, others: number[] = []): Promise<void> {
  if (process.platform === 'win32') {
    await Promise.allSettled([
      run(windowsProgram('taskkill.exe'), ['/pid', String(pid), '/t', '/f'], { windowsHide: true }),
    ]);
    return;
  }
  // The group is suspended first, so that it can't start a new process between the listing and the kill.
  signalProcess(-pid, 'SIGSTOP');
  for (const id of withDescendants([pid, ...others], await listProcesses())) {
    signalProcess(-id, 'SIGKILL');
    signalProcess(id, 'SIGKILL');
  }
}

/** Like `killTree`, but a SIGTERM and a moment's wait come first, in which git, for one, removes its lock files. */
export async function terminateTree(pid: number): Promise<void> {
  if (process.platform === 'win32') return killTree(pid);
  signalProcess(-pid, 'SIGSTOP');
  const rows = await listProcesses();
  const tree = withDescendants([pid, ...rows.filter(({ group }) => group === pid).map((row) => row.pid)], rows);
  // When one of the sandbox's own processes ends, the kernel kills all that is inside. So they are frozen instead.
  const frozen = new Set<number>();
  const rowOf = new Map(rows.map((row) => [row.pid, row]));
  for (const id of [...tree].toReversed()) {
    const row = rowOf.get(id);
    if (row && (frozen.has(id) || SANDBOX_PROGRAM.test(row.program))) frozen.add(id).add(row.parent);
  }
  for (const id of tree) if (frozen.has(id)) signalProcess(id, 'SIGSTOP');
  let left = [...tree].filter((id) => !frozen.has(id));
  for (const signal of ['SIGTERM', 'SIGCONT'] as const) for (const id of left) signalProcess(id, signal);
  for (const end = performance.now() + GRACE_MS; left.length > 0 && performance.now() < end;) {
    await setTimeout(POLL_MS);
    const alive = new Set((await listProcesses()).map((row) => row.pid));
    left = left.filter((id) => alive.has(id));
  }
  await killTree(pid, left);
}

/** Ends a child that was started `detached`, with all that it started, and resolves once the child has gone. */
export async function endProcessGroup(child: ChildProcess): Promise<void> {
  if (child.pid === undefined) return;
  const exited = child.exitCode === null && child.signalCode === null ? once(child, 'exit') : undefined;
  if (exited) await killTree(child.pid);
  else if (process.platform !== 'win32') signalProcess(-child.pid, 'SIGKILL');
  await exited;
  for (const stream of child.stdio) stream?.destroy();
}

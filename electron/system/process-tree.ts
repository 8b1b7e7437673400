import { type ChildProcess, execFile } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { hasCode } from './file-errors.ts';

const run = promisify(execFile);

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

/** Kills a process, its group if it leads one, and descendants that have moved to groups of their own. */
export async function killTree(pid: number): Promise<void> {
  if (process.platform === 'win32') {
    await Promise.allSettled([run('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true })]);
    return;
  }
  // Frozen, the group can't start anything between the listing and the kill.
  signalProcess(-pid, 'SIGSTOP');
  const [listing] = await Promise.allSettled([run('/bin/ps', ['-A', '-o', 'ppid=,pid='])]);
  const rows = listing.status === 'fulfilled' ? [...listing.value.stdout.matchAll(/(\d+) +(\d+)/g)] : [];
  const children = Map.groupBy(rows, (row) => Number(row[1]));
  const tree = new Set([pid]);
  for (const parent of tree) for (const row of children.get(parent) ?? []) tree.add(Number(row[2]));
  for (const id of tree) {
    signalProcess(-id, 'SIGKILL');
    signalProcess(id, 'SIGKILL');
  }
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

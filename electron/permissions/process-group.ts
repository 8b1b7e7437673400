import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { killTree, signalProcess } from './process-tree.ts';

/** Ends a child that was started `detached`, with all that it started, and resolves once the child has gone. */
export async function endProcessGroup(child: ChildProcess): Promise<void> {
  if (child.pid === undefined) return;
  const exited = child.exitCode === null && child.signalCode === null ? once(child, 'exit') : undefined;
  if (exited) await killTree(child.pid);
  else if (process.platform !== 'win32') signalProcess(-child.pid, 'SIGKILL');
  await exited;
  for (const stream of child.stdio) stream?.destroy();
}

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';

/** Ends a child that was started `detached`, with all that it started, and resolves once the child has gone. */
export async function endProcessGroup(child: ChildProcess): Promise<void> {
  if (child.pid === undefined) return;
  const exited = child.exitCode === null && child.signalCode === null ? once(child, 'exit') : undefined;
  if (process.platform === 'win32') {
    await once(
      spawn('taskkill', ['/pid', String(child.pid), '/t', '/f'], { stdio: 'ignore', windowsHide: true }),
      'exit',
    );
  } else {
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch (error) {
      // The group has already gone. macOS says EPERM of one that holds only zombies.
      if (!(error instanceof Error && 'code' in error && /^(ESRCH|EPERM)$/.test(String(error.code)))) throw error;
    }
  }
  await exited;
  for (const stream of child.stdio) stream?.destroy();
}

import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';

/**
 * The name of a variable for one command's environment. A daemon leaves the command's tree, group and session, but
 * keeps this. Each has its own name, so that a command that starts Fanout passes its mark on as well.
 */
export const newMark = (): string => `FANOUT_MARK_${randomUUID().replaceAll('-', '')}`;

/** Shell code that kills whatever bears the mark. It looks again, since a process may fork before it dies. */
export function killMarkedScript(mark: string): string {
  const list =
    process.platform === 'linux'
      ? `printf '%s\\n' /proc/[0-9]*/environ | xargs grep -lszxF ${mark}=1 | cut -d/ -f3`
      : `ps -AEww -o pid=,command= | awk '/ ${mark}=[1]/ { print $1 }'`;
  return `for round in 1 2 3 4 5 6 7 8; do ids=$(${list}); [ -n "$ids" ] || break; kill -s KILL $ids; done`;
}

export async function killMarked(mark: string): Promise<void> {
  if (process.platform === 'win32') return;
  // It fails only for a process that has ended by itself.
  await Promise.allSettled([promisify(execFile)('/bin/sh', ['-c', killMarkedScript(mark)], { cwd: '/', env: {} })]);
}

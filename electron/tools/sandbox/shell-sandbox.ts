import { randomUUID } from 'node:crypto';
import type { Env } from '../../config/places.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { createLocks } from '../../system/locks.ts';
import type { Repository } from '../git/repository.ts';
import { ripgrepPath } from '../search/ripgrep.ts';
import { type Command, type CommandResult, runCommand } from '../shell/command.ts';
import { inThread } from '../thread.ts';
import type { ToolContext } from '../tool.ts';
import { filesystemFor } from './filesystem.ts';
import { guardPaths } from './path-guard.ts';
import { holdPlaceholders } from './placeholders.ts';
import type { Filesystem } from './runtime.ts';
import { createTemp, inTemp } from './temp.ts';

const PROBE_TIMEOUT_MS = 20_000;

export type ShellSandbox = ReturnType<typeof createShellSandbox>;
type Stop = () => Promise<void>;

// The runtime is one per process, so projects share it, and the last to close shuts it down.
const users = new Set<object>();
const withLock = createLocks();
let shared: Promise<Stop | null> | undefined;

export function createShellSandbox(repository: () => Promise<Repository>) {
  const user = {};
  let made: ReturnType<typeof createTemp> | undefined;

  return {
    async works(env: Env): Promise<boolean> {
      users.add(user);
      return (await (shared ??= withLock('runtime', () => startRuntime(env)))) !== null;
    },
    async run(command: Command, { hosts, readOnly }: { hosts: string[]; readOnly: boolean }, context: ToolContext) {
      const { folder } = await (made ??= createTemp(context.ports.env, context.ports.places));
      const filesystem = await filesystemFor(context, { temp: folder, repository: await repository(), readOnly });
      const confined = await inTemp(command, folder);
      const writable = filesystem.allowWrite.filter((each) => each !== folder);
      const guard = await guardPaths(writable, [...filesystem.denyWrite, ...filesystem.denyRead], context.ports.env);
      filesystem.denyWrite.push(...guard.toClose);
      const reachable = [...context.ports.settings().sandboxHosts, ...hosts];
      const [outcome] = await Promise.allSettled([runConfined(confined, filesystem, reachable)]);
      const setAside = await guard.finish();
      if (outcome.status === 'rejected') throw outcome.reason;
      return { ...outcome.value, setAside };
    },
    async close(): Promise<void> {
      const last = users.delete(user) && users.size === 0 ? shared : undefined;
      if (last) {
        shared = undefined;
        await withLock('runtime', async () => (await last)?.());
      }
      // What can't be removed is left to the system's own cleaning.
      if (made) await Promise.allSettled([made.then(({ remove }) => remove())]);
    },
  };
}

/** `null` where the system can't confine a command. Only a trial shows that: containers often forbid namespaces. */
async function startRuntime(env: Env): Promise<Stop | null> {
  if (process.platform === 'win32') return null;
  let revoke: (() => void) | undefined;
  const stop = () => inThread('stopSandbox', undefined).finally(revoke);
  const trial = async () => {
    const { pids, sockets } = await inThread('startSandbox', { env: { ...env }, ripgrep: await ripgrepPath() });
    revoke = ifKilled({ pids, temporary: sockets });
    const { signal } = new AbortController();
    const command = { script: 'true', cwd: '/', env: { PATH: env.PATH ?? '' }, timeoutMs: PROBE_TIMEOUT_MS, signal };
    return runConfined(command, { allowWrite: [], denyWrite: [], denyRead: [] }, []);
  };
  const [outcome] = await Promise.allSettled([trial()]);
  if (outcome.status === 'fulfilled' && outcome.value.ending === 0) return stop;
  await stop();
  return null;
}

async function runConfined(
  command: Command,
  filesystem: Filesystem,
  hosts: string[],
): Promise<CommandResult & { blockedHosts: string[] }> {
  const id = randomUUID();
  const release = holdPlaceholders(filesystem);
  try {
    const script = await inThread('wrapCommand', { id, script: command.script, filesystem, hosts }, command);
    const [outcome] = await Promise.allSettled([
      runCommand({ ...command, script, isContained: process.platform === 'linux' }),
    ]);
    const blockedHosts = await inThread('endCommand', id);
    if (outcome.status === 'rejected') throw outcome.reason;
    return { ...outcome.value, blockedHosts };
  } finally {
    release();
  }
}

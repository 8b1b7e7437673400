import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { messageOf } from '../../../../shared/problem.ts';
import type { Env } from '../../config/places.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { createLocks } from '../../system/locks.ts';
import { sandboxKind } from '../../system/platform/traits.ts';
import { type Command, type CommandResult, runCommand } from '../shell/command.ts';
import { createThread, type InThread, inThread } from '../thread.ts';
import { acquirePlaceholders } from './placeholders.ts';
import type { Filesystem } from './runtime.ts';

const PROBE_TIMEOUT_MS = 20_000;
/** After the sandbox fails to start, commands reuse that result for this long before it is tried again. */
const FAULT_KEPT_MS = 1000;

export interface RunningSandbox {
  /** Does a job in the thread that this sandbox's runtime lives in. */
  inThread: InThread;
  stop: () => Promise<void>;
}
type Started = RunningSandbox | { fault: string; at: number };

/**
 * Hosts and paths are given with each command. But a runtime takes the user's proxy, its programs and Java's options
 * from its environment, once, so projects share one only if their environments are equal.
 */
const byEnv = new Map<string, { users: number; started?: Promise<Started> }>();
const withLock = createLocks();
let isToolsThreadTaken = false;

/** One project's share in the sandbox for an environment. The last to release it shuts it down. */
export function shareSandbox(env: Env) {
  const key = JSON.stringify(env, Object.keys(env).sort());
  const shared = byEnv.get(key) ?? { users: 0 };
  byEnv.set(key, shared);
  shared.users++;
  return {
    /** A failure may pass or be mended, so it is tried again. */
    async start(): Promise<Started> {
      const earlier = shared.started;
      const last = await earlier;
      if (shared.users === 0) return { fault: 'Fanout has been closed', at: Infinity };
      const isStale = last && 'fault' in last && performance.now() - last.at > FAULT_KEPT_MS;
      if (isStale && shared.started === earlier) shared.started = undefined;
      return (shared.started ??= withLock('runtime', () => startTwice(env)));
    },
    async release(): Promise<void> {
      if (--shared.users > 0) return;
      byEnv.delete(key);
      await withLock('runtime', async () => {
        const started = await shared.started;
        if (started && 'stop' in started) await started.stop();
      });
    },
  };
}

/** On a busy machine a trial can fail by chance, and that shouldn't pause a run. */
async function startTwice(env: Env): Promise<Started> {
  const first = await startRuntime(env);
  return 'stop' in first ? first : startRuntime(env);
}

/** Only a trial shows whether the system can confine a command: containers often forbid namespaces. */
async function startRuntime(env: Env): Promise<Started> {
  if (sandboxKind() === null) return { fault: 'Windows has no sandbox', at: Infinity };
  const thread = claimThread();
  let revoke: (() => void) | undefined;
  const stop = () => thread.inThread('stopSandbox', undefined).finally(revoke).finally(thread.release);
  const sandbox = { inThread: thread.inThread, stop };
  const trial = async () => {
    const { pids, sockets } = await thread.inThread('startSandbox', { env: { ...env } });
    revoke = ifKilled({ pids, temporary: sockets });
    const { signal } = new AbortController();
    const command = { script: 'true', cwd: '/', env: { PATH: env.PATH ?? '' }, timeoutMs: PROBE_TIMEOUT_MS, signal };
    const { ending, output } = await runConfined(sandbox, command, { allowWrite: [], denyWrite: [], denyRead: [] }, []);
    return ending === 0 ? null : output.trim() || `a trial command ended with ${ending}`;
  };
  const fault = await trial().catch(messageOf);
  if (fault === null) return sandbox;
  await stop();
  return { fault, at: performance.now() };
}

/** The runtime keeps its state in its modules, so a thread can hold only one. */
function claimThread(): { inThread: InThread; release: () => unknown } {
  if (!isToolsThreadTaken) {
    isToolsThreadTaken = true;
    return { inThread, release: () => (isToolsThreadTaken = false) };
  }
  // The runtime names its proxy's socket after the process, so a second one in `/tmp` would take over the first's.
  const folder = fs.mkdtempSync('/tmp/fanout-');
  const revoke = ifKilled({ temporary: [folder] });
  const thread = createThread({ TMPDIR: folder });
  const remove = () => fs.promises.rm(folder, { recursive: true, force: true }).finally(revoke);
  return { inThread: thread.inThread, release: () => thread.end().finally(remove) };
}

export async function runConfined(
  sandbox: RunningSandbox,
  command: Command,
  filesystem: Filesystem,
  hosts: string[],
): Promise<CommandResult & { blockedHosts: string[] }> {
  const id = randomUUID();
  const release = acquirePlaceholders(filesystem);
  try {
    const wrapping = { id, script: command.script, cwd: command.cwd, filesystem, hosts };
    const script = await sandbox.inThread('wrapCommand', wrapping, command);
    const [outcome] = await Promise.allSettled([
      runCommand({ ...command, script, isContained: sandboxKind() === 'bubblewrap' }),
    ]);
    const blockedHosts = await sandbox.inThread('endCommand', id);
    if (outcome.status === 'rejected') throw outcome.reason;
    return { ...outcome.value, blockedHosts };
  } finally {
    release();
  }
}

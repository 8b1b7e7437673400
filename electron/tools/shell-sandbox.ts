import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { SandboxManager, SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import type { Env } from '../config/places.ts';
import { type Command, type CommandResult, runCommand } from './command.ts';
import { isInside } from '../permissions/paths.ts';
import { realPath } from './paths.ts';
import { removeTree } from './remove-tree.ts';
import { ripgrepPath } from './ripgrep.ts';
import { createTemp, inTemp } from './sandbox-temp.ts';
import { createTurns } from './slots.ts';
import type { ToolContext } from './tool.ts';

const PROBE_TIMEOUT_MS = 20_000;

/** Creating one of these would give a command new rules, hooks or servers, so they are closed even while absent. */
const SETTINGS_FILES = ['.claude/settings.json', '.claude/settings.local.json', '.mcp.json'];

type Runtime = typeof SandboxManager;
export type ShellSandbox = ReturnType<typeof createShellSandbox>;

// The runtime is one per process, so projects share it, and the last to close shuts it down.
const users = new Set<object>();
const inTurn = createTurns();
let shared: Promise<Runtime | null> | undefined;

export function createShellSandbox() {
  const user = {};
  let made: Promise<string> | undefined;

  function runtimeFor(env: Env): Promise<Runtime | null> {
    users.add(user);
    return (shared ??= inTurn('runtime', () => startRuntime(env)));
  }

  return {
    works: async (env: Env): Promise<boolean> => (await runtimeFor(env)) !== null,
    async run(command: Command, hosts: string[], context: ToolContext) {
      const runtime = await runtimeFor(context.ports.env);
      if (!runtime) throw new Error('The sandbox has stopped.');
      const temp = await (made ??= createTemp(context.ports.env, context.ports.places));
      const filesystem = await filesystemFor(context, temp);
      const allowedDomains = [...context.ports.settings().sandboxHosts, ...hosts];
      return runConfined(runtime, inTemp(command, temp), filesystem, allowedDomains);
    },
    async close(): Promise<void> {
      const last = users.delete(user) && users.size === 0 ? shared : undefined;
      if (last) {
        shared = undefined;
        await inTurn('runtime', async () => (await last)?.reset());
      }
      // What can't be removed is left to the system's own cleaning.
      if (made) await Promise.allSettled([made.then(removeTree)]);
    },
  };
}

/** `null` where the system can't confine a command. Only a trial shows that: containers often forbid namespaces. */
async function startRuntime(env: Env): Promise<Runtime | null> {
  if (process.platform === 'win32') return null;
  const { SandboxManager: runtime } = await import('@anthropic-ai/sandbox-runtime');
  const filesystem = { allowWrite: [], denyWrite: [], denyRead: [] };
  const trial = async () => {
    await runtime.initialize({
      filesystem,
      network: { allowedDomains: [], deniedDomains: [], allowLocalBinding: true },
      ripgrep: { command: await ripgrepPath() },
      // The runtime searches this process's folder, which need not be the project; the rules name the protected paths.
      mandatoryDenySearchDepth: 1,
    });
    const { signal } = new AbortController();
    const command = { script: 'true', cwd: '/', env: { PATH: env.PATH ?? '' }, timeoutMs: PROBE_TIMEOUT_MS, signal };
    return runConfined(runtime, command, filesystem, []);
  };
  const [outcome] = await Promise.allSettled([trial()]);
  if (outcome.status === 'fulfilled' && outcome.value.ending === 0) return runtime;
  await runtime.reset();
  return null;
}

async function runConfined(
  runtime: Runtime,
  command: Command,
  filesystem: SandboxRuntimeConfig['filesystem'],
  allowedDomains: string[],
): Promise<CommandResult & { blockedHosts: string[] }> {
  const commandId = randomUUID();
  runtime.registerCommandNetworkLists(commandId, { allowedDomains });
  try {
    const script = await runtime.wrapWithSandbox(command.script, 'bash', { filesystem }, command.signal, { commandId });
    const result = await runCommand({ ...command, script }).finally(() => runtime.cleanupAfterCommand());
    const denials = runtime.getSandboxViolationStore().getViolationsForCommand(commandId);
    const hosts = denials.flatMap(({ line }) => /network-outbound (\S+):\d+/.exec(line)?.[1] ?? []);
    return { ...result, blockedHosts: [...new Set(hosts)] };
  } finally {
    runtime.unregisterCommandNetworkLists(commandId);
  }
}

async function filesystemFor({ ports, scope, worktree }: ToolContext, temp: string) {
  const { allowWrite, denyWrite, denyRead } = await ports.permissions.sandboxPaths(scope);
  const literal = (paths: string[]) => paths.map((file) => ({ path: file, literal: true as const }));
  if (!worktree) {
    const closed = [...denyWrite, ...SETTINGS_FILES.map((name) => path.join(scope.workspace, name))];
    return { allowWrite: literal([...allowWrite, temp]), denyWrite: literal(closed), denyRead: literal(denyRead) };
  }
  const home = realPath(ports.places.home);
  const others = allowWrite.filter((folder) => !isInside(worktree.checkout, folder));
  const ownGit = ['config', 'hooks'].map((name) => path.join(worktree.folder, '.git', name));
  // Fanout's home is hidden whole. Git then needs the whole worktree back, even where the project is one folder of it.
  const stillDenied = (file: string) => !isInside(home, file) || isInside(scope.workspace, file);
  return {
    allowWrite: literal([...others.map((folder) => (folder === scope.workspace ? worktree.folder : folder)), temp]),
    denyWrite: literal([...denyWrite.filter(stillDenied), ...ownGit]),
    denyRead: literal([home, ...denyRead.filter(stillDenied)]),
    allowRead: literal([worktree.folder, worktree.launchObjects]),
  };
}

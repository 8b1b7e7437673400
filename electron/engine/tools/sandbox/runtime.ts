import { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import fs from 'node:fs';
import os from 'node:os';
import type { SandboxManager, SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import type { Env } from '../../config/places.ts';
import { isInside } from '../../system/paths.ts';
import { createLocks } from '../../system/locks.ts';
import { findProgram } from '../../system/platform/programs.ts';
import { runtimeFolder, seatbeltOpenings } from '../../system/platform/seatbelt.ts';
import { portsIn } from './local-ports.ts';
import { answerWhich } from './own-which.ts';
import { sandboxKind } from '../../system/platform/traits.ts';

/** A `masked` file can be opened, but holds a meaningless word. It is for programs that fail on one that they can't read. */
export type Filesystem = Partial<Record<'allowRead' | 'masked', string[]>> &
  Record<'allowWrite' | 'denyWrite' | 'denyRead', string[]>;

/** On Linux a relay inside each sandbox listens here, and leads to the proxy. */
const LINUX_PROXY_PORT = 3128;

let runtime: typeof SandboxManager | undefined;
let openedInHome: string[] = [];
const withLock = createLocks();

/** These run in the tools' thread, which has a `process` object of its own. */
export const sandboxJobs = { startSandbox, proxyPort, wrapCommand, endCommand, stopSandbox };

/** Gives the processes and sockets that the runtime keeps until it is stopped. */
async function startSandbox({ env }: { env: Env }) {
  // The runtime finds its programs and the user's proxy here.
  process.env = { ...env };
  // It would fill the folder that Fanout was started in with placeholders. The rules name what is to be protected.
  process.cwd = () => runtimeFolder();
  answerWhich();
  const library = await import('@anthropic-ai/sandbox-runtime');
  runtime = library.SandboxManager;
  openedInHome = library.getDefaultWritePaths().filter((folder) => isInside(os.homedir(), folder));
  const children: ChildProcess[] = [];
  const note = (message: unknown) => {
    if (message instanceof Object && 'process' in message && message.process instanceof ChildProcess) {
      children.push(message.process);
    }
  };
  subscribe('child_process', note);
  const starting = runtime.initialize({
    filesystem: { allowWrite: [], denyWrite: [], denyRead: [] },
    network: { allowedDomains: [], deniedDomains: [] },
    // Before each command the runtime would search its own folder for paths to protect. The rules already name them.
    ripgrep: { command: '/bin/sh', args: ['-c', ':'] },
    mandatoryDenySearchDepth: 1,
    bwrapPath: findProgram('bwrap', env),
    socatPath: findProgram('socat', env),
  });
  await starting.finally(() => unsubscribe('child_process', note));
  const sockets = [runtime.getLinuxHttpSocketPath(), runtime.getLinuxSocksSocketPath()];
  const relays = children.filter(({ spawnargs }) => sockets.some((name) => name && spawnargs.join().includes(name)));
  return { pids: relays.flatMap(({ pid }) => pid ?? []), sockets: sockets.flatMap((name) => name ?? []) };
}

/** The port on which a command finds the proxy. */
function proxyPort(): number | undefined {
  return sandboxKind() === 'bubblewrap' ? LINUX_PROXY_PORT : runtime?.getProxyPort();
}

interface Wrapping {
  id: string;
  script: string;
  cwd: string;
  filesystem: Filesystem;
  hosts: string[];
}

function wrapCommand(wrapping: Wrapping, signal: AbortSignal): Promise<string> {
  if (sandboxKind() !== 'seatbelt') return wrap(wrapping, signal);
  // The runtime reads these from its one configuration, so each command's profile is written before the next is begun.
  return withLock('profile', async () => {
    const { allowLocalBinding, enableWeakerNetworkIsolation } = seatbeltOpenings(wrapping);
    const config = runtime?.getConfig();

    if (config)
      runtime?.updateConfig({
        ...config,
        network: { ...config.network, allowLocalBinding, allowLocalPorts: portsIn(wrapping.hosts) },
        enableWeakerNetworkIsolation,
      });
    // This `env` runs outside the sandbox, so it must not be one that a command has put on the PATH.
    return (await wrap(wrapping, signal)).replace(/^env /, '/usr/bin/env ');
  });
}

async function wrap({ id, script, filesystem, hosts }: Wrapping, signal: AbortSignal): Promise<string> {
  if (!runtime) throw new Error('The sandbox has stopped. Start Fanout again.');
  runtime.registerCommandNetworkLists(id, { allowedDomains: hosts });
  const files = (filesystem.masked ?? []).map((path) => ({ path, mode: 'mask' as const, injectHosts: [] }));
  const config = { filesystem: rulesOf(filesystem), ...(files.length > 0 && { credentials: { files } }) };
  try {
    return await runtime.wrapWithSandbox(script, 'bash', config, signal, { commandId: id });
  } catch (error) {
    runtime.unregisterCommandNetworkLists(id);
    throw error;
  }
}

function rulesOf({ allowWrite, denyWrite, denyRead, allowRead = [] }: Filesystem): SandboxRuntimeConfig['filesystem'] {
  const literal = (paths: string[]) => paths.map((path) => ({ path, literal: true as const }));
  // By default the runtime makes a few log folders in the user's home writable. Deny those.
  const unasked = openedInHome.filter((dir) => fs.existsSync(dir) && !allowWrite.some((own) => isInside(dir, own)));
  return {
    allowWrite: literal(allowWrite),
    denyWrite: literal([...denyWrite, ...unasked]),
    denyRead: literal(denyRead),
    allowRead: literal(allowRead),
  };
}

/** Returns the hosts that the sandbox stopped the command from reaching. */
function endCommand(id: string): string[] {
  runtime?.cleanupAfterCommand();
  const denials = runtime?.getSandboxViolationStore().getViolationsForCommand(id) ?? [];
  runtime?.unregisterCommandNetworkLists(id);
  return [...new Set(denials.flatMap(({ line }) => /network-outbound (\S+):\d+/.exec(line)?.[1] ?? []))];
}

async function stopSandbox(): Promise<void> {
  const stopping = runtime?.reset();
  runtime = undefined;
  await stopping;
}

import fs from 'node:fs/promises';
import type { Env } from '../../config/places.ts';
import type { ClosedSecrets } from '../../permissions/contract.ts';
import { isInside } from '../../system/paths.ts';
import type { Repository } from '../git/repository.ts';
import { type Command, type CommandResult, runCommand } from '../shell/command.ts';
import type { ToolContext } from '../tool.ts';
import { filesystemFor } from './filesystem.ts';
import { hideCredentials } from './hidden-credentials.ts';
import { hideFromGit } from './hidden-from-git.ts';
import { portHosts, portRelays } from './local-ports.ts';
import { guardPaths, type SetAside } from './path-guard.ts';
import { NoSandbox } from './no-sandbox.ts';
import { noteRenamed } from './renamed-paths.ts';
import { runConfined, type RunningSandbox, shareSandbox } from './running-sandbox.ts';
import type { Filesystem } from './runtime.ts';
import { createTemp, inTemp, newFileIn, type Temp, withAttributes } from './temp.ts';
import { separateFromCaches } from './toolchains/hard-links.ts';
import { pnpmStoreSwap } from './toolchains/pnpm.ts';
import { undiffedAttributes } from './undiffed.ts';

export type ShellSandbox = ReturnType<typeof createShellSandbox>;

interface Confinement {
  hosts: string[];
  readOnly: boolean;
  isInert: boolean;
  /** It runs a git command that prints what files hold or held. */
  showsHistory: boolean;
  secrets: ClosedSecrets;
}

export function createShellSandbox(repository: () => Promise<Repository>) {
  let share: ReturnType<typeof shareSandbox> | undefined;
  let made: Promise<Temp> | undefined;

  return {
    /** Why commands can't be confined, or `null` if they can. */
    async fault(env: Env): Promise<string | null> {
      const started = await (share ??= shareSandbox(env)).start();
      return 'fault' in started ? started.fault : null;
    },
    async run(command: Command, confinement: Confinement, context: ToolContext) {
      const sandbox = await (share ??= shareSandbox(context.ports.env)).start();
      if ('fault' in sandbox) throw new NoSandbox(sandbox.fault);
      const temp = await (made ??= createTemp(context.ports.env, context.ports.places));
      return runHidden(command, { ...confinement, sandbox, temp, repository: await repository() }, context);
    },
    /** Runs a command with no sandbox, but with secret and denied files kept out of git's diffs. */
    async runUndiffed(command: Command, { ports }: ToolContext): Promise<CommandResult> {
      const temp = await (made ??= createTemp(ports.env, ports.places));
      return withAttributes(
        command,
        temp,
        undiffedAttributes(ports, (await repository())?.checkout ?? ports.root),
        runCommand,
      );
    },
    async close(): Promise<void> {
      const released = share?.release();
      share = undefined;
      await released;
      // What can't be removed is left to the system's own cleaning.
      if (made) await Promise.allSettled([made.then(({ remove }) => remove())]);
    },
  };
}

/** Runs a command with denied paths and credentials hidden from it. */
async function runHidden(
  command: Command,
  job: Confinement & { sandbox: RunningSandbox; temp: Temp; repository: Repository },
  context: ToolContext,
) {
  const { temp, repository, readOnly, secrets } = job;
  const filesystem = await filesystemFor(context, { temp: temp.folder, repository, readOnly });
  const { npmrc } = hideCredentials(filesystem, { secrets, readOnly, userHome: context.ports.places.userHome });
  const hidden = [...filesystem.denyRead, ...(filesystem.masked ?? [])];
  const attributes = job.showsHistory
    ? undiffedAttributes(context.ports, repository?.checkout ?? context.ports.root)
    : [];
  const proxyPort = await job.sandbox.inThread('proxyPort', undefined);
  const mayWrite = !readOnly && !job.isInert;
  const writable = filesystem.allowWrite.filter((each) => each !== temp.folder);
  if (mayWrite) await separateFromCaches(writable, command.signal);
  const top = context.worktree?.folder ?? repository?.checkout ?? context.ports.root;
  const listFile = newFileIn(temp);
  const view = hideFromGit({ hidden, writable: mayWrite ? writable : [], top, listFile }, context);
  // A read-only command has no business with the user's database.
  const localPorts = readOnly ? [] : context.ports.settings().sandboxPorts;
  const prelude = [...view.prelude, ...portRelays(localPorts, context.ports.env), ...pnpmStoreSwap(command)];
  const script = [...prelude, command.script].join('; ');
  const hosts = [...job.hosts, ...portHosts(localPorts)];
  const run = (homes: Record<string, string>) =>
    inTemp(
      { ...command, script, env: { ...command.env, ...homes } },
      { own: temp, worktree: context.worktree?.folder, ignored: view.ignored, attributes, npmrc },
      (confined) => runGuarded(confined, { ...job, hosts, filesystem }, context),
    );
  return temp
    .withHomes({ command, hidden, proxyPort, mayBuild: mayWrite }, run)
    .finally(() => Promise.allSettled([fs.rm(listFile)]));
}

/** Runs a command under the guard on protected paths. */
async function runGuarded(
  command: Command,
  {
    sandbox,
    filesystem,
    temp,
    hosts,
    isInert,
  }: Confinement & { sandbox: RunningSandbox; temp: Temp; filesystem: Filesystem },
  context: ToolContext,
) {
  const { env, settings } = context.ports;
  const writable = filesystem.allowWrite.filter((each) => each !== temp.folder);
  const guard = await guardPaths(writable, [...filesystem.denyWrite, ...filesystem.denyRead], { env, isInert });
  filesystem.denyWrite.push(...guard.toClose);
  const [outcome] = await Promise.allSettled([
    runConfined(sandbox, command, filesystem, [...settings().sandboxHosts, ...hosts]),
  ]);
  const setAside = await guard.finish();
  tellUser(setAside, context);
  if (outcome.status === 'rejected') throw outcome.reason;
  return { ...outcome.value, setAside };
}

function tellUser(setAside: SetAside[], { ports, worktree }: ToolContext): void {
  for (const each of setAside) {
    // The user doesn't work in an agent's worktree, so nothing there can be theirs.
    if (!('renamedTo' in each) || (worktree && isInside(worktree.folder, each.file))) continue;
    noteRenamed(ports.places, ports.root, { path: each.file, renamedTo: each.renamedTo });
    ports.onNotice?.();
  }
}

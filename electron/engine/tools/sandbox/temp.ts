import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Env, Places } from '../../config/places.ts';
import { unlessMissing } from '../../system/file-errors.ts';
import { ifKilled } from '../../system/if-killed.ts';
import { realPath } from '../../system/paths.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { anyRefusal, git, gitEnv } from '../git/git.ts';
import type { Command } from '../shell/command.ts';
import { shimFolders } from '../../system/platform/seatbelt.ts';
import { createHomes } from './toolchains/homes.ts';

/** Package managers and compilers insist on a cache, and the usual ones in the user's home are read-only. */
const CACHES = [
  'XDG_CACHE_HOME',
  'npm_config_cache',
  'pnpm_config_store_dir',
  'YARN_GLOBAL_FOLDER',
  'GOCACHE',
  'PIP_CACHE_DIR',
  'UV_CACHE_DIR',
  'UV_TOOL_DIR',
];

/** A hard link would let an edit in one agent's packages reach the private cache, and from there the next install. */
const NO_HARD_LINKS = { pnpm_config_package_import_method: 'clone-or-copy', UV_LINK_MODE: 'copy' };
/** Yarn runs packages from its cache, which must therefore outlast the temporary folder. */
const YARN_IN_PROJECT = { YARN_ENABLE_GLOBAL_CACHE: 'false' };
/** What can be set only inside the sandbox, after the runtime has set its own variables. */
const SET_INSIDE = [
  // The runtime's TMPDIR may not exist, and Java pays no heed to the variable.
  'export TMPDIR="$FANOUT_TMPDIR"',
  // A worktree's folder is made here, where a link in its place can't lead out of the sandbox.
  '[[ -d $TMPDIR ]] || command -p mkdir -p "$TMPDIR"',
  'export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS \\"-Djava.io.tmpdir=$TMPDIR\\""',
  // Yarn takes a proxy only under these names. Maven and the relays of local ports need its address in parts.
  'export YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTPS_PROXY"',
  '[[ $HTTP_PROXY =~ //(.+):(.+)@.+:([0-9]+) ]]',
  'export FANOUT_PROXY_USER=${BASH_REMATCH[1]} FANOUT_PROXY_PASSWORD=${BASH_REMATCH[2]} FANOUT_PROXY_PORT=${BASH_REMATCH[3]}',
].join('; ');

/** The sandbox's placeholders can't be removed, so git must ignore them for `git clean` and `git stash -u` to work. */
const placeholdersIgnored = (hasClaude: boolean) => (hasClaude ? ['.mcp.json/'] : ['.mcp.json/', '.claude/']);

/** The one folder outside their workspace that a project's commands may write to. */
export async function createTemp(env: Env, places: Places) {
  const temp = realPath(await fs.mkdtemp(path.join(os.tmpdir(), 'fanout-shell-')));
  const revoke = ifKilled({ temporary: [temp] });
  // Git takes one file of each kind, so a command's has to include the user's.
  async function usersOwn(setting: string, usualName: string): Promise<string> {
    const asking = git(['config', '--path', setting], { cwd: temp, env: gitEnv(env), refusals: anyRefusal });
    const [named] = await Promise.allSettled([asking]);
    const usual = path.join(env.XDG_CONFIG_HOME || path.join(places.userHome, '.config'), 'git', usualName);
    return (await unlessMissing(fs.readFile((named.status === 'fulfilled' && named.value) || usual, 'utf8'))) ?? '';
  }
  const [userIgnores, userAttributes] = await Promise.all([
    usersOwn('core.excludesFile', 'ignore'),
    usersOwn('core.attributesFile', 'attributes'),
  ]);
  const shims = shimFolders(places.resourcesDir);
  const withHomes = createHomes(temp, places.userHome);
  return {
    folder: temp,
    shims,
    withHomes,
    userIgnores,
    userAttributes,
    remove: () => removeTree(temp).finally(revoke),
  };
}

export type Temp = Awaited<ReturnType<typeof createTemp>>;

/** A new name in the folder. Commands can write there, so a name that was used before may have become a link. */
export const newFileIn = ({ folder }: Temp): string => path.join(folder, `.fanout-${randomUUID()}`);

interface Additions {
  own: Temp;
  /** The folder of an isolated agent, which gets its own `$TMPDIR`, since agents choose the same names for scratch files. */
  worktree: string | undefined;
  /** Lines for git's ignore and attributes files. */
  ignored: string[];
  attributes: string[];
  /** What npm reads in place of the user's file. */
  npmrc: string | undefined;
}

/** Runs a command with its caches, and the settings files that are made for it, in the folder. */
export async function inTemp<Result>(
  command: Command,
  { own, worktree, ignored, attributes, npmrc }: Additions,
  run: (command: Command) => Promise<Result>,
): Promise<Result> {
  const [temp, ignoreFile, npmrcFile] = [own.folder, newFileIn(own), newFileIn(own)];
  const claude = await unlessMissing(fs.readdir(path.join(command.cwd, '.claude')));
  const patterns = [...placeholdersIgnored(Boolean(claude?.length)), own.userIgnores, ...ignored];
  await fs.writeFile(ignoreFile, patterns.join('\n'));
  if (npmrc !== undefined) await fs.writeFile(npmrcFile, npmrc);
  const caches = Object.fromEntries(CACHES.map((name) => [name, path.join(temp, name.toLowerCase())]));
  const env = {
    ...(npmrc !== undefined && { NPM_CONFIG_USERCONFIG: npmrcFile }),
    ...command.env,
    ...caches,
    ...(own.shims.length > 0 && { PATH: [...own.shims, command.env.PATH ?? '/usr/bin:/bin'].join(path.delimiter) }),
    ...gitSetting(command, 'core.excludesFile', ignoreFile),
    ...NO_HARD_LINKS,
    ...YARN_IN_PROJECT,
    XDG_RUNTIME_DIR: temp,
    FANOUT_TMPDIR: worktree === undefined ? temp : path.join(temp, hash('sha256', worktree).slice(0, 10)),
  };
  try {
    return await withAttributes({ ...command, script: `${SET_INSIDE}; ${command.script}`, env }, own, attributes, run);
  } finally {
    await Promise.allSettled([ignoreFile, npmrcFile].map((file) => fs.rm(file, { force: true })));
  }
}

/** Runs a command with more lines in the user's git attributes. */
export async function withAttributes<Result>(
  command: Command,
  own: Temp,
  attributes: string[],
  run: (command: Command) => Promise<Result>,
): Promise<Result> {
  const file = newFileIn(own);
  await fs.writeFile(file, [own.userAttributes, ...attributes].join('\n'));
  try {
    return await run({ ...command, env: { ...command.env, ...gitSetting(command, 'core.attributesFile', file) } });
  } finally {
    await Promise.allSettled([fs.rm(file, { force: true })]);
  }
}

/** The variables that give a command's git one more setting. */
function gitSetting({ env }: Command, key: string, value: string): Record<string, string> {
  const count = Number(env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: String(count + 1),
    [`GIT_CONFIG_KEY_${count}`]: key,
    [`GIT_CONFIG_VALUE_${count}`]: value,
  };
}

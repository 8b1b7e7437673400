import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Env, Places } from '../config/places.ts';
import type { Command } from './command.ts';
import { anyRefusal, git, gitEnv } from './git.ts';
import { realPath, unlessMissing } from './paths.ts';

/** Package managers and compilers insist on a cache, and the usual ones in the user's home are read-only. */
const CACHES = [
  'XDG_CACHE_HOME',
  'npm_config_cache',
  'pnpm_config_store_dir',
  'YARN_CACHE_FOLDER',
  'GOMODCACHE',
  'GOCACHE',
];

/** On Linux the sandbox guards each of these, if it is absent, with a device, on which `git add -A` would fail. */
const PLACEHOLDERS = [
  '.bashrc',
  '.bash_profile',
  '.zshrc',
  '.zprofile',
  '.profile',
  '.gitconfig',
  '.gitmodules',
  '.ripgreprc',
  '.mcp.json',
  '.vscode',
  '.idea',
  '.claude/commands',
  '.claude/agents',
];

/** The one folder outside their workspace that a project's commands may write to. */
export async function createTemp(env: Env, places: Places): Promise<string> {
  const temp = realPath(await fs.mkdtemp(path.join(os.tmpdir(), 'fanout-shell-')));
  // Git takes one such file, so this one has to include the user's.
  const asking = git(['config', '--path', 'core.excludesFile'], { cwd: temp, env: gitEnv(env), refusals: anyRefusal });
  const [named] = await Promise.allSettled([asking]);
  const usual = path.join(env.XDG_CONFIG_HOME || path.join(places.userHome, '.config'), 'git', 'ignore');
  const theirs = await unlessMissing(fs.readFile((named.status === 'fulfilled' && named.value) || usual, 'utf8'));
  const ours = PLACEHOLDERS.flatMap((name) => [`**/${name}`, `!**/${name}/`]);
  await fs.writeFile(path.join(temp, 'gitignore'), [...ours, theirs ?? ''].join('\n'));
  return temp;
}

export function inTemp(command: Command, temp: string): Command {
  const caches = Object.fromEntries(CACHES.map((name) => [name, path.join(temp, name.toLowerCase())]));
  const settings = Number(command.env.GIT_CONFIG_COUNT ?? 0);
  const excludes = {
    GIT_CONFIG_COUNT: String(settings + 1),
    [`GIT_CONFIG_KEY_${settings}`]: 'core.excludesFile',
    [`GIT_CONFIG_VALUE_${settings}`]: path.join(temp, 'gitignore'),
  };
  // The runtime sets a TMPDIR of its own, which may not exist, so ours is set from inside.
  const script = `export TMPDIR="$FANOUT_TMPDIR"; ${command.script}`;
  return { ...command, script, env: { ...command.env, ...caches, ...excludes, FANOUT_TMPDIR: temp } };
}

// Most functions in this folder take the platform as an argument, so that every system's answer is tested on any
// system.
export type Platform = NodeJS.Platform;
export type Variables = Readonly<Record<string, string | undefined>>;

/** Windows ignores the letter case of a variable's name, but a copy of its environment is a plain object that does not. */
export function variableOf(env: Variables, name: string, platform: Platform = process.platform): string | undefined {
  if (platform !== 'win32') return env[name];
  return env[name] ?? Object.entries(env).find(([key]) => key.toUpperCase() === name.toUpperCase())?.[1];
}

/** Renames Windows' `Path` to `PATH`, so that code which reads or replaces the variable finds it. */
export function withUsualPath(env: Variables, platform: Platform = process.platform): Variables {
  if (platform !== 'win32') return env;
  const others = Object.entries(env).filter(([name]) => name.toUpperCase() !== 'PATH');
  return { ...Object.fromEntries(others), PATH: variableOf(env, 'PATH', platform) };
}

/** Without this, Git for Windows refuses paths over 260 characters, which a worktree's deep folder soon reaches. */
export const systemGitSettings = (platform: Platform = process.platform): [key: string, value: string][] =>
  platform === 'win32' ? [['core.longpaths', 'true']] : [];

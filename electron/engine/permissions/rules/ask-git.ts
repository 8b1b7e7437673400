import { execFile } from 'node:child_process';
import { findGit } from '../../system/platform/programs.ts';

const LIMITS = { maxBuffer: 32 << 20, timeout: 20_000 };
/** Git's exit code outside a repository, and for a path or revision that it can't take. */
const REFUSED = 128;

/** Git's answer was too long or too slow, or could not be had. */
export class TooMuch extends Error {}

/** What a reading git command prints, split at each NUL. `null` if there is no git, or it refuses. It fetches nothing. */
export function askGit(
  args: string[],
  { cwd, env, input }: { cwd: string; env: Record<string, string>; input?: string },
): Promise<string[] | null> {
  const git = findGit(env);
  if (!git) return Promise.resolve(null);
  const options = {
    ...LIMITS,
    cwd,
    env: { ...env, GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' },
    windowsHide: true,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(git, ['-c', 'core.fsmonitor=false', ...args], options, (error, stdout) => {
      if (!error) resolve(stdout.split('\0').filter(Boolean));
      else if (error.code === REFUSED) resolve(null);
      else reject(new TooMuch(error.message));
    });
    // If git stops reading, its exit code says why.
    child.stdin?.on('error', () => child.stdin?.destroy()).end(input);
  });
}

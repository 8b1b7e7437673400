import { Problem } from '../../shared/problem.ts';
import type { Env } from '../config/places.ts';
import { anyRefusal, git, gitEnv } from './git.ts';
import { realPath } from './paths.ts';

export type Repository = Awaited<ReturnType<typeof findRepository>>;

/** `null` outside a repository. `checkout` is the top of the working tree, and `prefix` the folder's path below it. */
export async function findRepository(folder: string, env: Env) {
  const asked = ['--show-toplevel', '--git-dir', '--git-common-dir', '--show-object-format', '--show-prefix'];
  const options = { cwd: folder, env: gitEnv(env), refusals: anyRefusal };
  const found = await git(['rev-parse', '--path-format=absolute', ...asked], options);
  const [checkout = '', gitDir = '', commonDir = '', objectFormat = '', prefix = ''] = found.split('\n');
  return checkout ? { checkout: realPath(checkout), gitDir, commonDir, objectFormat, prefix } : null;
}

/** Looks once, before any command has run, so that no command can point Fanout at another repository. */
export function repositoryOnce({ root, env }: { root: string; env: Env }): () => Promise<Repository> {
  let found: Promise<Repository> | undefined;
  return () =>
    (found ??= findRepository(root, env).catch((error: unknown) => {
      // Commands work without git.
      if (error instanceof Problem) return null;
      throw error;
    }));
}

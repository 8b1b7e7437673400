import fs from 'node:fs';
import path from 'node:path';
import { unlessMissing } from '../../system/file-errors.ts';
import { isInside, namesOf, statOf } from '../../system/paths.ts';
import { usualSpelling } from '../../system/platform/spelling.ts';
import { isPosix } from '../../system/platform/traits.ts';

/** Build tools write to these, so each worktree makes its own. */
const UNSHARED = /^(\.(cache|vite|vitest|vite-temp|tmp|package-lock\.json)|__pycache__)$/;
/**
 * Folders that are installed into, or hold links or scripts which lead back to the project, as paths from the top of a
 * dependency folder.
 */
const ENTERED =
  /^(@[^/]+|\.pnpm(\/node_modules(\/(@[^/]+|\.bin))?)?|\.?bin|Scripts|composer|[lL]ib(64)?(\/(python|pypy)[^/]*)?(\/site-packages)?)$/;
/** Files in which an installer writes the project's full path: scripts, and Python's editable installs. */
const NAMES_PROJECT = /^(\.?bin|Scripts)\/|\.(pth|egg-link)$|(^|\/)_+editable_[^/]*\.py$/;
const MAX_SCRIPT_BYTES = 256 * 1024;
const SEARCH_PATHS = ['PATH', 'PYTHONPATH', 'NODE_PATH', 'VIRTUAL_ENV'];

/** The user's working tree, and the worktree that stands in for it. */
interface Trees {
  checkout: string;
  folder: string;
}

export const isVirtualEnv = (folder: string): boolean => statOf(path.join(folder, 'pyvenv.cfg')) !== undefined;

const relocated = ({ checkout, folder }: Trees, file: string) =>
  isInside(checkout, file) ? path.join(folder, path.relative(checkout, file)) : file;

/**
 * Shares installed packages without copying them. The folder itself is real, so that more can be installed into it.
 * Whatever in it leads to the project's own code is turned to the worktree's, so that tests check the agent's work.
 */
export async function linkDependencies(trees: Trees, top: string, below = ''): Promise<void> {
  const [from, to] = [path.join(trees.checkout, top, below), path.join(trees.folder, top, below)];
  const entries = await unlessMissing(fs.promises.readdir(from, { withFileTypes: true }));
  if (!entries) return;
  await fs.promises.mkdir(to, { recursive: true });
  const link = async (entry: fs.Dirent) => {
    const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
    const name = path.posix.join(below, entry.name);
    if (entry.isSymbolicLink()) {
      const leadsTo = await fs.promises.readlink(source);
      // npm's workspace links on Windows are absolute, and spell the project as it was typed at the time.
      const usual = path.isAbsolute(leadsTo) ? namesOf(usualSpelling(leadsTo)).written : leadsTo;
      await fs.promises.symlink(relocated(trees, usual), target, 'junction');
    } else if (entry.isFile()) await copyFile(trees, source, target, NAMES_PROJECT.test(name));
    else if (ENTERED.test(name)) await linkDependencies(trees, top, name);
    else await fs.promises.symlink(source, target, 'junction');
  };
  await Promise.all(entries.filter(({ name }) => !UNSHARED.test(name)).map((entry) => unlessMissing(link(entry))));
}

async function copyFile(trees: Trees, source: string, target: string, mayNameProject: boolean): Promise<void> {
  const { size, mode } = await fs.promises.stat(source);
  // Node and PHP find a script's neighbours from its real path, so only a large file, such as a program, is linked.
  // Windows lets only an administrator link to a file.
  if (size > MAX_SCRIPT_BYTES && mayNameProject) return fs.promises[isPosix() ? 'symlink' : 'copyFile'](source, target);
  const bytes = mayNameProject ? await fs.promises.readFile(source) : undefined;
  if (!bytes || bytes.includes(0) || !bytes.includes(trees.checkout)) return fs.promises.copyFile(source, target);
  // The path must end here: `/code/app` is not the start of `/code/app-tools`.
  const parts = bytes.toString().split(trees.checkout);
  const text = parts.reduce((all, part) => all + (/^[\w.-]/.test(part) ? trees.checkout : trees.folder) + part);
  await fs.promises.writeFile(target, text, { mode });
}

/** A command's environment, with the search paths that lead into the project turned to the worktree. */
export function relocateEnv(trees: Trees, env: Record<string, string>): Record<string, string> {
  const turned = { ...env };
  const editable = editablePaths(env.VIRTUAL_ENV ?? env.CONDA_PREFIX, trees.checkout);
  if (editable.length > 0) turned.PYTHONPATH = [env.PYTHONPATH || [], editable].flat().join(path.delimiter);
  for (const name of SEARCH_PATHS) {
    const entries = turned[name]?.split(path.delimiter).map((entry) => {
      const own = relocated(trees, entry);
      return own === entry || statOf(own) ? own : entry;
    });
    if (entries) turned[name] = entries.join(path.delimiter);
  }
  return turned;
}

/** The project's folders that an active Python environment, kept elsewhere, has as editable installs. */
function editablePaths(environment: string | undefined, checkout: string): string[] {
  if (!environment || isInside(checkout, environment)) return [];
  return fs
    .globSync(['lib/*/site-packages/*.pth', 'Lib/site-packages/*.pth'], { cwd: environment })
    .flatMap((name) => fs.readFileSync(path.join(environment, name), 'utf8').split(/\r?\n/))
    .filter((line) => isInside(checkout, line));
}

import fs from 'node:fs';
import path from 'node:path';

/** The kernel gives up at about this many, too. */
const MAX_LINK_HOPS = 40;
const SEPARATORS = process.platform === 'win32' ? /[\\/]/ : '/';

/** The file that a tool's path names. Permissions and tools both use this, so that they mean the same file. */
export function resolvePath(workspace: string, text: string, userHome: string): string {
  return path.resolve(workspace, text === '~' || text.startsWith('~/') ? userHome + text.slice(1) : text);
}

/** Both are absolute and normalised. A folder is inside itself. */
export function isInside(dir: string, file: string): boolean {
  return file === dir || file.startsWith(dir.endsWith(path.sep) ? dir : dir + path.sep);
}

/** `undefined` for whatever can't be reached: missing, under a file, too long or forbidden. */
export function statOf(file: string, links: 'follow' | 'keep' = 'follow'): fs.Stats | undefined {
  try {
    return (links === 'follow' ? fs.statSync : fs.lstatSync)(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export interface PathNames {
  written: string;
  real: string;
  /** Those two, and the name at each link between them. */
  all: string[];
}

/** Follows an absolute path as the kernel would: `..` applies after links, and the end may be missing or dangling. */
export function namesOf(file: string): PathNames {
  const written = path.resolve(file);
  if (realPathIfPresent(file) === written) return { written, real: written, all: [written] };
  const all = new Set([written]);
  let real = path.parse(written).root;
  let rest = segmentsOf(file);
  let hops = 0;
  for (let segment = rest.shift(); segment !== undefined; segment = rest.shift()) {
    const next = path.join(real, segment);
    if (!statOf(next, 'keep')?.isSymbolicLink() || ++hops > MAX_LINK_HOPS) {
      real = next;
      continue;
    }
    all.add(path.join(next, ...rest));
    const target = fs.readlinkSync(next);
    if (path.isAbsolute(target)) real = path.parse(target).root;
    rest = [...segmentsOf(target), ...rest];
  }
  return { written, real, all: [...all.add(real)] };
}

const segmentsOf = (file: string) => file.slice(path.parse(file).root.length).split(SEPARATORS);

function realPathIfPresent(file: string): string | undefined {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return undefined;
  }
}

/** Every entry under a folder, links included but not entered. A folder that `visit` returns false for is passed over. */
export async function walkTree(dir: string, visit: (file: string, entry: fs.Dirent) => boolean): Promise<void> {
  const pending = [dir];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    // What we can't list, a command running as the same user can't either.
    const entries = await fs.promises.readdir(next, { withFileTypes: true }).catch(() => []);
    for (const entry of entries) {
      const file = path.join(next, entry.name);
      if (visit(file, entry) && entry.isDirectory()) pending.push(file);
    }
  }
}

/** Relative to the folder where it is inside it, which is shorter to read and to pay for. */
export function shortPath(folder: string, file: string): string {
  if (file === folder) return '.';
  return isInside(folder, file) ? file.slice(path.join(folder, path.sep).length) : file;
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** Gives `null` where the path leads nowhere. */
export async function unlessMissing<Value>(work: Promise<Value>): Promise<Value | null> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

/** With every link followed, for a file that need not exist yet. */
export function realPath(file: string): string {
  return namesOf(file).real;
}

import fs from 'node:fs';
import path from 'node:path';
import { hasOtherSpellings, usualSpelling, withoutStream } from './platform/spelling.ts';
import { isPosix } from './platform/traits.ts';

/** The kernel gives up at about this many, too. */
const MAX_LINK_HOPS = 40;
const SEPARATORS = isPosix() ? '/' : /[\\/]/;

/** A path as a user or a model writes it, made absolute. Rules and tools both use this, so they mean the same file. */
export function resolvePath(from: string, written: string, userHome: string): string {
  return path.resolve(from, usualSpelling(written.replace(/^~(?=$|[/\\])/, () => userHome)));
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

export const isFolder = (file: string): boolean => statOf(file)?.isDirectory() ?? false;
export const isSymlink = (file: string): boolean => statOf(file, 'keep')?.isSymbolicLink() ?? false;

/** Changes whenever the file does: no program can set its change time back. */
export function stampOf(stat: fs.Stats | undefined): string {
  return stat ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : '';
}

export interface PathNames {
  /** As written, except that up to its first link it has the letter case and the long names that the disk has. */
  written: string;
  real: string;
  /** The written path, the real path, and the path at each symlink between them. */
  all: string[];
}

/** Follows an absolute path as the kernel would: `..` applies after links, and the end may be missing or dangling. */
export function namesOf(file: string): PathNames {
  let written = path.resolve(file);
  if (realPathIfPresent(file) === written) return { written, real: written, all: [written] };
  const all = new Set([written]);
  let real = path.parse(written).root;
  let rest = segmentsOf(file);
  let hops = 0;
  for (let segment = rest.shift(); segment !== undefined; segment = rest.shift()) {
    const next = path.join(real, segment);
    if (!isSymlink(next) || ++hops > MAX_LINK_HOPS) {
      real = next;
      continue;
    }
    const linked = path.join(spelledOnDisk(real), segment, ...rest);
    if (hops === 1) written = path.resolve(linked);
    all.add(linked);
    const target = fs.readlinkSync(next);
    if (path.isAbsolute(target)) real = path.parse(target).root;
    rest = [...segmentsOf(target), ...rest];
  }
  real = spelledOnDisk(real);
  if (hops === 0) written = real;
  return { written, real, all: [...all.add(written).add(real).add(withoutStream(real))] };
}

/** For a path with no link in it. Its end need not exist. */
function spelledOnDisk(file: string): string {
  const folder = path.dirname(file);
  if (!hasOtherSpellings() || folder === file) return file;
  return realPathIfPresent(file) ?? path.join(spelledOnDisk(folder), path.basename(file));
}

const segmentsOf = (file: string) => file.slice(path.parse(file).root.length).split(SEPARATORS);

function realPathIfPresent(file: string): string | undefined {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return undefined;
  }
}

/** Relative to the folder where it is inside it, which is shorter to read and to pay for. */
export function shortPath(folder: string, file: string): string {
  if (file === folder) return '.';
  return isInside(folder, file) ? file.slice(path.join(folder, path.sep).length) : file;
}

/** With every link followed, for a file that need not exist yet. */
export function realPath(file: string): string {
  return namesOf(file).real;
}

import { createHash, hash } from 'node:crypto';
import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { stampOf, statOf } from '../../system/paths.ts';
import { settledStamp } from '../../system/settled-stamp.ts';
import type { Caller, ToolPorts } from '../tool.ts';
import { createLister, type Listing } from './project-listing.ts';
import { STATS_PER_TURN } from './stamps/folder-stamps.ts';

/** A smaller file is read in one step, which is several times quicker than a stream. */
const STREAM_ABOVE_BYTES = 256 * 1024;

/** The hash of a file that does not exist. */
export const NO_FILE = '';

/** The files that git would see, whether or not the project is a repository. */
export interface ProjectFiles {
  /** Each file's hash, by its path from the root. */
  hashes: Map<string, string>;
  /** One hash of them all. */
  digest: string;
  /** When any of them was last written or touched. */
  writtenAt: number;
  /** When anything was last added to or removed from one of their folders, even an ignored or passing file. */
  listChangedAt: number;
}

type Hashed = Pick<fs.Stats, 'ino' | 'size' | 'ctimeMs'> & { digest: string };

/** A file of a listing, or with no `name` a folder. `hashed` is how the file was when the last scan took its hash. */
interface Entry {
  file: string;
  name?: string;
  hashed?: Hashed;
}

const isAsHashed = (was: Hashed | undefined, now: fs.Stats | undefined): was is Hashed =>
  !!was && was.ctimeMs === now?.ctimeMs && was.ino === now.ino && was.size === now.size;

function entriesOf({ names, folders }: Listing): Entry[] {
  return [...names.entries().map(([file, name]) => ({ file, name })), ...folders.values().map((file) => ({ file }))];
}

export type FileHasher = ReturnType<typeof createFileHasher>;

/** Hashes a project's files, reading each only when it has been written since it was last read. */
export function createFileHasher(ports: ToolPorts) {
  const known = new Map<string, Hashed>();
  const list = createLister(ports);
  let last: { listing: Listing; entries: Entry[]; files: ProjectFiles } | undefined;
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<ProjectFiles> | undefined;
  let latest: { commit: string; files: Promise<ProjectFiles> } | undefined;

  function knownHash(file: string, stat: fs.Stats): string | undefined {
    const was = known.get(file);
    return isAsHashed(was, stat) ? was.digest : undefined;
  }

  async function hashFile(
    file: string,
    stat: fs.Stats,
    mayRead: (file: string, real: string) => boolean,
  ): Promise<string> {
    const isSettled = settledStamp(stat) !== undefined;
    // The stamp stands for a file that may not or can't be read, so that any write to it counts as a change.
    const digest = mayRead(file, file) ? await hashContent(file, stat).catch(() => stampOf(stat)) : stampOf(stat);
    if (isSettled) known.set(file, { ino: stat.ino, size: stat.size, ctimeMs: stat.ctimeMs, digest });
    return digest;
  }

  /** Most scans find nothing new, so they build nothing: the last one's hashes are copied only to change them. */
  async function scan(scope: Caller['scope']): Promise<ProjectFiles> {
    const mayRead = ports.permissions.readFilter({ ...scope, workspace: ports.root, denyRules: [] });
    const listing = await list();
    const base = last?.listing === listing ? last : undefined;
    // If this scan fails half-way, its entries no longer agree with the last one's hashes.
    last = undefined;
    const entries = base?.entries ?? entriesOf(listing);
    let hashes = base?.files.hashes ?? new Map<string, string>();
    const times = { writtenAt: 0, listChangedAt: 0 };
    for (const [index, entry] of entries.entries()) {
      if (index % STATS_PER_TURN === STATS_PER_TURN - 1) await nextTurn();
      const { file, name } = entry;
      const found = statOf(file, 'keep');
      const stat = found && !isSandboxPlaceholder(found) ? found : undefined;
      const time = stat?.isDirectory() ? 'listChangedAt' : 'writtenAt';
      times[time] = Math.max(times[time], stat?.ctimeMs ?? 0);
      if (name === undefined || isAsHashed(entry.hashed, stat)) continue;
      const digest = isFile(stat) ? (knownHash(file, stat) ?? (await hashFile(file, stat, mayRead))) : undefined;
      entry.hashed = known.get(file)?.digest === digest ? known.get(file) : undefined;
      if (digest === hashes.get(name)) continue;
      if (hashes === base?.files.hashes) hashes = new Map(hashes);
      if (digest === undefined) hashes.delete(name);
      else hashes.set(name, digest);
    }
    const digest = hashes === base?.files.hashes ? base.files.digest : digestOfAll(hashes);
    last = { listing, entries, files: { hashes, digest, ...times } };
    return last.files;
  }

  /** A scan that is under way may have missed the caller's write, so callers share the one after it. */
  function ofProject(scope: Caller['scope']): Promise<ProjectFiles> {
    if (next) return next;
    next = running.then(() => {
      next = undefined;
      return scan(scope);
    });
    running = Promise.allSettled([next]);
    return next;
  }

  return {
    async ofFile(file: string, scope: Caller['scope']): Promise<string> {
      const stat = statOf(file, 'keep');
      if (!isFile(stat)) return NO_FILE;
      return knownHash(file, stat) ?? hashFile(file, stat, ports.permissions.readFilter(scope));
    },
    ofProject,
    /** Worktrees that start from the same commit hold the same files, so one scan of the project stands for them all. */
    atCommit(commit: string, scope: Caller['scope']): Promise<ProjectFiles> {
      if (latest?.commit !== commit) latest = { commit, files: ofProject(scope) };
      return latest.files;
    },
    forgetCommit: (): void => void (latest = undefined),
  };
}

/** The sandbox mounts over a missing protected path on an empty, read-only file, which goes when commands end. */
const isSandboxPlaceholder = (stat: fs.Stats) => stat.size === 0 && (stat.mode & 0o222) === 0;

const isFile = (stat: fs.Stats | undefined): stat is fs.Stats => !!stat && (stat.isFile() || stat.isSymbolicLink());

function digestOfAll(hashes: Map<string, string>): string {
  const entries = [...hashes.keys()].sort().map((name) => [name, hashes.get(name)]);
  return hash('sha256', JSON.stringify(entries), 'base64url');
}

async function hashContent(file: string, stat: fs.Stats): Promise<string> {
  const hasher = createHash('sha256').update(String(stat.mode & (fs.constants.S_IFMT | fs.constants.S_IXUSR)));
  if (stat.isSymbolicLink()) hasher.update(fs.readlinkSync(file));
  else if (stat.size <= STREAM_ABOVE_BYTES) hasher.update(fs.readFileSync(file));
  else for await (const chunk of fs.createReadStream(file)) hasher.update(chunk as Buffer);
  return hasher.digest('base64url');
}

/** Each file that differs, with its hash in `after`. */
export function changedFiles(before: ProjectFiles, after: ProjectFiles): [string, string][] {
  return [...new Set([...before.hashes.keys(), ...after.hashes.keys()])]
    .filter((name) => before.hashes.get(name) !== after.hashes.get(name))
    .map((name) => [name, after.hashes.get(name) ?? NO_FILE]);
}

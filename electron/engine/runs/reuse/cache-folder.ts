import { hash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../../../shared/problem.ts';
import type { Clock } from '../../system/clock.ts';
import { statOf } from '../../system/paths.ts';
import { fromPortable } from '../../tools/traces/portable.ts';
import { SavedResult } from './saved-results.ts';

const FORMAT = 'fanout-results-1';
const UNUSED_LIMIT_MS = 30 * 24 * 60 * 60 * 1000;
const MAX_ENTRY_BYTES = 64 * 1024 * 1024;
/** An entry is named by its key and then by the hash of its own content, which is how damage shows. */
const ENTRY_NAME = /^([\da-f]{64})-([\da-f]{64})$/;
const OWN_NAME = /^[\da-f]{64}-[\da-f]{64}(\.[\da-f-]{36})?$/;

const Target = z.object({ file_path: z.string().optional(), path: z.string().optional() });

export type CacheFolder = ReturnType<typeof openCacheFolder>;

/** Readers' results as files, for `--cache`. No fault of the folder's is thrown: it costs a miss and one warning. */
export function openCacheFolder(given: string, clock: Clock, warn: (text: string) => void) {
  // A folder of its own, so that pruning and the ignore file can't touch anything else that the user keeps there.
  const folder = path.join(given, FORMAT);
  const entriesFolder = path.join(folder, 'entries');
  const fileOf = (name: string) => path.join(entriesFolder, name);
  const names = attempt(() => fs.readdirSync(entriesFolder)) ?? [];
  const byKey = Map.groupBy(names, (name) => ENTRY_NAME.exec(name)?.[1]);
  let canWrite = true;
  let isMade = false;

  function write(name: string, text: string): void {
    if (!isMade) {
      fs.mkdirSync(entriesFolder, { recursive: true });
      // Otherwise a cache inside the project would be found by agents' searches, and so change what they depend on.
      // In a shared folder it may be another user's file.
      attempt(() => fs.writeFileSync(path.join(folder, '.gitignore'), '*\n'));
      isMade = true;
    }
    // Renaming is atomic, so another process reads either the whole entry or none.
    const draft = `${fileOf(name)}.${randomUUID()}`;
    fs.writeFileSync(draft, text, { flag: 'wx' });
    fs.renameSync(draft, fileOf(name));
  }

  return {
    /** Newest first. */
    read: (key: string): SavedResult[] =>
      (byKey.get(key) ?? [])
        .flatMap((name) => attempt(() => readEntry(fileOf(name))) ?? [])
        .filter((entry) => entry.key === key)
        .sort((a, b) => b.origin.at - a.origin.at),

    /** Writes the result, or marks it as used if it is there. */
    keep(result: SavedResult): void {
      if (!canWrite || result.seen.some(namesOutsidePath)) return;
      // A stamp is made of inode numbers and times, so it is dropped: it would match nothing on another disk.
      const seen = result.seen.map(({ stamp: _stamp, ...observation }) => observation);
      const text = JSON.stringify(SavedResult.parse({ ...result, seen }));
      const name = `${result.key}-${hash('sha256', text)}`;
      try {
        if (attempt(() => readEntry(fileOf(name))) === undefined) write(name, text);
        // Only an entry's owner may set its time, and that must not keep new entries from being saved.
        attempt(() => fs.utimesSync(fileOf(name), clock.now() / 1000, clock.now() / 1000));
      } catch (error) {
        canWrite = false;
        warn(`Results are not being saved in the cache folder: ${messageOf(error)}`);
      }
    },

    prune(): void {
      const isUnused = (name: string) => (statOf(fileOf(name))?.mtimeMs ?? Infinity) < clock.now() - UNUSED_LIMIT_MS;
      for (const name of names) if (OWN_NAME.test(name) && isUnused(name)) attempt(() => fs.rmSync(fileOf(name)));
    },
  };
}

function readEntry(file: string): SavedResult | undefined {
  const stat = statOf(file, 'keep');
  if (!stat?.isFile() || stat.size > MAX_ENTRY_BYTES) return undefined;
  const text = fs.readFileSync(file, 'utf8');
  if (hash('sha256', text) !== ENTRY_NAME.exec(path.basename(file))?.[2]) return undefined;
  const entry = SavedResult.parse(JSON.parse(text));
  JSON.parse(entry.json);
  return { ...entry, seen: entry.seen.map(({ stamp: _stamp, ...observation }) => observation) };
}

/** Such a path would mean something else, or nothing, on another machine. */
function namesOutsidePath({ input }: SavedResult['seen'][number]): boolean {
  const target = Target.parse(JSON.parse(fromPortable(input, '.')));
  return path.isAbsolute(target.file_path ?? target.path ?? '.');
}

/** For work whose failure is only a miss: the folder may be missing, damaged, read-only or pruned by another process. */
function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

import { hash } from 'node:crypto';
import type fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { statOf } from '../../system/paths.ts';
import { settledStamp } from '../../system/settled-stamp.ts';
import { globArguments, listFiles } from '../search/search.ts';
import type { ToolContext } from '../tool.ts';

export const STATS_PER_TURN = 1000;

/** Looks at many files without holding up the window. */
async function* statInSlices(files: string[]): AsyncGenerator<[string, fs.Stats | undefined][]> {
  for (let start = 0; start < files.length; start += STATS_PER_TURN) {
    if (start > 0) await nextTurn();
    yield files.slice(start, start + STATS_PER_TURN).map((file) => [file, statOf(file, 'keep')]);
  }
}

/** Stamps of searched folders, by folder and pattern. Thousands of searches often share one. */
export type FolderStamps = Map<string, Promise<string | undefined> | undefined>;

/**
 * A stamp of every file that a call looks at. An equal stamp later proves that none was written in between, which
 * spares making the call again. A different one proves nothing, since a file may only have been touched.
 */
export async function stampFor(
  { tool, input }: { tool: string; input: Record<string, unknown> },
  context: ToolContext,
  folders: FolderStamps,
): Promise<string | undefined> {
  const target = tool === 'Read' ? input.file_path : tool === 'Grep' ? input.path : undefined;
  if (typeof target !== 'string' || context.worktree) return undefined;
  const stat = statOf(target);
  // A file under /proc changes without being written, and has no size.
  if (stat?.isFile()) return stat.size > 0 ? settledStamp(stat) : undefined;
  if (tool !== 'Grep' || !stat?.isDirectory()) return undefined;
  const args = typeof input.glob === 'string' ? globArguments(input.glob) : [];
  const key = JSON.stringify([target, args, context.scope.denyRules]);
  // A stamp costs as much as a search, so it is worth taking only for a folder that is searched more than once.
  if (!folders.has(key)) return void folders.set(key, undefined);
  // If the listing fails, so will the search, which then says why.
  const stamp = folders.get(key) ?? stampFolder(target, args, context).catch(() => undefined);
  folders.set(key, stamp);
  return stamp;
}

async function stampFolder(target: string, args: string[], context: ToolContext): Promise<string | undefined> {
  const mayRead = context.ports.permissions.readFilter(context.scope);
  const files = (await listFiles(target, args, context.signal)).sort();
  // A folder's own stamp shows a file that was there for the search, and has gone again since.
  const folders = new Set(files.map((file) => path.dirname(file)));
  const stamps: string[] = [];
  for await (const slice of statInSlices([...files, ...folders])) {
    for (const [file, stat] of slice) {
      const stamp = settledStamp(stat);
      if (stamp === undefined) return undefined;
      if (folders.has(file) || mayRead(file, file)) stamps.push(`${file} ${stamp}`);
    }
  }
  return hash('sha256', stamps.join('\0'), 'base64url');
}

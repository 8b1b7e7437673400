import { hash } from 'node:crypto';
import type { CommandNeed, FileNeed, Need } from '../../../permissions/rules/need.ts';
import { toolNeeds } from '../../../permissions/rules/tool-needs.ts';
import { statOf } from '../../../system/paths.ts';
import { settledStamp } from '../../../system/settled-stamp.ts';
import type { ToolResult } from '../../contract.ts';
import type { ToolContext } from '../../tool.ts';
import type { FolderStamps } from './folder-stamps.ts';
import { plainPrograms } from './plain-command.ts';

/** A Glob pattern that can match only in the folder itself, such as `./*.ts`. It outranks every ignore file. */
const IN_ONE_FOLDER = /^\.\/(?!.*\*\*)[^/[\\]+$/;

interface StampedCall {
  tool: string;
  input: Record<string, unknown>;
  /** Given if they have just been worked out, since a command is slow to parse. */
  needs?: Need[];
}

type Stamp = Promise<string | undefined>;

/**
 * A stamp of every file that a call looks at. An equal stamp later proves that none was written in between, which
 * spares making the call again. A different one proves nothing, since a file may only have been touched.
 */
export async function stampFor(call: StampedCall, context: ToolContext, folders: FolderStamps): Stamp {
  if (context.worktree) return undefined;
  // If a folder can't be listed, the call will fail too, and says why.
  return stampOfCall(call, context, folders).catch(() => undefined);
}

/** An error may have come from a passing fault, so it is no use with a stamp. A search that finds nothing exits 1. */
export const maySkipRepeat = ({ isError, content }: ToolResult) => !isError || content === '[Exit code 1]';

async function stampOfCall(call: StampedCall, context: ToolContext, folders: FolderStamps): Stamp {
  const { tool, input } = call;
  const [target, pattern, glob] = [input.file_path ?? input.path, input.pattern, input.glob].map((value) =>
    typeof value === 'string' ? value : undefined,
  );
  if (tool === 'Bash') return stampOfCommand(call, context, folders);
  if (target === undefined) return undefined;
  if (tool === 'Read') return stampOfPath(target);
  if (tool === 'Grep')
    return stampOfPath(target, () => folders.ofSearch(target, { pattern: glob, onlyNames: false }, context));
  if (tool !== 'Glob' || pattern === undefined || !statOf(target)?.isDirectory()) return undefined;
  return IN_ONE_FOLDER.test(pattern)
    ? folders.ofEntries(target, context)
    : folders.ofSearch(target, { pattern, onlyNames: true }, context);
}

async function stampOfPath(file: string, ofFolder?: () => Stamp): Stamp {
  const stat = statOf(file);
  // A file under /proc changes without being written, and has no size.
  if (stat?.isFile()) return stat.size > 0 ? settledStamp(stat) : undefined;
  return stat?.isDirectory() ? ofFolder?.() : undefined;
}

async function stampOfCommand({ input, ...call }: StampedCall, context: ToolContext, folders: FolderStamps): Stamp {
  const { ports, scope } = context;
  const programs = plainPrograms(String(input.command));
  if (!programs) return undefined;
  const needs = call.needs ?? (await toolNeeds('Bash', input, scope.workspace, ports.places.userHome));
  const commands = needs.filter((need): need is CommandNeed => need.kind === 'command');
  if (commands.length !== programs.length) return undefined;

  async function ofFolder({ path: folder, reach }: FileNeed, program?: string): Stamp {
    // What the user's ripgrep passes over depends on their settings, which are anywhere on the disk.
    if (reach === 'links' || program === 'rg') return undefined;
    return reach === 'tree' ? folders.ofTree(folder, context) : folders.ofEntries(folder, context);
  }

  const parts = [await folders.ofSecrets(context)];
  for (const [at, { reads, disguises }] of commands.entries()) {
    if (reads === null) return undefined;
    // These have the arguments as the program gets them, so they change with what a wildcard matches.
    parts.push(...disguises);
    // An option's value, such as the 5 of `head -n 5`, may be listed as a file.
    for (const read of reads)
      parts.push(statOf(read.path) ? await stampOfPath(read.path, () => ofFolder(read, programs[at])) : 'missing');
  }
  return parts.includes(undefined) ? undefined : hash('sha256', parts.join('\0'), 'base64url');
}

import path from 'node:path';
import picomatch from 'picomatch';
import { z } from 'zod';
import { formatCount } from '../../../../shared/format.ts';
import { Problem } from '../../../../shared/problem.ts';
import { MAX_LISTED_FILES } from '../../script/limits.ts';
import { isInside, realPath, shortPath, statOf } from '../../system/paths.ts';
import { runRipgrep } from '../search/ripgrep.ts';
import { commonArguments, SKIPPED } from '../search/search.ts';
import { absolutePath, Argument, defineTool, type ToolContext } from '../tool.ts';

const GLOB_OPTIONS = { dot: true };

const Input = z.object({ pattern: Argument, path: z.string(), ignore: z.array(z.string()).default([]) });
type Input = z.infer<typeof Input>;

/** The Glob call for one of a script's patterns. Its fixed folders say where the search happens, so they are what is permitted. */
export function globInput(written: string, ignore: string[]): Input {
  const { base, glob } = picomatch.scan(written, { unescape: true });
  return { pattern: glob || '**', path: base || '.', ignore };
}

export function refuseTooManyFiles(count: number): void {
  if (count <= MAX_LISTED_FILES) return;
  const limit = formatCount(MAX_LISTED_FILES);
  throw new Problem('too-large', `More than ${limit} files match, which is the limit. Narrow the pattern.`);
}

export const listFiles = defineTool({
  name: 'Glob',
  description: 'Every file that matches, as a JSON list.',
  reads: true,
  input: Input,
  locate: (input, caller) => ({ ...input, path: absolutePath(input.path, caller) }),
  describe: ({ pattern, path: folder }) => ({ kind: 'path', target: folder, text: `${pattern} in ${folder}` }),
  run: async (input, context) => JSON.stringify(await matchingFiles(input, context)),
});

const withSlashes = (name: string) => (path.sep === '/' ? name : name.replaceAll(path.sep, '/'));

/** The pattern is matched here, because one that is given to ripgrep would bring back the files that git ignores. */
async function matchingFiles({ pattern, path: target, ignore }: Input, { ports, scope, signal }: ToolContext) {
  const stat = statOf(target);
  const isIgnored = picomatch(
    ignore.flatMap((each) => [each, `${each.replace(/\/$/, '')}/**`]),
    GLOB_OPTIONS,
  );
  const fromRoot = (file: string) =>
    withSlashes(
      isInside(scope.workspace, file) ? shortPath(scope.workspace, file) : path.relative(scope.workspace, file),
    );
  if (stat?.isFile()) return pattern === '**' && !isIgnored(fromRoot(target)) ? [fromRoot(target)] : [];
  if (!stat?.isDirectory()) return [];

  const real = realPath(target);
  const [folder, realFolder] = [path.join(target, path.sep), path.join(real, path.sep)];
  const prefix = target === scope.workspace ? '' : `${fromRoot(target)}/`;
  const matches = picomatch(pattern, GLOB_OPTIONS);
  const mayRead = ports.permissions.readFilter(scope);
  const found: string[] = [];
  const onLine = (file: string): boolean => {
    const rest = file.slice(realFolder.length);
    const name = withSlashes(rest);
    // ripgrep follows no links, so what it prints is already a real path.
    if (matches(name) && !isIgnored(prefix + name) && mayRead(folder + rest, file)) found.push(prefix + name);
    return found.length <= MAX_LISTED_FILES;
  };
  await runRipgrep(
    { args: [...commonArguments(real), '--files', ...SKIPPED], target: real, cwd: real, onLine },
    signal,
  );
  refuseTooManyFiles(found.length);
  // ripgrep's threads print in any order, which a later check would take for a change.
  return found.sort();
}

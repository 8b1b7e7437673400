// The sandbox shows a hidden folder as empty and a hidden file as a device. Left at that, git would record the one as
// deleted and fail on the other. So commands get `resources/sandbox/git`, which makes git keep what it has for them.
import fs from 'node:fs';
import path from 'node:path';
import { isFolder, isInside, statOf } from '../../system/paths.ts';
import { findGit } from '../../system/platform/programs.ts';
import { sandboxKind } from '../../system/platform/traits.ts';
import { shellQuote } from '../../system/shell-quote.ts';
import type { ToolContext } from '../tool.ts';

/**
 * A program can pass the stand-in by, as `/usr/bin/git` does. So one tracked name in each hidden folder is given to a
 * pipe that can't be opened: git fails on it and records nothing, and searches pass over it. Only Linux shows such a
 * folder as empty, and there the folder is the sandbox's own, in memory.
 */
const BLOCK_DELETION = `IFS= read -r -d '' name < <(git -C "\${folder%/*}" --literal-pathspecs ls-files -z -- "\${folder##*/}") &&
  name=\${folder%/*}/$name && mkdir -p "\${name%/*}" && mkfifo -m 0 "$name"`;

interface Job {
  hidden: string[];
  /** The folders that the command may commit in. */
  writable: string[];
  /** The top of the workspace's repository. */
  top: string;
  /** A free name in the temporary folder. */
  listFile: string;
}

interface GitView {
  /** Ignore patterns, which keep `git add -A` and `git clean` away from hidden files that aren't tracked. */
  ignored: string[];
  /** Shell code to run inside the sandbox, before the command. */
  prelude: string[];
}

/** Prepares git for one command, from which `hidden` will be hidden. The caller removes `listFile` afterwards. */
export function hideFromGit({ hidden, writable, top, listFile }: Job, { ports }: ToolContext): GitView {
  const under = (root: string) => hidden.filter((file) => file !== root && isInside(root, file));
  const inside = [...new Set([top, ...writable].flatMap(under))];
  if (inside.length === 0 || !findGit(ports.env)) return { ignored: [], prelude: [] };
  fs.writeFileSync(listFile, inside.map((file) => `${file}\0`).join(''), { flag: 'wx' });
  const standIn = shellQuote(path.join(ports.places.resourcesDir, 'sandbox'));
  const emptied = sandboxKind() === 'bubblewrap' && writable.length > 0 ? inside.filter(isFolder) : [];
  const blocking = `(for folder in ${emptied.map(shellQuote).join(' ')}; do ${BLOCK_DELETION}; done) 2>/dev/null`;
  return {
    ignored: under(top).map((file) => ignorePattern(path.relative(checkoutOf(file, top), file))),
    prelude: [
      ...(emptied.length > 0 ? [blocking] : []),
      `export FANOUT_HIDDEN=${shellQuote(listFile)} PATH=${standIn}:"$PATH"`,
    ],
  };
}

const ignorePattern = (name: string) => `/${name.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}`;

/** The nearest repository above a path: a submodule, a clone, or `top` itself. */
function checkoutOf(file: string, top: string): string {
  const folder = path.dirname(file);
  return folder === top || statOf(path.join(folder, '.git')) ? folder : checkoutOf(folder, top);
}

// Nothing tells which process wrote a file, and the user may save one while a command runs. So the command line is the
// only evidence of which changes are the command's.
import path from 'node:path';
import type { CommandNeed, Need } from '../../permissions/rules/need.ts';
import { isInside } from '../../system/paths.ts';
import { isInert } from '../shell/inert.ts';
import { isCheck, REWRITES } from '../traces/checks.ts';

/** A program, and the script that it runs if it is an interpreter. Neither is what it writes to. */
const PROGRAM = /^((node|python3?|ruby|bash|sh) (?!-))?\S+/;
/** The commands inside it are needs of their own. */
const INNER_SHELL = /^(ba)?sh -\w*c /;
const CHANGES_FILES =
  /^git .*\b(am|apply|checkout|cherry-pick|clean|merge|pull|rebase|reset|restore|revert|stash|switch)\b|^\S+ (add|install|remove|uninstall|upgrade)\b/;

/** The functions take an absolute path. */
export interface StatedWrites {
  /** The line gives this file to a program that may write to it. */
  names: (file: string) => boolean;
  /** The line is run to format, fix or generate files. */
  rewrites: boolean;
  /** It names the file or a folder above it, or is a line that is run to rewrite files, as `npm run format` is. */
  covers: (file: string) => boolean;
}

const mayWrite = (need: CommandNeed) => !need.readOnly && !isInert([need]) && !isCheck([{ ...need, implied: false }]);

export function statedWrites(needs: Need[], workspace: string): StatedWrites {
  const lines = needs
    .flatMap((need) => (need.kind === 'command' && mayWrite(need) ? (need.spellings.at(-1) ?? []) : []))
    .filter((line) => !INNER_SHELL.test(line));
  const words = lines.flatMap((line) => line.replace(PROGRAM, '').match(/[^\s'"=<>;|&()]+/g) ?? []);
  const edited = needs.flatMap((need) => (need.kind === 'edit' ? need.path : []));
  const named = new Set([...words, ...edited].map((name) => path.resolve(workspace, name)));
  const folders = [...named].filter((name) => !isInside(name, workspace));
  const rewrites = lines.some((line) => REWRITES.test(line));
  const coversAll =
    rewrites ||
    needs.some((need) => need.kind === 'unknown' && need.of === 'edit') ||
    lines.some((line) => CHANGES_FILES.test(line));
  return {
    names: (file) => named.has(file),
    rewrites,
    covers: (file) => coversAll || folders.some((folder) => isInside(folder, file)),
  };
}

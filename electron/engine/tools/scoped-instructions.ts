import path from 'node:path';
import { isInside, namesOf, shortPath } from '../system/paths.ts';
import { INSTRUCTIONS_TAG } from './files/seen-files.ts';
import type { Caller } from './tool.ts';

const FILE_TOOLS = new Set(['Read', 'Write', 'Edit']);

/** By a call's input. They are wanted twice as it ends, for its trace and for its result. */
const found = new WeakMap<object, string[]>();

/** The instructions that apply to a call's file. */
export function instructionsOfCall(tool: string, input: Record<string, unknown>, caller: Caller): string[] {
  const { ports, scope } = caller;
  if (!FILE_TOOLS.has(tool) || typeof input.file_path !== 'string') return [];
  // A worktree lacks ignored files such as CLAUDE.local.md, so the project's own are read.
  const inProject = (file: string) =>
    isInside(scope.workspace, file) ? path.join(ports.root, shortPath(scope.workspace, file)) : file;
  const texts =
    found.get(input) ??
    namesOf(input.file_path).all.flatMap((name) => {
      const { files, faults } = ports.setup.instructionsFor(inProject(name));
      return [...files.map(({ text }) => text), ...faults];
    });
  found.set(input, texts);
  return texts;
}

/** Those that the model has not been given yet, to add to the call's result. */
export function newInstructions(tool: string, input: Record<string, unknown>, caller: Caller): string[] {
  const fresh = instructionsOfCall(tool, input, caller).filter((text) => caller.seen.noteInstructions(text));
  if (fresh.length === 0) return [];
  return [`${INSTRUCTIONS_TAG}\nThe project's instructions for this file:\n\n${fresh.join('\n\n')}\n</instructions>`];
}

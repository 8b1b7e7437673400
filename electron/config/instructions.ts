import fs from 'node:fs';
import path from 'node:path';
import { isInside } from '../system/paths.ts';
import { foldersUpToRepository, statIfPresent } from './files.ts';

const NAMES = ['CLAUDE.md', path.join('.claude', 'CLAUDE.md'), 'AGENTS.md'];
/** Every agent pays for this text. */
const MAX_LENGTH = 40_000;
const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** A line that holds only `@path.md` stands for that file, which is how many a CLAUDE.md points to AGENTS.md. */
const IMPORT_LINE = /^@(\S+\.md)[ \t]*$/gm;

/** One file a folder, from the repository's root down to the working folder. */
export function instructionFiles(root: string): string[] {
  const folders = foldersUpToRepository(root).reverse();
  return folders.flatMap(
    (folder) => NAMES.map((name) => path.join(folder, name)).find((file) => statIfPresent(file)?.size) ?? [],
  );
}

export function readInstructions(root: string): string {
  const top = foldersUpToRepository(root).at(-1) ?? root;
  const texts = instructionFiles(root).map((file) =>
    readInside(file, top).replace(
      IMPORT_LINE,
      (line, target: string) => readInside(path.resolve(path.dirname(file), target), top) || line,
    ),
  );
  const text = texts.filter(Boolean).join('\n\n');
  return text.length <= MAX_LENGTH
    ? text
    : `${text.slice(0, MAX_LENGTH).toWellFormed()}\n[Cut at ${MAX_LENGTH} characters.]`;
}

/** A link or an import must not carry a file from outside the repository to the model. */
function readInside(file: string, top: string): string {
  const stats = statIfPresent(file);
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return '';
  const real = fs.realpathSync(file);
  if (!isInside(fs.realpathSync(top), real) || !/\.md$/i.test(real)) return '';
  return fs.readFileSync(real, 'utf8').replaceAll('\r\n', '\n').trim();
}

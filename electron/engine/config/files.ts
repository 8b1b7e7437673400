import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../shared/problem.ts';
import { isRecord } from '../../../shared/json.ts';
import { hasCode } from '../system/file-errors.ts';
import { isFolder } from '../system/paths.ts';
import { replaceFile } from '../system/platform/replace-file.ts';
import { onceALook } from './fresh.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** The file's text, or `undefined` if there is no such file. Throws, in a few words, if it can't be read as UTF-8. */
export function readText(file: string): string | undefined {
  const stats = statIfPresent(file);
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  const bytes = fs.readFileSync(file);
  // UTF-16 without a byte order mark can be valid UTF-8, with a NUL after each letter.
  if (bytes.includes(0)) throw new Error('it is UTF-16 or binary, not UTF-8 text; save it as UTF-8');
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    throw new Error('it is not UTF-8 text; save it as UTF-8', { cause });
  }
}

/** A missing or empty file reads as no keys. `fault` names the file and says why it can't be used. */
export function readJsonObject(file: string): { data: Record<string, unknown>; fault?: string } {
  try {
    const data: unknown = JSON.parse(readText(file)?.trimEnd() || '{}');
    if (!isRecord(data)) throw new Error('it must hold one JSON object');
    return { data };
  } catch (error) {
    // V8 quotes the text around some faults, and a settings file can hold keys.
    const reason = messageOf(error).replace(/, (?:\.\.\.)?".*is not valid JSON$/s, ' in JSON');
    const hint = reason.includes("token '/'") ? ', which allows no comments' : '';
    return { data: {}, fault: `${file} can't be read: ${reason}${hint}.` };
  }
}

/** A reader sees the old file or the new one, never half of either. */
export function writeAtomically(file: string, text: string, mode?: number): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const temporary = `${file}.${randomUUID()}.tmp`;
  try {
    fs.writeFileSync(temporary, text, { flag: 'wx', mode });
    replaceFile(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

export function writeJson(file: string, data: unknown): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeAtomically(file, `${JSON.stringify(data, null, 2)}\n`, 0o600);
}

/** Throws for a file that is there but closed to this user, so that its rules are never lost in silence. */
export function statIfPresent(file: string): fs.Stats | undefined {
  try {
    return fs.statSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'ELOOP')) return undefined;
    throw error;
  }
}

/** Changes whenever the file does. */
export function stampOfFile(file: string): string {
  try {
    const stats = statIfPresent(file);
    return stats ? `${file}:${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
  } catch (error) {
    return messageOf(error);
  }
}

/** The paths in a folder, by name, without dot files. None if it is not a folder. */
export function entriesOf(folder: string): string[] {
  if (!isFolder(folder)) return [];
  const names = fs.readdirSync(folder).filter((name) => !name.startsWith('.'));
  return names.sort().map((name) => path.join(folder, name));
}

/** From the working folder up to its repository's root. Outside a repository, the working folder alone. */
export function foldersUpToRepository(root: string): string[] {
  return [...onceALook(`repository of ${root}`, () => searchForRepository(root))];
}

function searchForRepository(root: string): string[] {
  const folders: string[] = [];
  for (let folder = root; folders.at(-1) !== folder; folder = path.dirname(folder)) {
    folders.push(folder);
    if (fs.existsSync(path.join(folder, '.git'))) return folders;
  }
  return [root];
}

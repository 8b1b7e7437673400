import path from 'node:path';
import { isInside, namesOf } from '../permissions/paths.ts';

/** Relative to the folder where it is inside it, which is shorter to read and to pay for. */
export function shortPath(folder: string, file: string): string {
  if (file === folder) return '.';
  return isInside(folder, file) ? file.slice(path.join(folder, path.sep).length) : file;
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** Gives `null` where the path leads nowhere. */
export async function unlessMissing<Value>(work: Promise<Value>): Promise<Value | null> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return null;
    throw error;
  }
}

/** With every link followed, for a file that need not exist yet. */
export function realPath(file: string): string {
  return namesOf(file).real;
}

import fs from 'node:fs';
import path from 'node:path';
import { foldersUpToRepository } from '../../../config/files.ts';
import { isInside, statOf } from '../../../system/paths.ts';

const IGNORE_FILES = ['.gitignore', '.ignore', '.rgignore'];
/** A folder that holds no listed file and more folders than this, such as `node_modules`, is surely ignored. */
const MAX_UNLISTED_FOLDERS = 30;

/**
 * The folders and ignore files that decide which files a search of `top` finds, given that it now finds `files`. If a
 * file comes and goes again, or is ignored for a while, one of these has been written.
 */
export function* searchedPlaces(top: string, files: string[], project: string): Generator<string> {
  const inRepository = foldersUpToRepository(top);
  for (const folder of new Set([...inRepository, ...foldersUpTo(project, top)])) {
    yield folder;
    yield* [...IGNORE_FILES, '.git/info/exclude'].map((name) => path.join(folder, name)).filter((file) => statOf(file));
  }
  const listed = new Set([top]);
  for (const file of files)
    for (let folder = path.dirname(file); !listed.has(folder); folder = path.dirname(folder)) listed.add(folder);
  for (const folder of listed) {
    yield folder;
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      const child = path.join(folder, entry.name);
      if (IGNORE_FILES.includes(entry.name)) yield child;
      else if (entry.isDirectory() && entry.name !== '.git' && !listed.has(child)) yield* unlistedFolders(child);
    }
  }
}

function* foldersUpTo(project: string, folder: string): Generator<string> {
  if (!isInside(project, folder)) return;
  yield folder;
  if (folder !== project) yield* foldersUpTo(project, path.dirname(folder));
}

/** ripgrep doesn't say whether such a folder is ignored, or only has no file to list yet. */
function unlistedFolders(top: string): string[] {
  const folders = [top];
  for (const folder of folders) {
    for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
      if (entry.isDirectory()) folders.push(path.join(folder, entry.name));
    if (folders.length > MAX_UNLISTED_FOLDERS) return [top];
  }
  return folders;
}

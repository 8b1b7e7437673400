import path from 'node:path';
import { runRipgrep } from './ripgrep.ts';
import { commonArguments, SKIPPED } from './search.ts';

const MAX_SHOWN = 50;
/** Each keystroke searches again, so one that matches most of a large project stops early. */
const MAX_MATCHES = 5000;

/** The files and folders whose path holds the text: those that start with it first, then by name, then the shortest. */
export async function completePath(root: string, text: string, signal: AbortSignal): Promise<string[]> {
  const typed = text.toLowerCase().replace(/^\.\//, '');
  const found = new Set<string>();
  const onLine = (line: string): boolean => {
    const file = line.slice(root.length).replaceAll(path.sep, '/').replace(/^\//, '');
    if (!file.toLowerCase().includes(typed)) return true;
    const folders = [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index + 1));
    for (const folder of folders) {
      if (folder.length > typed.length && folder.toLowerCase().includes(typed)) found.add(folder);
    }
    return found.add(file).size < MAX_MATCHES;
  };
  await runRipgrep(
    { args: [...commonArguments(root), '--files', ...SKIPPED], target: root, cwd: root, onLine },
    signal,
  );
  const rankOf = (name: string) => (name.startsWith(typed) ? 0 : path.posix.basename(name).startsWith(typed) ? 1 : 2);
  return [...found]
    .map((name) => ({ name, rank: rankOf(name.toLowerCase()), depth: name.slice(0, -1).split('/').length }))
    .sort((a, b) => a.rank - b.rank || a.depth - b.depth || (a.name < b.name ? -1 : 1))
    .slice(0, MAX_SHOWN)
    .map(({ name }) => name);
}

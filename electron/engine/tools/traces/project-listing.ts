import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../system/file-errors.ts';
import { realPath, shortPath, statOf } from '../../system/paths.ts';
import { settledStamp } from '../../system/settled-stamp.ts';
import { git, gitEnv, inRepository, splitAtNul } from '../git/git.ts';
import { repositoryOf } from '../git/repository.ts';
import { listFiles } from '../search/search.ts';
import type { ToolPorts } from '../tool.ts';

/** As in the record of changes, installed packages are no part of a project even where nothing ignores them. */
const NOT_PROJECT = ['node_modules', '.venv', '.fanout-*.tmp'].map((pattern) => `--glob=!${pattern}`);
/** Files beside which a `.env` is usually kept. */
const BESIDE_ENV_FILE = /[\\/](package\.json|pyproject\.toml|\.env[^\\/]*)$/;
const NEVER_ABORTED = new AbortController().signal;

export interface Listing {
  /** Each file's path from the root, by its absolute path. */
  names: Map<string, string>;
  folders: Set<string>;
}

/**
 * Lists the files that git would see, and gives the same object for as long as the list is the same. ripgrep also looks
 * inside submodules, and git adds links, and files that are tracked although a rule ignores them. An ignored
 * `.env` is listed too, since mending one is a usual way to make failing tests pass.
 */
export function createLister(ports: ToolPorts): () => Promise<Listing> {
  let index: { stamp: string | undefined; files: string[] } = { stamp: undefined, files: [] };
  let last: { found: Set<string>; tracked: string[]; listing: Listing } | undefined;

  async function listTracked(root: string): Promise<string[]> {
    const repository = await repositoryOf(ports);
    if (!repository) return index.files;
    const stamp = settledStamp(statOf(path.join(repository.gitDir, 'index')));
    if (stamp !== undefined && stamp === index.stamp) return index.files;
    const options = { ...inRepository({ ...repository, env: gitEnv(ports.env) }), cwd: root };
    index = { stamp, files: splitAtNul(await git(['ls-files', '-z'], options)).map((name) => path.join(root, name)) };
    return index.files;
  }

  return async () => {
    const root = realPath(ports.root);
    const [seen, tracked] = await Promise.all([
      listFiles(root, ['--no-ignore-dot', ...NOT_PROJECT], NEVER_ABORTED),
      listTracked(root),
    ]);
    const found = seen.concat(await ignoredEnvFiles(root, seen));
    const was = last;
    if (was?.tracked === tracked && was.found.size === found.length && found.every((file) => was.found.has(file)))
      return was.listing;
    const names = new Map([...found, ...tracked].map((file) => [file, shortPath(root, file)]));
    const folders = new Set(names.keys().map((file) => path.dirname(file)));
    last = { found: new Set(found), tracked, listing: { names, folders } };
    return last.listing;
  };
}

/** The `.env` files that `files` leaves out. */
async function ignoredEnvFiles(root: string, files: string[]): Promise<string[]> {
  const beside = new Set(files.filter((file) => BESIDE_ENV_FILE.test(file)));
  const folders = new Set([root, ...beside.values().map((file) => path.dirname(file))]);
  const listings = [...folders].map(async (folder) => {
    const names = (await unlessMissing(fs.readdir(folder))) ?? [];
    return names.filter((name) => /^\.env(\.|$)/.test(name)).map((name) => path.join(folder, name));
  });
  return (await Promise.all(listings)).flat().filter((file) => !beside.has(file));
}

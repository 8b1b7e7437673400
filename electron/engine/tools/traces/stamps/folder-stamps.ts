import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { realPath, statOf } from '../../../system/paths.ts';
import { settledStamp } from '../../../system/settled-stamp.ts';
import { globArguments, isInRepository } from '../../search/search.ts';
import type { ToolContext } from '../../tool.ts';
import { Listings } from './listings.ts';
import { searchedPlaces } from './searched-places.ts';

export const STATS_PER_TURN = 1000;
/** A folder with more than this under it, such as one that holds `node_modules`, is not stamped whole. */
const MAX_ENTRIES = 5000;
/** The end of a pattern such as `src/*.test.ts` or `*.{js,ts}`. */
const EXTENSION = /^[^!].*?(\.\w+|\.\{[\w,]+\})$/;

type Stamp = Promise<string | undefined>;

/** What a stamp covers: the names of `files`, and every write to `watched`. */
interface Covered {
  files: string[];
  watched: Iterable<string>;
}

/**
 * Stamps of folders, each taken once, since thousands of calls often share one. An old stamp is still true of its own
 * time. The folders' own stamps are part of it, and show a file that was there for a call and has gone again since.
 */
export class FolderStamps {
  readonly #taken = new Map<string, Stamp>();
  readonly #listings = new Map<string, Listings>();
  readonly #inRepository = new Map<string, boolean>();
  #secrets: Stamp | undefined;

  /** Covers the names in the folder itself. */
  ofEntries(folder: string, context: ToolContext): Stamp {
    return this.#once('entries', folder, context, (real) => {
      const names = fs.readdirSync(real);
      return names.length > MAX_ENTRIES
        ? undefined
        : { files: names.map((name) => path.join(real, name)), watched: [real] };
    });
  }

  /** Covers everything under the folder, ignored files too. */
  ofTree(folder: string, context: ToolContext): Stamp {
    return this.#once('tree', folder, context, (real) => {
      const [folders, files] = [[real], [] as string[]];
      for (const parent of folders) {
        for (const entry of fs.readdirSync(parent, { withFileTypes: true }))
          (entry.isDirectory() ? folders : files).push(path.join(parent, entry.name));
        if (folders.length + files.length > MAX_ENTRIES) return undefined;
      }
      return { files, watched: [...folders, ...files] };
    });
  }

  /** Covers the files that ripgrep would search under the folder, or with `onlyNames` those that it would list. */
  async ofSearch(
    folder: string,
    { pattern, onlyNames }: { pattern?: string; onlyNames: boolean },
    context: ToolContext,
  ): Stamp {
    const real = realPath(folder);
    const own = pattern === undefined ? [] : globArguments(pattern);
    // Patterns with one extension share a listing, which has every file that any of them matches.
    const extension = EXTENSION.exec(pattern ?? '')?.[1];
    const args = extension ? globArguments(`*${extension}`) : own;
    const isShared = extension !== undefined || own.length === 0;
    if (!isShared && onlyNames) return undefined;
    // A pattern outranks ignore files, so it may match files that the plain listing lacks.
    const [plain, matched = args.length === 0 ? plain : undefined] = await Promise.all([
      this.#filesUnder(real, [], true, context),
      args.length > 0 ? this.#filesUnder(real, args, isShared, context) : undefined,
    ]);
    if (!plain || !matched) return undefined;
    return this.#once(JSON.stringify([args, onlyNames]), folder, context, () => {
      const places = searchedPlaces(real, [...plain, ...matched], realPath(context.ports.root));
      return { files: matched, watched: onlyNames ? places : [places, matched].values().flatMap((each) => each) };
    });
  }

  /** Covers the files whose secrets are masked in what a command prints. */
  ofSecrets(context: ToolContext): Stamp {
    const { ports, scope } = context;
    this.#secrets ??= ports.permissions
      .closedSecrets(scope, [])
      .then(({ inProject }) => stampOf(ports.root, () => ({ files: [], watched: inProject.toSorted() }), context));
    return this.#secrets;
  }

  #filesUnder(real: string, args: string[], mayShare: boolean, { ports, signal }: ToolContext) {
    // Ignore files count differently in a repository that is inside a plain folder.
    const isShared = mayShare && this.#isInRepository(real) === this.#isInRepository(ports.root);
    const key = JSON.stringify([args, isShared]);
    const listings = this.#listings.get(key) ?? new Listings(args, isShared ? realPath(ports.root) : undefined);
    this.#listings.set(key, listings);
    return listings.filesUnder(real, signal);
  }

  #isInRepository(folder: string): boolean {
    const answer = this.#inRepository.get(folder) ?? isInRepository(folder);
    this.#inRepository.set(folder, answer);
    return answer;
  }

  #once(kind: string, folder: string, context: ToolContext, cover: (real: string) => Covered | undefined): Stamp {
    const key = JSON.stringify([kind, folder, context.scope.denyRules]);
    const stamp = this.#taken.get(key) ?? stampOf(folder, cover, context);
    this.#taken.set(key, stamp);
    return stamp;
  }
}

async function stampOf(
  folder: string,
  cover: (real: string) => Covered | undefined,
  { ports, scope }: ToolContext,
): Stamp {
  const real = realPath(folder);
  const covered = cover(real);
  if (!covered) return undefined;
  const mayRead = ports.permissions.readFilter(scope);
  const parts: string[] = [];
  // Looks at many files without holding up the window.
  const isTurnOver = () => parts.length % STATS_PER_TURN === STATS_PER_TURN - 1;
  // A rule can hide a file without any change on the disk.
  for (const file of covered.files) {
    if (isTurnOver()) await nextTurn();
    parts.push(`${file} ${mayRead(real === folder ? file : path.join(folder, path.relative(real, file)), file)}`);
  }
  for (const file of covered.watched) {
    if (isTurnOver()) await nextTurn();
    const stamp = settledStamp(statOf(file, 'keep'));
    if (stamp === undefined) return undefined;
    parts.push(stamp);
  }
  return hash('sha256', parts.join('\0'), 'base64url');
}

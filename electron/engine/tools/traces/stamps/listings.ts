import path from 'node:path';
import { isInside } from '../../../system/paths.ts';
import { listFiles } from '../../search/search.ts';

/** Past this many folders, one listing of the folder that holds them all is quicker than a search of each. */
const FOLDERS_APART = 4;

/** The files under each folder of a listing, in order. */
type Listing = Map<string, string[]>;

/**
 * The files that ripgrep finds with one set of arguments. A listing costs as much as a search, so it is made only once it
 * would serve more than one.
 */
export class Listings {
  readonly #args: string[];
  readonly #project: string | undefined;
  readonly #asked = new Set<string>();
  readonly #made = new Map<string, Promise<Listing>>();

  /** Give `project` if the arguments mean the same from any folder. Its folders can then share a listing. */
  constructor(args: string[], project?: string) {
    this.#args = args;
    this.#project = project;
  }

  /** Takes and gives real paths. Gives nothing if no listing is worth making yet. */
  async filesUnder(folder: string, signal: AbortSignal): Promise<string[] | undefined> {
    const isShared = this.#project !== undefined && isInside(this.#project, folder);
    const above = isShared ? this.#made.keys().find((top) => isInside(top, folder)) : undefined;
    const top = this.#made.has(folder) ? folder : (above ?? this.#folderToList(folder, isShared));
    if (top === undefined) return undefined;
    const files = (await this.#listing(top, signal)).get(folder);
    if (files || top === folder) return files ?? [];
    // It may be an ignored folder, which ripgrep searches only when it is named.
    if (this.#folderToList(folder, false) === undefined) return undefined;
    return (await this.#listing(folder, signal)).get(folder) ?? [];
  }

  #folderToList(folder: string, isShared: boolean): string | undefined {
    if (this.#asked.has(folder)) return folder;
    this.#asked.add(folder);
    if (!isShared || this.#asked.size <= FOLDERS_APART) return undefined;
    const inProject = [...this.#asked].filter((other) => isInside(this.#project ?? '', other));
    let top = folder;
    while (!inProject.every((other) => isInside(top, other))) top = path.dirname(top);
    return top;
  }

  #listing(top: string, signal: AbortSignal): Promise<Listing> {
    const listing = this.#made.get(top) ?? listFiles(top, this.#args, signal).then((files) => byFolder(top, files));
    this.#made.set(top, listing);
    return listing;
  }
}

function byFolder(top: string, files: string[]): Listing {
  const listing: Listing = new Map([[top, files.sort()]]);
  for (const file of files) {
    for (let end = file.lastIndexOf(path.sep); end > top.length; end = file.lastIndexOf(path.sep, end - 1)) {
      const folder = file.slice(0, end);
      if (!listing.get(folder)?.push(file)) listing.set(folder, [file]);
    }
  }
  return listing;
}

/** A place in a file. Both numbers start at 1. */
export interface Position {
  line: number;
  column: number;
}

/** From the first position up to, but not including, the second. */
export type Span = [from: Position, to: Position];

export const START: Position = { line: 1, column: 1 };
export const END: Position = { line: Infinity, column: 1 };

export const INSTRUCTIONS_TAG = '<instructions>';

/** Not a subtraction, because `Infinity - Infinity` is not a number. */
const compare = (a: Position, b: Position) => (a.line === b.line ? a.column - b.column : a.line < b.line ? -1 : 1);

/** Which version of each file an agent or conversation last saw, and which parts of it. Files go by their real paths. */
export class SeenFiles {
  /** The instructions that came with those files, so that each is given once. */
  readonly #instructions = new Set<string>();
  /** What came with files before the agent was interrupted. Each text may hold several instructions. */
  #earlierInstructions: string[] = [];
  readonly #files = new Map<string, { hash: string; spans: Span[] }>();
  /** What was read for the current reply. The model gets that text only after all of the reply's calls have run. */
  #undelivered: { file: string; hash: string; spans: Span[] }[] | undefined;

  hashOf(file: string): string | undefined {
    return this.#files.get(file)?.hash;
  }

  /** Returns whether the model has yet to be given them. */
  noteInstructions(text: string): boolean {
    if (this.#instructions.has(text)) return false;
    this.#instructions.add(text);
    return !this.#earlierInstructions.some((given) => given.includes(text));
  }

  /** Takes note of the instructions in a stored result. A file's own lines are numbered, so they can't pass for these. */
  restoreInstructions(result: string): void {
    const at = result.indexOf(`\n\n${INSTRUCTIONS_TAG}\n`);
    if (at >= 0) this.#earlierInstructions.push(result.slice(at));
  }

  /** Called before the calls of each reply, by when the model has the results of all earlier ones. */
  beginReply(): void {
    for (const { file, hash, spans } of this.#undelivered ?? []) {
      if (this.hashOf(file) === hash) this.note(file, hash, spans);
    }
    this.#undelivered = [];
  }

  noteRead(file: string, hash: string, spans: Span[]): void {
    this.note(file, hash, this.#undelivered ? [] : spans);
    this.#undelivered?.push({ file, hash, spans });
  }

  /** Records that these parts were seen. Earlier parts still count if the file's hash is unchanged. */
  note(file: string, hash: string, spans: Span[]): void {
    const known = this.#files.get(file);
    const all = [...(known?.hash === hash ? known.spans : []), ...spans].sort(([a], [b]) => compare(a, b));
    const merged: Span[] = [];
    for (const [from, to] of all) {
      const last = merged.at(-1);
      if (!last || compare(from, last[1]) > 0) merged.push([from, to]);
      else if (compare(to, last[1]) > 0) last[1] = to;
    }
    this.#files.set(file, { hash, spans: merged });
  }

  /** `undefined` once the whole file has been seen. */
  firstUnseen(file: string): Position | undefined {
    const [from, to] = this.#files.get(file)?.spans[0] ?? [END, END];
    if (compare(from, START) > 0) return START;
    return compare(to, END) === 0 ? undefined : to;
  }

  forget(file: string): void {
    this.#files.delete(file);
  }

  /** For when a summary has replaced the text that was read. The versions are kept, so a change is still noticed. */
  forgetText(): void {
    this.#instructions.clear();
    this.#earlierInstructions = [];
    this.#undelivered &&= [];
    for (const known of this.#files.values()) known.spans = [];
  }
}

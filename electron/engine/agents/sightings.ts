import type { Entry, Sighting } from '../store/transcripts-shape.ts';
import { SeenFiles, type Span } from '../tools/files/seen-files.ts';

/**
 * What an agent has seen of files, kept with its tool results. Without that, an agent that goes on after a pause, a note
 * or a denial would have to read a file again before it could replace it.
 */
export class Sightings extends SeenFiles {
  #unsaved: Sighting[] = [];

  constructor(entries: Entry[]) {
    super();
    const end = endOfWholeTurns(entries);
    for (const [at, entry] of entries.entries()) {
      if (entry.kind === 'summary') this.forgetText();
      if (entry.kind !== 'result') continue;
      this.restoreInstructions(entry.content);
      if (at < end) for (const sighting of entry.seen ?? []) this.#restore(sighting);
    }
  }

  /** Those since the last call. */
  take(): Sighting[] | undefined {
    return this.#unsaved.length > 0 ? this.#unsaved.splice(0) : undefined;
  }

  override beginReply(): void {
    this.#unrecorded(() => super.beginReply());
  }

  override noteRead(file: string, hash: string, spans: Span[]): void {
    this.#unrecorded(() => super.noteRead(file, hash, spans));
    this.#record(file, hash, spans);
  }

  override note(file: string, hash: string, spans: Span[]): void {
    super.note(file, hash, spans);
    this.#record(file, hash, spans);
  }

  override forget(file: string): void {
    super.forget(file);
    this.#record(file, null, []);
  }

  #record(file: string, hash: string | null, spans: Span[]): void {
    this.#unsaved.push({ file, hash, spans });
  }

  #unrecorded(work: () => void): void {
    const { length } = this.#unsaved;
    work();
    this.#unsaved.length = length;
  }

  #restore({ file, hash, spans }: Sighting): void {
    if (hash === null) super.forget(file);
    else super.note(file, hash, spans);
  }
}

/**
 * A reply's unfinished calls were written before the model saw its other calls' results, so those don't count as seen
 * yet.
 */
function endOfWholeTurns(entries: Entry[]): number {
  const at = entries.findLastIndex(({ kind }) => kind === 'reply');
  const reply = entries[at];
  const calls = reply?.kind === 'reply' ? reply.content.filter(({ type }) => type === 'tool_use').length : 0;
  return entries.slice(at).filter(({ kind }) => kind === 'result').length < calls ? at : entries.length;
}

import { countOf } from '../../../../shared/format.ts';
import { END, type Position, type Span, START } from './seen-files.ts';

const MAX_LINE_CHARS = 5000;
const MAX_CHARS = 100_000;
/** A caller that gives a column wants that line, so it gets more of it. */
const MAX_PAGED_LINE_CHARS = 50_000;

/** A position written as the Read tool's inputs, such as "offset 12, column 5001". */
export const readInputs = ({ line, column }: Position) => `offset ${line}${column > 1 ? `, column ${column}` : ''}`;

/** Collects the wanted lines of text that arrives in pieces, and notes which parts of the file they show. */
export class Page {
  isFull = false;
  readonly spans: Span[] = [];

  readonly #start: Position;
  readonly #limit: number;
  readonly #lines: string[] = [];
  #chars = 0;
  /** The line that is arriving: its number, its length so far, and the part that may be shown. */
  #line = { number: 1, length: 0, kept: '' };

  constructor(start: Position, limit: number) {
    this.#start = start;
    this.#limit = limit;
  }

  add(text: string): void {
    for (const [index, piece] of text.split('\n').entries()) {
      if (index > 0) this.#endLine();
      if (this.isFull) return;
      const line = this.#line;
      const { skipped, width } = this.#window();
      // Two more than fit, to tell a line that is too long from one that ends in a carriage return.
      if (line.number >= this.#start.line && line.kept.length < width + 2)
        line.kept = (line.kept + piece.slice(Math.max(0, skipped - line.length))).slice(0, width + 2);
      line.length += piece.length;
    }
  }

  finish(): string {
    if (this.#line.length > 0) this.#endLine();
    const { number } = this.#line;
    if (this.isFull) return [...this.#lines, `[More follows: offset ${number}]`].join('\n');
    this.spans.push([{ ...START, line: number }, END]);
    return (
      this.#lines.join('\n') || (number === 1 ? '[Empty file]' : `[The file has only ${countOf(number - 1, 'line')}]`)
    );
  }

  #window(): { skipped: number; width: number } {
    const skipped = this.#line.number === this.#start.line ? this.#start.column - 1 : 0;
    return { skipped, width: skipped > 0 ? MAX_PAGED_LINE_CHARS : MAX_LINE_CHARS };
  }

  #endLine(): void {
    this.isFull = this.#lines.length >= this.#limit || this.#chars >= MAX_CHARS;
    if (this.isFull) return;
    if (this.#line.number >= this.#start.line) this.#show();
    this.#line = { number: this.#line.number + 1, length: 0, kept: '' };
  }

  #show(): void {
    const { number, kept } = this.#line;
    const { skipped, width } = this.#window();
    const text = kept.replace(/\r$/, '');
    const isCut = text.length > width;
    // A cut never falls between the two halves of a character.
    const shown = isCut ? text.slice(0, width).replace(/[\uD800-\uDBFF]$/, '') : text;
    const next = isCut ? { line: number, column: skipped + shown.length + 1 } : { line: number + 1, column: 1 };
    const last = this.spans.at(-1);
    if (last?.[1].line === number) last[1] = next;
    else this.spans.push([{ line: number, column: skipped + 1 }, next]);
    this.#chars += shown.length + 1;
    this.#lines.push(`${number}\t${shown.toWellFormed()}${isCut ? `[line cut; more at ${readInputs(next)}]` : ''}`);
  }
}

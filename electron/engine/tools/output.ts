import { countOf } from '../../../shared/format.ts';

export const MAX_OUTPUT_CHARS = 30_000;
/** A word that the cut divides is left out whole, because half of a secret would not be recognised and masked. */
const LAST_WORD = /(?<=[^\w+/-])[\w+/-]{1,256}$/;
const FIRST_WORD = /^[\w+/-]{1,256}(?=[^\w+/-])/;

/** Keeps the start and the end of any amount of text, in bounded memory. */
export function createOutput(maxChars = MAX_OUTPUT_CHARS) {
  const half = maxChars / 2;
  let head = '';
  /** The newest pieces after the head. Joining them as they come would copy all the text, several times over. */
  const pieces: string[] = [];
  let totalAtTrim = 0;
  let total = 0;
  return {
    add(text: string): void {
      const room = half - head.length;
      total += text.length;
      head += text.slice(0, room);
      if (text.length > room) pieces.push(text.slice(room));
      if (total - totalAtTrim < half / 4) return;
      totalAtTrim = total;
      let kept = 0;
      const oldest = pieces.findLastIndex((piece) => (kept += piece.length) >= half);
      pieces.splice(0, oldest);
    },
    isCut: () => total > maxChars,
    text(): string {
      const tail = pieces.join('').slice(-half);
      if (total === head.length + tail.length) return (head + tail).toWellFormed();
      const [start, end] = [head.replace(LAST_WORD, ''), tail.replace(FIRST_WORD, '')];
      return `${start}\n[${countOf(total - start.length - end.length, 'character')} left out]\n${end}`.toWellFormed();
    },
  };
}

export function capped(text: string, maxChars?: number): string {
  const output = createOutput(maxChars);
  output.add(text);
  return output.text();
}

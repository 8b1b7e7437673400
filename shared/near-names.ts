import { formatCount } from './format.ts';

const MAX_LISTED = 5;
/** No name is this long, and a longer one would only make the comparison slow. */
const MAX_LENGTH = 200;

/** Each pair of neighbouring characters. */
function pairsOf(name: string): Set<string> {
  const padded = ` ${name.slice(0, MAX_LENGTH).toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

/** A sentence that lists the names most like `written`, the nearest first. Empty where there are no names. */
export function nearNames(written: string, names: Iterable<string>): string {
  const wanted = pairsOf(written);
  const ranked = [...new Set(names)]
    .map((name) => {
      const pairs = pairsOf(name);
      return { name, shared: pairs.intersection(wanted).size, size: pairs.size };
    })
    .sort((a, b) => b.shared - a.shared || a.size - b.size);
  if (ranked.length === 0) return '';
  const listed = ranked.slice(0, MAX_LISTED).map(({ name }) => name);
  const more = ranked.length > MAX_LISTED ? ` (and ${formatCount(ranked.length - MAX_LISTED)} more)` : '';
  return `Nearest: ${listed.join(', ')}${more}.`;
}

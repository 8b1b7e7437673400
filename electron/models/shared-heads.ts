/** A line longer than this is also cut at spaces. */
const NEAR_LINE_END = 200;
/** A shorter head saves too little to be worth a breakpoint and a hold. */
const SHORTEST_HEAD = 200;
const MAX_KEPT_CHARACTERS = 16_000_000;

/** A stretch of text that `count` prompts have in common, after all that its ancestors hold. */
interface Stretch {
  text: string;
  count: number;
  /** By their first piece. */
  next: Map<string, Stretch>;
}

export interface SharedHeads {
  note: (prompt: string) => void;
  /** How much of a noted prompt to cache for its siblings. */
  headLength: (prompt: string) => number;
}

/** Finds the heads that a run's prompts share, in a radix tree whose branches begin at line ends or spaces. */
export function createSharedHeads(): SharedHeads {
  const roots = new Map<string, Stretch>();
  let keptCharacters = 0;

  function note(prompt: string): void {
    if (prompt.length < SHORTEST_HEAD) return;
    if (keptCharacters > MAX_KEPT_CHARACTERS) {
      roots.clear();
      keptCharacters = 0;
    }
    for (let at = 0, level = roots; at < prompt.length;) {
      const stretch = level.get(pieceAt(prompt, at));
      if (!stretch) {
        // A slice would keep the whole prompt alive.
        const text = structuredClone(prompt.slice(at));
        level.set(pieceAt(text, 0), { text, count: 1, next: new Map() });
        keptCharacters += text.length;
        return;
      }
      if (!follows(prompt, at, stretch)) split(stretch, prompt.slice(at));
      stretch.count++;
      at += stretch.text.length;
      level = stretch.next;
    }
  }

  function headLength(prompt: string): number {
    let best = { length: 0, saving: 0 };
    let at = 0;
    let stretch = roots.get(pieceAt(prompt, 0));
    while (stretch && follows(prompt, at, stretch)) {
      at += stretch.text.length;
      // One prompt of each group writes the head, so a little more text among a few loses to a brief that all share.
      const saving = (at * (stretch.count - 1)) / stretch.count;
      const splitsOffBlank = !prompt.slice(0, at).trim() || (at < prompt.length && !prompt.slice(at).trim());
      if (at >= SHORTEST_HEAD && saving > best.saving && !splitsOffBlank) best = { length: at, saving };
      stretch = stretch.next.get(pieceAt(prompt, at));
    }
    return best.length;
  }

  return { note, headLength };
}

/** Up to and including the next line end, or the first space past where one would be near. */
function pieceAt(text: string, at: number): string {
  const end = /[\n ]/g;
  const lineEnd = text.slice(at, at + NEAR_LINE_END).indexOf('\n');
  end.lastIndex = at + (lineEnd < 0 ? NEAR_LINE_END : lineEnd);
  return text.slice(at, end.test(text) ? end.lastIndex : text.length);
}

function follows(prompt: string, at: number, { text }: Stretch): boolean {
  const end = at + text.length;
  return prompt.slice(at, end) === text && (end === prompt.length || text.endsWith('\n') || text.endsWith(' '));
}

function split(stretch: Stretch, other: string): void {
  const { text, count, next } = stretch;
  let at = 0;
  for (let piece = pieceAt(text, 0); piece && piece === pieceAt(other, at); piece = pieceAt(text, at))
    at += piece.length;
  stretch.text = text.slice(0, at);
  stretch.next = new Map([[pieceAt(text, at), { text: text.slice(at), count, next }]]);
}

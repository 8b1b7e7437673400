interface ExactLine {
  kind: 'plain' | 'file' | 'hunk' | 'added' | 'removed';
  text: string;
}

/** Spells out characters that would hide or reorder part of what the user is approving. */
export function revealHidden(text: string): string {
  return text.replace(/(?![\t\n])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => {
    return `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟩`;
  });
}

/** A hunk's own counts say where it ends, since a removed line may itself look like a file header. */
function diffLines(lines: string[]): ExactLine[] {
  let [removals, additions] = [0, 0];
  return lines.flatMap((text, index): ExactLine[] => {
    if (removals > 0 || additions > 0) {
      if (!/^[+\\]/.test(text)) removals--;
      if (!/^[-\\]/.test(text)) additions--;
      return [{ kind: text.startsWith('+') ? 'added' : text.startsWith('-') ? 'removed' : 'plain', text }];
    }
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(text);
    if (hunk) [removals, additions] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
    if (/^(=+$|Index: |index [\da-f]+\.\.)/.test(text)) return [];
    // The two lines that name one file are shown as its path.
    if (text.startsWith('--- a/') && lines[index + 1] === `+++ b/${text.slice(6)}`) return [];
    return [{ kind: hunk ? 'hunk' : 'file', text: text.replace(/^\+\+\+ b\//, '') }];
  });
}

export function exactLines(text: string, diff: boolean): ExactLine[] {
  const lines = revealHidden(diff ? text.replaceAll('\r\n', '\n') : text)
    .replace(/\n$/, '')
    .split('\n');
  return diff ? diffLines(lines) : lines.map((line) => ({ kind: 'plain', text: line }));
}

import type { LaunchCard } from '../../../../shared/protocol/launch.ts';

const HIDDEN = /(?![\t\r])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const MAX_REPORTED = 100;

/** Invisible and direction-changing characters, which can make a script read differently from how it runs. */
export function hiddenCharacters(source: string): LaunchCard['hiddenCharacters'] {
  const found: LaunchCard['hiddenCharacters'] = [];
  for (const [index, text] of source
    .replace(/^\uFEFF/, '')
    .split('\n')
    .entries()) {
    if (text.search(HIDDEN) < 0) continue;
    for (const character of new Set(withoutEmoji(text).match(HIDDEN))) {
      const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
      found.push({ line: index + 1, codePoint: `U+${hex}` });
    }
    if (found.length >= MAX_REPORTED) break;
  }
  return found.slice(0, MAX_REPORTED);
}

/** A joiner or style selector inside an emoji is part of what the reader sees. */
function withoutEmoji(text: string): string {
  // Not a module constant, because compiling this pattern takes 20 ms and few scripts need it.
  return text.replace(/\p{RGI_Emoji}/gv, '');
}

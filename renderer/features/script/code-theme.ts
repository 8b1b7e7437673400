import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const tint = (token: string, percent: number) => `color-mix(in srgb, var(--${token}) ${percent}%, transparent)`;

export const codeTheme = [
  EditorView.theme({
    '&': { flex: '1 1 auto', minHeight: '0', color: 'var(--text)' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': {
      overflow: 'auto',
      font: 'var(--font-code)',
      fontVariantLigatures: 'none',
      scrollbarWidth: 'thin',
    },
    '.cm-content': { padding: '8px 0', caretColor: 'var(--text)' },
    '.cm-gutters': { border: 'none', background: 'var(--panel)', color: 'var(--muted)' },
    '.cm-lineNumbers .cm-gutterElement': { minWidth: '36px', padding: '0 8px' },
    '.cm-specialChar': { color: 'var(--red)' },
    '.cm-markedLine': { background: tint('red', 12) },
    '.cm-tooltip': { border: '1px solid var(--line)', background: 'var(--panel)', font: 'var(--font-meta)' },
    '&.cm-merge-b .cm-changedLine': { background: tint('green', 9) },
    '&.cm-merge-b .cm-changedText': { background: tint('green', 14) },
    '.cm-deletedChunk': { background: tint('red', 9) },
    '.cm-deletedChunk .cm-deletedText': { background: tint('red', 14) },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.keyword, color: 'var(--accent)' },
      { tag: [tags.string, tags.regexp], color: 'var(--green)' },
      { tag: [tags.number, tags.bool, tags.null], color: 'var(--amber)' },
      { tag: tags.comment, color: 'var(--muted)' },
      { tag: tags.function(tags.variableName), fontWeight: '600' },
    ]),
  ),
];

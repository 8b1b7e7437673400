import { expect, test } from 'vitest';
import { exactLines } from './exact-lines.ts';

test('characters that would disguise a command are spelt out', () => {
  expect(exactLines('echo a\u202Eb\rc\u200B\n\tls', false).map(({ text }) => text)).toEqual([
    'echo a⟨U+202E⟩b⟨U+000D⟩c⟨U+200B⟩',
    '\tls',
  ]);
});

test('a changed line that looks like a file header still shows as a change', () => {
  const diff = ['--- a/x.sql', '+++ b/x.sql', '@@ -1,2 +1,2 @@', '--- old', '+++ new', ' same', '--- a/y.sql', ''].join(
    '\r\n',
  );
  expect(exactLines(diff, true).map(({ kind }) => kind)).toEqual(['file', 'hunk', 'removed', 'added', 'plain', 'file']);
});

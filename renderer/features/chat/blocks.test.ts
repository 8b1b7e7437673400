import { expect, test } from 'vitest';
import { blocksOf } from './blocks.ts';

test('a streaming reply is cut between paragraphs, but never inside code or a list item', () => {
  const blocks = ['One\n\n', '```js\na\n\nb\n```\n\n', '- item\n\n  more\n\n', '```\nstill\n\nopen'];
  expect(blocksOf(blocks.join(''))).toEqual(blocks);
});

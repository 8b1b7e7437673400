import { expect, test } from 'vitest';
import { capped, createOutput } from './output.ts';

const TEXT = Array.from({ length: 300 }, (_, index) => `${index} `).join('');

test('a long text keeps its start and its end, in whole words', () => {
  expect(capped(TEXT, 20)).toBe('0 1 2 3 4 \n[1,071 characters left out]\n 298 299 ');
});

test.each([20, 500, TEXT.length, 5000])('within %i characters, the size of the pieces changes nothing', (maxChars) => {
  for (const size of [1, 3, 7, 64, 400]) {
    const output = createOutput(maxChars);
    for (let at = 0; at < TEXT.length; at += size) output.add(TEXT.slice(at, at + size));
    expect(output.text()).toBe(maxChars < TEXT.length ? capped(TEXT, maxChars) : TEXT);
  }
});

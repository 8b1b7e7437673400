import { expect, test } from 'vitest';
import { plainJson } from './json-text.ts';

test.each([
  ['{"findings":[]}', 'findings: none'],
  ['{"safe":false,"why":"No \\"auth\\",\\nat [1]"}', 'safe: false, why: No "auth", at [1]'],
  ['["a.ts","src/rou…', 'a.ts, src/rou…'],
  ['[High] "id": unchecked', '[High] "id": unchecked'],
])('a row shows %s as words', (summary, shown) => {
  expect(plainJson(summary)).toBe(shown);
});

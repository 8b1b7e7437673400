import { expect, test } from 'vitest';
import { textOf, valueOf } from './setting-text.ts';

test('a list reads the same with blank lines, stray spaces and CRLF', () => {
  const rules = ['Bash(npm test)', 'Read(a, b)'];
  expect(valueOf('list', '\r\n Bash(npm test) \r\n\r\nRead(a, b)\n')).toEqual(rules);
  expect(valueOf('list', textOf(rules))).toEqual(rules);
});

test('an emptied field goes back to the inherited value, never to zero', () => {
  expect(valueOf('number', '  ')).toBeNull();
});

test('text that is not a number is refused', () => {
  expect(() => valueOf('number', '1,5')).toThrow('“1,5” is not a number.');
});

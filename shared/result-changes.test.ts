import { expect, test } from 'vitest';
import { resultChanges } from './result-changes.ts';

test('findings are matched whatever their order, their fields’ order or their line', () => {
  const before = { findings: [{ file: 'a', line: 1 }, { file: 'b', message: 'x' }, 'twice', 'twice'] };
  const after = { findings: ['twice', { file: 'c' }, { message: 'x', file: 'b' }, { file: 'a', line: 9 }] };
  expect(resultChanges(before, after)).toEqual({
    added: [{ list: 'findings', value: { file: 'c' } }],
    gone: [{ list: 'findings', value: 'twice' }],
    unchanged: 3,
  });
});

test('text is compared by line', () => {
  const { added, gone, unchanged } = resultChanges('one\r\n\r\ntwo', 'two\nthree');
  expect([added[0]?.value, gone[0]?.value, unchanged]).toEqual(['three', 'one', 1]);
});

test('one more finding is one change, though the report’s total changes with it', () => {
  const changes = resultChanges({ report: '1 found', findings: ['a'] }, { report: '2 found', findings: ['a', 'b'] });
  expect(changes).toEqual({ added: [{ list: 'findings', value: 'b' }], gone: [], unchanged: 1 });
});

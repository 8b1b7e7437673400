import { expect, test } from 'vitest';
import { groupFailures, runStatusText } from './run-text.ts';
import { sampleCounts, sampleRun } from '../test/support/sample-rows.ts';

test.each([
  [{}, 'Done'],
  [{ failureCount: 3 }, 'Done, 3 failed'],
  [{ failureCount: 1200, denialCount: 2 }, 'Done, 1,200 failed, 2 denied'],
  [{ partial: true, counts: sampleCounts({ stopped: 9 }) }, 'Done, partial'],
  [{ counts: sampleCounts({ stopped: 1 }) }, 'Done, 1 stopped'],
  [{ rehearsal: true }, 'Rehearsed'],
  [{ status: 'running', counts: sampleCounts({ needApproval: 1 }) }, 'Needs you'],
  [{ status: 'running', pending: 'stopping' }, 'Stopping…'],
] as const)('a run never looks better than it went: %j reads "%s"', (changes, text) => {
  expect(runStatusText(sampleRun(changes))).toBe(text);
});

test('errors that differ only in the agent or the request are one group', () => {
  const groups = groupFailures([
    { label: 'a.ts', message: '400 a.ts is too long (req_01A)' },
    { label: 'b.ts', message: '404 no such model' },
    { label: 'c.ts', message: '400 c.ts is too long (req_02B)' },
    { label: 'd.ts', message: '403 no such model' },
  ]);
  expect(groups.map(({ failures }) => failures.map(({ label }) => label))).toEqual([
    ['a.ts', 'c.ts'],
    ['b.ts'],
    ['d.ts'],
  ]);
});

import { expect, test } from 'vitest';
import { sampleCounts, samplePhase, sampleRun } from '../../../test/support/sample-rows.ts';
import { announcement } from './announcements.ts';

const running = sampleRun({ status: 'running', phases: [samplePhase('Find', { total: 1 }), samplePhase('Audit')] });

test('phases and endings are announced', () => {
  expect(announcement(running, { ...running, phases: [samplePhase('Audit', { total: 9 })] })).toBe(
    'audit: Audit started.',
  );

  expect(announcement(running, sampleRun({ failureCount: 3 }))).toBe('audit: Done, 3 failed.');
});

test('single agents and past runs are not', () => {
  expect(announcement(running, { ...running, counts: sampleCounts({ done: 1 }) })).toBeNull();
  expect(announcement(undefined, sampleRun())).toBeNull();
});

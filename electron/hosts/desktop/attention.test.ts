import { expect, test } from 'vitest';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { sampleCounts, sampleRun } from '../../../test/support/sample-rows.ts';
import { trackAttention } from './attention.ts';

function watching(changes: Partial<RunRow> = {}) {
  const run = sampleRun({ status: 'running', ...changes });
  const attention = trackAttention({ runs: [run], launches: [], approvals: [] });
  const update = (next: Partial<RunRow>) => attention.apply({ type: 'run.updated', run: { ...run, ...next } });
  return { attention, update };
}

test('the end of a run is told once, with its failures, and the script’s words stay out of the body', () => {
  const { update } = watching({ name: '<b>audit</b>' });
  const ended = {
    status: 'completed',
    failureCount: 3,
    counts: sampleCounts({ total: 10, done: 7, failed: 3 }),
  } as const;
  expect(update(ended)).toMatchObject([{ title: '<b>audit</b>', body: 'Done. 3 of 10 agents failed.' }]);
  expect(update(ended)).toEqual([]);
});

test('a cap needs the user; their own pause, their own stop and a rehearsal do not', () => {
  const pause = { message: '', at: 0 };
  const capped = watching();
  expect(capped.update({ status: 'paused', pause: { ...pause, kind: 'runCap' } })).toHaveLength(1);
  expect(capped.attention.standing()).toEqual({ running: 0, needsYou: 1, progress: null });
  expect(watching().update({ status: 'paused', pause: { ...pause, kind: 'user' } })).toEqual([]);
  expect(watching().update({ status: 'stopped' })).toEqual([]);
  expect(watching({ rehearsal: true }).update({ status: 'completed' })).toEqual([]);
});

test('progress counts every agent that has ended', () => {
  const { attention } = watching({ counts: sampleCounts({ total: 8, done: 2, failed: 1, stopped: 1 }) });
  expect(attention.standing().progress).toBe(0.5);
});

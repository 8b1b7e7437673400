import { expect, test } from 'vitest';
import { sampleAgent, samplePhase } from '../../../../test/support/sample-rows.ts';
import { type AgentList, mergeAgents, nextFailure } from './agent-list.ts';
import { type Filter, phasesToFold, NO_FILTER, treeRows } from './tree-rows.ts';

import * as fc from 'fast-check';

const phases = [samplePhase('Find', { total: 1, done: 1 }), samplePhase('Audit', { total: 4 }), samplePhase('Report')];
const failed = (message: string) => ({ state: { status: 'failed', message } }) as const;
const agents = [
  sampleAgent(1, { phase: 'Find' }),
  sampleAgent(2, failed('Overloaded')),
  sampleAgent(3, { state: { status: 'running', activity: 'Read users.ts' } }),
  sampleAgent(4, failed('Too long')),
  sampleAgent(5, failed('Overloaded')),
];
const keys = (filter: Partial<Filter>, folded = new Set<string>()) =>
  treeRows(phases, agents, { ...NO_FILTER, ...filter }, folded)
    .map((row) => row.key)
    .join(' ');

test('successful phases start folded, and declared ones show before they have agents', () => {
  expect(keys({}, phasesToFold(phases))).toBe('phase:Find phase:Audit agent:2 agent:3 agent:4 agent:5 phase:Report');
});

test('a phase of steps alone is folded once agents follow it, unless it waits for the user', () => {
  const list = (needApproval: number) => ({ ...samplePhase('List', { needApproval }), steps: 12 });
  const audit = samplePhase('Audit', { total: 1 });
  expect([[list(0)], [list(0), audit], [list(1), audit]].map((each) => phasesToFold(each).size)).toEqual([0, 1, 0]);
});

test('failed agents are grouped by their error', () => {
  expect(keys({ show: 'failed' })).toBe('error:Overloaded agent:2 agent:5 error:Too long agent:4');
});

test('a search matches every word, in any case, in the label or the activity', () => {
  expect(keys({ text: ' USERS file-3 ' })).toBe('phase:Audit agent:3');
  expect(keys({ text: 'users', show: 'failed' })).toBe('');
});

test('the next failure goes round at the end', () => {
  expect([null, 2, 3, 5].map((id) => nextFailure(agents, id)?.id)).toEqual([2, 4, 4, 2]);
});

test('however updates arrive, each agent shows once, in call order, in its newest state', async () => {
  await fc.assert(
    fc.property(fc.array(fc.uniqueArray(fc.nat(30))), (batches) => {
      const rows = batches.map((ids, attempt) => ids.map((id) => sampleAgent(id, { order: 30 - id, attempt })));
      const newest = [...new Map(rows.flat().map((row) => [row.id, row])).values()];
      expect(rows.reduce<AgentList>(mergeAgents, [])).toEqual(newest.toSorted((a, b) => a.order - b.order));
    }),
    { seed: 8 },
  );
});

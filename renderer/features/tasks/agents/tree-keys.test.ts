import { expect, test } from 'vitest';
import { sampleAgent, samplePhase } from '../../../../test/support/sample-rows.ts';
import { NO_FILTER, treeRows } from '../store/tree-rows.ts';
import { treeMove } from './tree-keys.ts';

const rows = treeRows(
  [samplePhase('Find'), samplePhase('Audit')],
  [sampleAgent(1), sampleAgent(2)],
  NO_FILTER,
  new Set(['phase:Find']),
);

test.each([
  [-1, 'ArrowDown', 'activate phase:Find'],
  [-1, 'End', 'activate agent:2'],
  [3, 'PageDown', 'activate agent:2'],
  [3, 'ArrowLeft', 'activate phase:Audit'],
  [1, 'ArrowLeft', 'fold phase:Audit'],
  [1, 'ArrowRight', 'activate agent:1'],
  [0, 'ArrowRight', 'unfold phase:Find'],
  [2, 'Enter', 'open agent:1'],
])('from row %i, %s does: %s', (index, key, expected) => {
  const move = treeMove(rows, index, key);
  expect(`${move?.do} ${move?.row.key}`).toBe(expected);
});

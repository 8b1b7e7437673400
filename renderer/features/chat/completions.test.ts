import { expect, test } from 'vitest';
import type { WorkflowRow } from '../../../shared/protocol/workflow.ts';
import { completionsFor } from './completions.ts';

function saved(name: string, fields: Partial<WorkflowRow> = {}): WorkflowRow {
  const meta = { name, description: '', phases: [] };
  return { name, source: 'project', path: `${name}.js`, meta, error: null, shadowed: false, ...fields };
}

const labels = (text: string, workflows: WorkflowRow[] = []) =>
  completionsFor(text, workflows).map(({ label }) => label);

test('a name typed in full comes first, so that Enter sends it and not a longer one', () => {
  const workflows = [saved('tools:audit'), saved('audit-all'), saved('audit')];
  expect(labels('/AUDIT', workflows)).toEqual(['/audit', '/audit-all', '/tools:audit']);
});

test('workflows that could not run are not offered', () => {
  expect(labels('/zed', [saved('zed-a', { shadowed: true }), saved('zed-b', { meta: null })])).toEqual([]);
});

test('nothing is offered for plain text, or once arguments begin', () => {
  for (const text of ['', 'audit', 'see /audit', '/audit ', '/audit\n'])
    expect(labels(text, [saved('audit')])).toEqual([]);
});

test('/effort completes its level', () => {
  expect(labels('/effort u')).toEqual(['/effort ultracode', '/effort ultracode off']);
});

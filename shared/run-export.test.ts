import * as fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import ReactMarkdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import remarkParse from 'remark-parse';
import { unified } from 'unified';
import { expect, test } from 'vitest';
import type { RunReport } from './protocol/run.ts';
import { exportRun } from './run-export.ts';
import { sampleRun } from '../test/support/sample-rows.ts';
import { NO_USAGE } from './usage.ts';

function report(changes: Partial<RunReport>): RunReport {
  const agents = { total: 0, done: 0, reused: 0, failed: 0 };
  return {
    runId: 'run-1',
    name: 'audit',
    status: 'completed',
    result: null,
    error: null,
    agents,
    failures: [],
    denials: [],
    changes: { pending: 0, applied: 0, files: [] },
    usage: NO_USAGE,
    ...changes,
  };
}
const markdown = (changes: Partial<RunReport>) => exportRun(sampleRun(), report(changes), 'md').text;
const html = (text: string) => renderToStaticMarkup(createElement(ReactMarkdown, { remarkPlugins: [remarkGfm] }, text));

test('data reads as a report, with tables for short records and sections for long ones', () => {
  const result = {
    filesChecked: 12,
    findings: [
      { file: 'a|b.ts', line: 3 },
      { file: '__init__.py', line: 9 },
    ],
    notes: [{ title: 'Sessions', detail: 'First line\n\nSecond line' }],
  };
  const page = html(markdown({ result }));
  expect(page).toContain('<strong>Files checked:</strong> 12');
  expect(page).toContain('<td>a|b.ts</td><td>3</td>');
  expect(page).toContain('<td>__init__.py</td>');
  expect(page).toContain('<h4>1. Sessions</h4>');
});

test('an export says what failed, and that a rehearsal is not real', () => {
  const failures = ['a.ts', 'b.ts'].map((label) => ({ label, message: 'Overloaded' }));
  const { text } = exportRun(sampleRun({ rehearsal: true, failureCount: 2 }), report({ failures }), 'md');
  expect(text).toContain('Overloaded (2 failures: a.ts, b.ts)');
  expect(text).toContain('not a real result');
});

test('code and web links in a result are kept as they are', () => {
  const result = 'See `Map<K, V>` at [the docs](https://example.com).\n\n```html\n<b>x</b>\n```';
  expect(markdown({ result })).toContain(result);
});

test('no text becomes HTML, an image or a script link in an export', async () => {
  const piece = fc.constantFrom(
    '<img src=x>',
    '<div>',
    '![a](http://x/y)',
    '[a](javascript:b)',
    '<javascript:b>',
    '`',
    '```',
    '\n',
    '\n\n',
    '|',
    '|-|-|',
    '\\',
    '> ',
    '    ',
    '<!--',
    '!',
    'a',
  );
  const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
  const parser = unified().use(remarkParse).use(remarkGfm);
  await fc.assert(
    fc.property(text, text, (a, b) => {
      const tree = JSON.stringify(parser.parse(markdown({ result: { [a]: b, list: [a, b] }, error: a })));
      expect(tree).not.toMatch(/"type":"(html|image)"|"url":"javascript/);
    }),
    { seed: 8, numRuns: 200 },
  );
});

test('the JSON export is the whole report, under a name that is safe for a file', () => {
  const whole = report({ result: { text: 'x'.repeat(100_000) } });
  const { name, text } = exportRun(sampleRun({ name: '../a:b' }), whole, 'json');
  expect(name).toBe('a-b-run-1.json');
  expect(JSON.parse(text)).toEqual(whole);
});

// The pane in Chromium, with 10,000 agents of which 256 stream at a time.
import { chromium, expect, type Page } from '@playwright/test';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findBrowser } from '../scripts/browser.ts';
import { createWorkspace } from '../test/support/workspace.ts';
import { printLongestTask } from '../e2e/pages/longest-task.ts';
import { itemOf, launchSaved, paneOf, scriptAgents, workflowText } from '../e2e/pages/pane-driver.ts';

const [AGENTS, AT_ONCE, KEYS] = [10_000, 256, 80];
const STREAM = { text: 'word '.repeat(200), pieces: 12, pieceDelayMs: 250 };
const SCRIPT = `await parallel([0, 1, 2, 3].map((part) => () => pipeline(
  Array.from({ length: ${AGENTS / 4} }, (_, i) => 'item-' + (part * ${AGENTS / 4} + i + 1)),
  (item) => agent(item, { label: item, phase: 'Part ' + (part + 1) }))))`;

interface Samples {
  tasksMs: number[];
  keysMs: number[];
  /** When the header first showed each count of finished agents. */
  shown: { finished: number; at: number }[];
  mostRows: number;
}

/** Runs in the page. */
function record(): Samples {
  const samples: Samples = { tasksMs: [], keysMs: [], shown: [], mostRows: 0 };
  const afterPaint = (note: () => void) =>
    requestAnimationFrame(() => void scheduler.postTask(note, { priority: 'user-blocking' }));
  new PerformanceObserver((list) => samples.tasksMs.push(...list.getEntries().map(({ duration }) => duration))).observe(
    { type: 'longtask' },
  );
  addEventListener(
    'keydown',
    ({ timeStamp }) => afterPaint(() => samples.keysMs.push(performance.now() - timeStamp)),
    true,
  );
  const summary = document.querySelector('#background-tasks h3')?.parentElement?.nextElementSibling;
  if (!summary) throw new Error('No run is open.');
  new MutationObserver(() => {
    const finished = Number(/([\d,]+) of/.exec(summary.textContent)?.[1]?.replaceAll(',', ''));
    afterPaint(() => samples.shown.push({ finished, at: Date.now() }));
    samples.mostRows = Math.max(samples.mostRows, document.querySelectorAll('[role=treeitem]').length);
  }).observe(summary, { subtree: true, characterData: true, childList: true });
  return samples;
}

const p95 = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.95)] ?? NaN;

function print(what: string, figure: number, target: number, unit = ' ms'): void {
  console.log(
    `${what}: ${Math.round(figure)}${unit} (target: under ${target}${unit})${figure < target ? '' : '  MISSED'}`,
  );
}

async function measureBusy(page: Page, repliedAt: number[]): Promise<void> {
  const { pane, tree } = paneOf(page);
  await expect(pane).toContainText('of 10,000 finished', { timeout: 60_000 });
  await expect.poll(() => repliedAt.length, { timeout: 60_000 }).toBeGreaterThan(AT_ONCE);
  const message = page.getByRole('textbox', { name: 'Message' });
  await message.focus();
  const handle = await page.evaluateHandle(record);
  const from = Date.now();
  await page.keyboard.type('a'.repeat(KEYS), { delay: 90 });
  await tree.focus();
  for (let key = 0; key < KEYS; key++) await page.keyboard.press('PageDown', { delay: 90 });
  const { tasksMs, keysMs, shown, mostRows } = await handle.jsonValue();
  const delaysMs = repliedAt.flatMap((at, index) => {
    const seen = at > from ? shown.find(({ finished }) => finished > index) : undefined;
    return seen ? [seen.at - at] : [];
  });
  console.log(
    `Tasks over 50 ms: ${tasksMs.length} (target: none)${tasksMs.length > 0 ? `  MISSED, longest ${Math.max(...tasksMs)} ms` : ''}`,
  );
  print('Key press to paint, 95th percentile', p95(keysMs), 50);
  print('End of a reply to screen, 95th percentile', p95(delaysMs), 250);
  print('Rows mounted', mostRows, 100, '');
}

async function measureOpening(page: Page, url: string): Promise<void> {
  await page.goto(url, { waitUntil: 'commit' });
  const usable = await page.waitForFunction(
    () => document.querySelector('textarea') && document.querySelector('[data-run-id]') && performance.now(),
  );
  print('First screen usable', Number(await usable.jsonValue()), 1000);
  const openMs = await page.evaluate(async () => {
    const start = performance.now();
    document.querySelector<HTMLElement>('[data-run-id]')?.click();
    while (!document.querySelector('[role=treeitem][aria-level="2"]')) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
  });
  print('Opening a finished run of 10,000 agents', openMs, 500);
}

const workspace = await createWorkspace();
const browser = await chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu'] });
try {
  const repliedAt: number[] = [];
  scriptAgents(workspace.model, async (request) => {
    request.signal.addEventListener('abort', () => repliedAt.push(Date.now()));
    // The first wave is spread out, as real replies are; each later agent then starts when one ends.
    if (workspace.model.requests.length <= AT_ONCE) await sleep((itemOf(request) % AT_ONCE) * 16);
    return STREAM;
  });
  workspace.write('.claude/workflows/job.js', workflowText(SCRIPT));
  workspace.write(
    path.join(workspace.home, 'settings.json'),
    JSON.stringify({ maxAgents: AGENTS, concurrency: AT_ONCE, runCapUsd: 5000, dailyCapUsd: 5000 }),
  );
  const url = await workspace.launch(['serve']).printed(/http:\S+(?=\n)/);
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  await page.goto(url);
  const { pane } = await launchSaved(page);
  await measureBusy(page, repliedAt);
  // Tracing slows the page, so it has a turn of its own.
  await printLongestTask(browser, page, 'Paging while they stream', async () => {
    for (let key = 0; key < KEYS; key++) await page.keyboard.press('PageUp', { delay: 90 });
  });

  scriptAgents(workspace.model, () => ({ text: 'ok' }));
  await expect(pane).toContainText('10,000 of 10,000 finished', { timeout: 300_000 });
  await page.close();
  await measureOpening(await browser.newPage({ viewport: { width: 1360, height: 860 } }), url);
} finally {
  await browser.close();
  await workspace.close();
}

// The Result tab in Chromium, with 5,000 findings.
import { chromium, expect } from '@playwright/test';
import { printLongestTask } from '../e2e/pages/longest-task.ts';
import { launchSaved, workflowText } from '../e2e/pages/pane-driver.ts';
import { findBrowser } from '../scripts/browser.ts';
import { createWorkspace } from '../test/support/workspace.ts';

const SCRIPT = `return { report: 'Audited.', findings: Array.from({ length: 5000 }, (_, i) => ({
  file: 'src/routes/' + ((i * 7919) % 1000) + '.ts', line: 1 + (i % 300), severity: ['high', 'medium', 'low'][i % 3],
  message: 'Input ' + ((i * 104729) % 5000) + ' reaches a query unchecked. '.repeat(6) })) }`;

const workspace = await createWorkspace();
const browser = await chromium.launch({ executablePath: findBrowser(), args: ['--disable-gpu'] });
try {
  workspace.write('.claude/workflows/job.js', workflowText(SCRIPT));
  workspace.write('src/routes/0.ts', 'query(input);\n'.repeat(300));
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  await page.goto(await workspace.launch(['serve']).printed(/http:\S+(?=\n)/));
  const { pane, tab } = await launchSaved(page);
  await expect(pane).toContainText('Done', { timeout: 60_000 });
  // Selectors by role would themselves keep the page busy.
  const table = page.locator('[role=table]');

  const measure = (what: string, work: () => Promise<unknown>) => printLongestTask(browser, page, what, work);

  await measure('Open', () => tab('Result').then(() => table.waitFor()));
  await measure('Sort', async () => {
    for (const heading of await table.locator('[role=columnheader] button').all()) await heading.click();
  });
  await measure('Select all', () => table.locator('[role=columnheader] input').check());
  await measure('Scroll', async () => {
    await table.hover();
    for (let turn = 0; turn < 20; turn++) await page.mouse.wheel(0, 9000);
  });
  await measure('Filter', () => page.locator('[aria-label="Filter findings"]').pressSequentially('input 12'));
} finally {
  await browser.close();
  await workspace.close();
}

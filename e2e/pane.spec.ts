import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect, test } from './pages/fixture.ts';
import { fanOut, itemOf, NEVER, paneOf, scriptAgents, startRun, workflowText } from './pages/pane-driver.ts';

async function expectAccessible(page: Page): Promise<void> {
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme);
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().include('#background-tasks').analyze();
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
  }
}

test('a busy run shows what moves, what failed and why, and all of it works by keyboard', async ({ fanout }) => {
  fanout.write('routes.ts', 'export const open = true;\n');
  scriptAgents(fanout.model, (request) => {
    const item = itemOf(request);
    if (item % 50 === 0) return { status: 400, message: item === 100 ? 'odd one out' : 'bad input' };
    if (item !== 1) return { text: `Checked ${item}` };
    if (request.turn === 0) return { tools: [{ name: 'Read', input: { file_path: 'routes.ts' } }] };
    return { text: 'Still thinking about it. '.repeat(2000), pieces: 2000, pieceDelayMs: 50 };
  });
  const { page, pane, tree, row, detail, button } = await startRun(fanout, `phase('Audit'); ${fanOut(150)}`, {
    phases: ['Audit', 'Report'],
  });
  await expect(row('Audit')).toHaveAccessibleName(/^Audit 149\/150 3 failed/);
  expect(await pane.getByRole('treeitem').count()).toBeLessThan(50);

  await expect(tree).toBeFocused();
  for (const key of ['Home', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await expect(detail).toContainText('Still thinking about it.');
  await detail.getByRole('button', { name: /^Read routes.ts/ }).click();
  await expect(detail).toContainText('export const open = true;');
  await page.keyboard.press('Escape');

  for (const key of ['f', 'f']) await page.keyboard.press(key);
  await expect(row('item-100')).toHaveAttribute('aria-selected', 'true');
  await page.keyboard.press('Enter');
  await expect(detail).toContainText('odd one out');
  await page.keyboard.press('Escape');
  await expect(row('item-100')).toBeInViewport();

  await page.keyboard.press('/');
  await page.keyboard.type('xps');
  await expect(pane).toContainText('No agent matches “xps”');
  await button('Clear').click();
  await button('Failed 3').click();
  await expect(pane.getByRole('treeitem', { level: 1 })).toHaveText([/bad input.*2 agents/, /odd one out.*1 agent/]);
  await expect(button('Pause')).toBeVisible();

  await button('Maximise').click();
  await row('item-50').click();
  await expect(tree).toBeVisible();
  await expectAccessible(page);
});

test('a row stays under the pointer while the run moves on, and a silent agent says so', async ({ fanout }) => {
  const first = Promise.withResolvers<{ text: string }>();
  scriptAgents(fanout.model, (request) => (itemOf(request) === 1 ? first.promise : NEVER));
  const { page, row, button } = await startRun(fanout, fanOut(3));
  await button('Running 3').click();
  await row('item-2').hover();
  const place = await row('item-2').boundingBox();
  first.resolve({ text: 'Finished' });
  await expect(button('Running 2')).toBeVisible();
  expect(await row('item-2').boundingBox()).toEqual(place);

  await page.mouse.move(0, 0);
  await expect(row('item-1')).toBeHidden();
  await page.clock.setFixedTime(Date.now() + 90_000);
  await expect(row('item-2')).toContainText(/Quiet 1:3\d/);
});

test('runs from the command line appear, and can be searched, read, exported and deleted', async ({ fanout }) => {
  const findings = `{ findings: [{ file: 'users.ts', issue: '<img src=x> has no auth' }] }`;
  fanout.write('audit.js', workflowText(`log('Looked at one file'); return ${findings}`, [], 'audit'));
  fanout.write('other.js', workflowText(`return 'nothing'`, [], 'other'));
  const { page, pane, button, menu, tab, dialog } = paneOf(await fanout.start());
  await expect(pane).toContainText('No runs yet');
  await fanout.cli(['run', 'audit.js']);
  const runs = pane.getByRole('list', { name: 'Runs' }).getByRole('button');

  // A run that appears between pointer down and up does not get the click.
  await runs.hover();
  await page.mouse.down();
  await fanout.cli(['run', 'other.js']);
  await expect(button('1 new')).toBeVisible();
  await page.mouse.up();
  await expect(pane.getByRole('heading', { name: 'audit' })).toBeVisible();
  await button('All runs').click();
  await expect(runs).toHaveText([/^other/, /^audit/]);

  await pane.getByLabel('Search runs').fill('users.ts');
  await expect(runs).toHaveText([/^audit/]);
  await runs.click();
  await tab('Log');
  await expect(pane).toContainText('Looked at one file');
  await tab('Result');
  await expect(pane.getByRole('cell', { name: '<img src=x> has no auth' })).toBeVisible();
  await expectAccessible(page);

  // The desktop asks where to save in a native dialog, which a test can't answer.
  if (fanout.host === 'browser') {
    const [download] = await Promise.all([page.waitForEvent('download'), menu('Export as Markdown')]);
    const [content] = await (await download.createReadStream()).toArray();
    expect(String(content)).toContain('| users.ts | \\<img src=x\\> has no auth |');
  }

  await button('More actions').click();
  await expect(page.getByRole('menu')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole('menuitem', { name: 'Delete…' }).click();
  await dialog.getByRole('button', { name: 'Delete' }).click();
  await expect(pane).toContainText('No run matches');
  expect(JSON.parse((await fanout.cli(['runs', '--json'])).stdout)).toMatchObject([{ name: 'other' }]);
});

test('a rehearsal is marked as not real, offers no relaunch, and a long result opens in full', async ({ fanout }) => {
  fanout.write(
    'long.js',
    workflowText(`await agent('Look'); return 'a line of text\\n'.repeat(20000) + 'the end'`, [], 'long'),
  );
  await fanout.cli(['run', 'long.js', '--dry-run']);
  const { pane, button, tab, dialog, status } = paneOf(await fanout.start());
  await button(/^long/).click();
  await status('Rehearsed');
  await expect(pane).toContainText('This is not a real result');
  await expect(button(/^(Relaunch|Update)$/)).toHaveCount(0);
  await tab('Result');
  await expect(pane).toContainText(/[\d,]+ more characters/);
  await button('Open full output').click();
  await expect(dialog.locator('pre').last()).toContainText('the end');
});

test('Show older runs lists more, and the keyboard goes on from where it was', async ({ fanout }) => {
  test.slow();
  fanout.write('audit.js', workflowText(`return 'nothing'`, [], 'audit'));
  for (let count = 0; count < 21; count++) await fanout.cli(['run', 'audit.js']);
  const { page, pane, button } = paneOf(await fanout.start());
  const runs = pane.getByRole('list', { name: 'Runs' }).getByRole('button');
  await expect(runs).toHaveCount(20);
  await button('Show older runs').press('Enter');
  await expect(runs).toHaveCount(21);
  await page.keyboard.press('ArrowDown');
  await expect(runs.last()).toBeFocused();
});

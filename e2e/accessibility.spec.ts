import { AxeBuilder } from '@axe-core/playwright';
import type { Locator, Page } from '@playwright/test';
import { expect, test } from './pages/fixture.ts';
import { AUDIT_REQUEST, button, chat, composer, openOptions, pane, playAudit, say } from './pages/screen-steps.ts';

async function expectAccessible(page: Page, ready: Locator): Promise<void> {
  await expect(ready).toBeVisible();
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme);
    // Legacy mode stays in one page, which is all that Electron offers.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    const { violations } = await (colorScheme === 'light' ? axe : axe.withRules('color-contrast')).analyze();
    expect
      .soft(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)))
      .toEqual([]);
  }
}

async function tabTo(page: Page, target: Locator, key = 'Tab'): Promise<void> {
  await expect(target).toBeVisible();
  for (let presses = 0; presses < 30 && !(await target.evaluate((node) => node.matches(':focus'))); presses++) {
    await page.keyboard.press(key);
  }
  await expect(target).toBeFocused();
}

test('axe finds nothing on the way from an empty conversation to a result, in either theme', async ({ fanout }) => {
  test.slow();
  playAudit(fanout);
  const page = await fanout.start();
  await composer(page).fill('/');
  await expectAccessible(page, page.getByRole('listbox'));
  await say(page, AUDIT_REQUEST);
  await openOptions(page);
  await expectAccessible(page, button(page, 'Once'));
  await button(page, 'View script').click();
  await expectAccessible(page, page.getByRole('textbox', { name: 'Script' }));
  await button(page, 'Done').click();
  await button(page, 'Once').click();
  await expectAccessible(page, chat(page).getByText('The audit found'));
});

test('axe finds nothing in the library, the settings, the account form or the palette, in either theme', async ({
  fanout,
}) => {
  test.slow();
  const page = await fanout.start({ key: false });
  await page.getByRole('button', { name: 'Connect a model' }).click();
  await expectAccessible(page, page.getByLabel('API key'));
  await button(page, 'Close').click();
  await button(page, 'Library').click();
  await expectAccessible(page, page.getByRole('button', { name: '/review-diff' }));
  await button(page, 'Settings').click();
  await expectAccessible(page, page.getByLabel('Conversation model'));
  await page.keyboard.press('ControlOrMeta+k');
  await expectAccessible(page, page.getByRole('listbox'));
});

test('the whole path works by keyboard, and Enter in the composer never approves', async ({ fanout }) => {
  playAudit(fanout);
  const page = await fanout.start();
  const { keyboard } = page;
  await expect(composer(page)).toBeFocused();
  await keyboard.insertText(AUDIT_REQUEST);
  await keyboard.press('Enter');
  await expect(button(page, 'Once')).toBeVisible();
  await keyboard.press('Enter');

  await tabTo(page, button(page, 'View script'), 'Shift+Tab');
  await keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toBeFocused();
  await keyboard.press('Escape');
  await expect(button(page, 'View script')).toBeFocused();
  await tabTo(page, button(page, 'Once'), 'Shift+Tab');
  await keyboard.press('Enter');
  await expect(chat(page)).toContainText('The audit found one gap.');
  await expect(composer(page)).toBeFocused();

  await keyboard.press('F6');
  await expect(pane(page).locator(':focus')).toHaveCount(1);
  await keyboard.press('ControlOrMeta+j');
  await expect(pane(page)).toBeHidden();
  await expect(composer(page)).toBeFocused();
  await keyboard.press('ControlOrMeta+k');
  await expect(page.getByRole('combobox', { name: 'Command' })).toBeFocused();
  await keyboard.type('shortcuts');
  await keyboard.press('Enter');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText('Go to the next failure');
});

test('a narrow window hides the conversations until asked, and nothing spills out of it', async ({ fanout }) => {
  playAudit(fanout);
  const page = await fanout.start();
  await page.setViewportSize({ width: 480, height: 700 });
  await say(page, AUDIT_REQUEST);
  await expect(button(page, 'Once')).toBeInViewport();
  await expect(page.getByRole('navigation')).toBeHidden();
  expect(await chat(page).evaluate((node) => node.scrollWidth - node.clientWidth)).toBe(0);
  await button(page, 'Toggle the sidebar').click();
  await button(page, 'Library').click();
  await expect(page.getByRole('navigation')).toBeHidden();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Library');
  await page.setViewportSize({ width: 1360, height: 860 });
  await expect(pane(page)).toBeVisible();
});

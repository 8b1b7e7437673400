import fs from 'node:fs';
import { expect, test } from './pages/fixture.ts';
import {
  agentRequests,
  AUDIT_REQUEST,
  button,
  chat,
  composer,
  GREET,
  pane,
  openOptions,
  playAudit,
  say,
} from './pages/screen-steps.ts';

test('the keyword asks for a workflow unless it is dismissed, and /effort ultracode turns the toggle on', async ({
  fanout,
}) => {
  const page = await fanout.start();
  const mentions = () => fanout.model.requests.map(({ latest }) => (latest.match(/ultracode/gi)?.length ?? 0) > 1);
  await composer(page).fill('ultracode is just a word here');
  await button(page, 'Dismiss the keyword').click();
  await expect(page.locator('[data-keyword=true]')).toHaveCount(0);
  await button(page, 'Send').click();
  await expect.poll(mentions).toEqual([false]);

  await composer(page).fill('Find dead code, ULTRACODE');
  await expect(page.locator('[data-keyword=true]')).toHaveAttribute('data-text', 'ULTRACODE');
  await button(page, 'Send').click();
  await expect.poll(mentions).toEqual([false, true]);

  await say(page, '/effort ultracode');
  await expect(button(page, 'Ultracode')).toHaveAttribute('aria-pressed', 'true');
  await button(page, 'Ultracode').click();
  await expect(button(page, 'Ultracode')).toHaveAttribute('aria-pressed', 'false');
});

test('a script saved from its card is completed after a slash, and runs with arguments', async ({ fanout }) => {
  playAudit(fanout, GREET);
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  await button(page, 'View script').click();
  await button(page, 'Save as a workflow').click();
  await button(page, 'Save').click();
  await expect(page.getByText('Run it with /greet')).toBeVisible();
  await button(page, 'Save as a workflow').click();
  await button(page, 'Save').click();
  await button(page, 'Replace').click();
  await button(page, 'Done').click();
  await button(page, 'Deny').click();
  await expect(chat(page)).toContainText('Noted.');

  await composer(page).fill('/gre');
  await expect(page.getByRole('option', { name: /\/greet\s*Greet some people/ })).toBeVisible();
  await page.keyboard.press('Tab');
  await page.keyboard.insertText('{"names":["Ada","Lin"]}');
  await page.keyboard.press('Enter');
  await openOptions(page);
  await expect(page.getByRole('group', { name: 'Approve greet' })).toContainText(/Ada.*greet\.js/s);
  await button(page, 'Once').click();
  await expect(page.getByRole('article', { name: 'Run greet' })).toContainText('Done');
  expect(
    agentRequests(fanout)
      .map(({ prompt }) => String(/Greet \w+/.exec(prompt)))
      .sort(),
  ).toEqual(['Greet Ada', 'Greet Lin']);

  await button(page, 'Toggle the tasks pane').click();
  await expect(pane(page)).toBeHidden();
  await say(page, '/workflows');
  await expect(pane(page).getByRole('list', { name: 'Runs' })).toContainText('greet');
});

test('the library follows the files, shows a broken one, and starts a workflow with a click', async ({ fanout }) => {
  const file = fanout.write('.claude/workflows/greet.js', GREET.replace("phase('Greet')", 'const = 1'));
  const page = await fanout.start();
  await button(page, 'Library').click();
  await expect(page.getByRole('button', { name: '/deep-research' })).toBeVisible();
  const greet = page.getByRole('button', { name: '/greet' });
  await expect(greet).toContainText('Line 2');
  fs.writeFileSync(file, GREET);
  await expect(greet).toContainText('Greet some people');
  await page.getByLabel('Filter workflows').fill('zzz');
  await expect(page.getByText('No workflow matches “zzz”.')).toBeVisible();
  await button(page, 'Clear').click();

  await greet.click();
  await page.getByLabel('Arguments').fill('{"names":["Ada\u202e"]}');
  await page.getByRole('combobox', { name: 'Model' }).selectOption('haiku');
  await page.getByLabel('Cap in dollars').fill('2');
  await button(page, 'Run').click();
  await expect(page.getByRole('group', { name: 'Approve greet' }).getByLabel('Cap in dollars')).toHaveValue('2');
  await expect(page.getByRole('group', { name: 'Approve greet' })).toContainText(String.raw`Ada\u202e`);
  expect(fanout.model.requests).toEqual([]);
  await button(page, 'Once').click();
  await expect(page.getByRole('article', { name: 'Run greet' })).toContainText('Done');
  expect(agentRequests(fanout).map(({ body }) => body.model)).toEqual([expect.stringContaining('haiku')]);

  await button(page, 'Library').click();
  await greet.click();
  await expect(page.getByRole('dialog').getByRole('button', { name: /^Done/ })).toBeVisible();
});

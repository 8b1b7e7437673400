import path from 'node:path';
import type { WebSocketRoute } from '@playwright/test';
import { startFakeModel } from '../test/support/fake-model/anthropic.ts';
import { expect, test } from './pages/fixture.ts';
import { button, chat, composer, pane, say } from './pages/screen-steps.ts';

test('with no key, an audit of the user’s own files is rehearsed, and is marked as not a real result', async ({
  fanout,
}) => {
  fanout.write('src/a.ts', 'export {};');
  const page = await fanout.start({ key: false });
  await expect(page.getByRole('link', { name: 'Make one at Anthropic' })).toHaveAttribute('href', /^https:/);
  await page.getByRole('button', { name: 'Rehearse an audit' }).click();
  await expect(pane(page).getByRole('heading', { name: 'audit-folder' })).toBeVisible();
  await expect(pane(page).getByRole('treeitem', { name: /^src\/a\.ts/ })).toBeVisible();
  await expect(pane(page)).toContainText(/not a real result/i);
  await expect(chat(page)).toContainText(/placeholder/i);
  await expect(button(page, 'Connect a model')).toBeVisible();
  expect(fanout.model.requests).toEqual([]);
});

test('a message sent with no key is kept, and is answered once a key that passes its test is saved', async ({
  fanout,
}) => {
  const page = await fanout.start({ key: false });
  await say(page, 'What does this project do?');
  await button(page, 'Open accounts').click();
  await button(page, 'Add an account').click();
  const outcome = page.getByRole('dialog').getByRole('alert');
  await page.getByLabel('Address').fill(fanout.model.url);
  await page.getByLabel('API key').fill('wrong-key');
  await button(page, 'Test').click();
  await expect(outcome).toContainText(/key/i);
  await expect(outcome.getByRole('img', { name: 'error' })).toBeVisible();
  await page.getByLabel('API key').fill(fanout.model.key);
  await button(page, 'Test').click();
  await expect(outcome.getByRole('img', { name: 'success' })).toBeVisible();
  await button(page, 'Save').click();
  await expect(page.getByText('In use', { exact: true })).toBeVisible();
  await expect.poll(() => page.content()).not.toContain(fanout.model.key);

  await page.getByRole('list', { name: 'Conversations' }).getByRole('button').first().click();
  fanout.model.reply = ({ latest }) => ({ text: latest.includes('What does this project do?') ? 'It routes.' : '?' });
  await button(page, 'Try again').click();
  await expect(chat(page)).toContainText('It routes.');
});

test('a folder that is not there is named, and what was typed stays', async ({ fanout }) => {
  test.skip(fanout.host === 'desktop', 'The desktop uses the native folder dialog.');
  fanout.write('packages/api/index.ts', '');
  const page = await fanout.start({ folder: false });
  await button(page, 'Open a folder').click();
  const [field, missing] = [page.getByRole('textbox', { name: 'Folder' }), path.join(fanout.project, 'nowhere')];
  await field.fill(missing);
  await field.press('Enter');
  await expect(page.getByRole('alert')).toContainText(missing);
  await expect(field).toHaveValue(missing);

  await field.fill(fanout.project);
  await button(page, 'packages').click();
  await button(page, 'Open').click();
  await expect(button(page, 'Project: packages')).toBeVisible();

  await composer(page).fill('Meant for packages');
  await page.keyboard.press('ControlOrMeta+o');
  await field.fill(fanout.project);
  await field.press('Enter');
  await button(page, 'Project: project').click();
  await expect(composer(page)).toHaveValue('');
  await page.getByRole('menuitem', { name: 'packages' }).click();
  await expect(composer(page)).toHaveValue('Meant for packages');
});

test('when the engine goes away, the last data stays, controls are off and typing is kept', async ({ fanout }) => {
  test.skip(fanout.host === 'desktop', 'The desktop window and its engine end together.');
  const page = await fanout.start();
  await say(page, 'Hello');
  await expect(chat(page)).toContainText('ok');
  await fanout.kill();
  await expect(page.getByRole('alert')).toContainText(/Reconnecting.*stood at/);
  await say(page, 'Still here');
  await expect(button(page, 'Send')).toBeDisabled();
  await expect(composer(page)).toHaveValue('Still here');
  await expect(chat(page)).toContainText('Hello');
});

test('after the socket drops, the page catches up by itself and keeps what was typed', async ({ fanout }) => {
  test.skip(fanout.host === 'desktop', 'The desktop has no socket.');
  const line = { isDown: false, ends: new Array<WebSocketRoute>() };
  await fanout.page.routeWebSocket(/feed/, async (socket) => {
    if (line.isDown) await socket.close();
    else line.ends.push(socket, socket.connectToServer());
  });
  const page = await fanout.start();
  const reply = Promise.withResolvers<{ text: string }>();
  fanout.model.reply = () => reply.promise;
  await say(page, 'Hello');
  await expect.poll(() => fanout.model.requests).toHaveLength(1);
  line.isDown = true;
  await Promise.all(line.ends.map((end) => end.close()));
  await expect(page.getByRole('alert')).toContainText('Reconnecting');
  await composer(page).fill('Typed meanwhile');
  reply.resolve({ text: 'Answered meanwhile' });
  line.isDown = false;
  await expect(chat(page)).toContainText('Answered meanwhile');
  await expect(page.getByRole('alert')).toBeHidden();
  await expect(composer(page)).toHaveValue('Typed meanwhile');
});

test('an endpoint that can’t be reached is named once, and the message stays', async ({ fanout }) => {
  const gone = await startFakeModel();
  await gone.close();
  const page = await fanout.start({ env: { ANTHROPIC_BASE_URL: gone.url } });
  await say(page, 'Is anyone there?');
  await expect(button(page, 'Try again')).toBeVisible();
  await expect(chat(page).getByText(new URL(gone.url).host)).toHaveCount(1);
  await expect(chat(page)).toContainText('Is anyone there?');
});

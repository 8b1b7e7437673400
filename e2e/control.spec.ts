import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from './pages/fixture.ts';
import { agentRequests, fanOut, itemOf, NEVER, paneOf, scriptAgents, startRun } from './pages/pane-driver.ts';

test('p pauses and resumes, r restarts an agent, and x stops an agent or the run', async ({ fanout }) => {
  const first = Promise.withResolvers<{ text: string }>();
  scriptAgents(fanout.model, ({ prompt }) => (prompt.includes('first') ? first.promise : NEVER));
  const { page, pane, row, detail, status } = await startRun(fanout, `await agent('first'); ${fanOut(2)}`);
  const asked = () => agentRequests(fanout.model).length;
  await expect.poll(asked).toBe(1);
  await page.keyboard.press('p');
  await status('Pausing…');
  first.resolve({ text: 'Done first' });
  await status('Paused');
  expect(asked()).toBe(1);
  await page.keyboard.press('p');
  await expect.poll(asked).toBe(3);

  await row('item-1').click();
  await page.keyboard.press('x');
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await page.keyboard.press('r');
  await page.getByRole('dialog').getByRole('button', { name: 'Restart' }).click();
  await expect.poll(asked).toBe(4);
  await expect(detail.getByLabel('Attempt').getByRole('option')).toHaveCount(2);
  await page.keyboard.press('x');
  await page.getByRole('dialog').getByRole('button', { name: 'Stop' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await page.keyboard.press('Escape');
  await expect(row('item-1')).toHaveAccessibleName(/Stopped/);
  await expect(row('item-2')).toHaveAccessibleName(/Running/);

  await page.keyboard.press('Home');
  await page.keyboard.press('x');
  await page.getByRole('dialog').getByRole('button', { name: 'Stop' }).click();
  await status('Stopped');
  await expect(pane).toContainText('Finished work is kept');
});

test('Retry failed and Run again show what is reused, and pay only for the rest', async ({ fanout }) => {
  scriptAgents(fanout.model, (request) =>
    itemOf(request) === 2 ? { status: 400, message: 'bad input' } : { text: 'ok' },
  );
  const { pane, row, button, dialog, status } = await startRun(fanout, `return ${fanOut(6)}`);
  const relaunch = async () => {
    await expect(dialog).toContainText('5 reused, 1 runs again');
    await dialog.getByRole('button', { name: 'Relaunch' }).click();
  };
  await status('Done, 1 failed');
  await expect(pane).toContainText(/1 of 6 agents failed.*bad input/);

  scriptAgents(fanout.model, () => ({ text: 'Mended' }));
  await button('Retry failed').click();
  await relaunch();
  await expect(row('item-2')).toContainText('Mended');
  await status('Done');
  await expect(row('item-1')).toContainText('Saved result');

  await row('item-4').click();
  await button('Run again').click();
  await relaunch();
  await expect.poll(() => agentRequests(fanout.model).slice(6).map(itemOf)).toEqual([2, 4]);
});

test('a script that throws shows its line, and an edit relaunches it without paying twice', async ({ fanout }) => {
  const { page, pane, button, tab, dialog, status } = await startRun(
    fanout,
    `const all = ${fanOut(3)}\nreturn all.nothing.here`,
  );
  await status('Failed');
  await button('Ask to fix').click();
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue(/failed at line 3/);

  await button('Show line 3').click();
  await button('Edit and relaunch').click();
  await dialog.locator('.cm-line', { hasText: 'all.nothing' }).click();
  for (const key of ['End', 'Shift+Home']) await page.keyboard.press(key);
  await page.keyboard.insertText('return all.length + " checked"');
  await expect(dialog).toContainText('3 reused, 0 run again');
  await dialog.getByRole('button', { name: 'Relaunch' }).click();
  await tab('Result');
  await expect(pane).toContainText('3 checked');
  expect(agentRequests(fanout.model)).toHaveLength(3);

  await page.keyboard.press('s');
  await expect(page.getByRole('dialog', { name: 'Save as a workflow' })).toBeVisible();
});

test('after a crash the run is interrupted, says what it will reuse, and resumes', async ({ fanout }) => {
  scriptAgents(fanout.model, (request) => (itemOf(request) <= 3 ? { text: 'ok' } : NEVER));
  const before = await startRun(fanout, `return ${fanOut(5)}`);
  await expect(before.pane).toContainText('3 of 5 finished');
  if (fanout.host === 'browser') {
    await fanout.kill();
    await expect(before.button('Pause')).toBeDisabled();
  }

  const { pane, button, status } = paneOf(await fanout.restart());
  await button(/^job/).click();
  await status('Interrupted');
  await expect(pane).toContainText('3 reused, 2 run again');
  await expect(button('Delete')).toBeVisible();
  const asked = agentRequests(fanout.model).length;
  scriptAgents(fanout.model, () => ({ text: 'ok' }));
  await button('Resume').click();
  await status('Done');
  expect(new Set(agentRequests(fanout.model).slice(asked).map(itemOf))).toEqual(new Set([4, 5]));
});

test('edits for a relaunch outlast Escape and a narrowed window, and Cancel discards them', async ({ fanout }) => {
  const { page, menu, dialog, status } = await startRun(fanout, fanOut(1));
  const script = dialog.getByRole('textbox', { name: 'Script' });
  await status('Done');
  await menu('Edit and relaunch…');
  await script.press('ControlOrMeta+End');
  await page.keyboard.insertText('// mine');
  await page.setViewportSize({ width: 600, height: 700 });
  await expect(page.getByRole('heading', { name: 'Fanout', includeHidden: true })).toBeAttached();
  await expect(script).toContainText('// mine');
  await page.keyboard.press('Escape');
  await expect(dialog).toBeHidden();
  await menu('Relaunch…');
  await expect(script).toContainText('// mine');
  await dialog.getByRole('button', { name: 'Cancel' }).click();
  await menu('Relaunch…');
  await expect(dialog).toContainText('1 reused');
  await expect(script).toBeHidden();
});

test('a script changed in the user’s own editor is what Relaunch offers', async ({ fanout }) => {
  test.skip(process.platform !== 'linux', 'The stand-in editor takes the place of xdg-open.');
  const editor = fanout.write(
    path.join(fanout.userHome, 'bin', 'xdg-open'),
    `#!/bin/sh\necho "return 'edited'" >> "$1"`,
  );
  fs.chmodSync(editor, 0o755);
  const env = { PATH: `${path.dirname(editor)}:${process.env.PATH}` };
  const { page, pane, button, menu, tab, dialog, status } = await startRun(fanout, fanOut(2), { env });
  await status('Done');
  await tab('Script');
  await button('Open in my editor').click();
  await expect(page.getByRole('alert')).toContainText('then choose Relaunch');
  await menu('Relaunch…');
  await expect(dialog).toContainText('2 reused, 0 run again');
  await dialog.getByRole('button', { name: 'Relaunch' }).click();
  await tab('Result');
  await expect(pane).toContainText('edited');
});

test('a refused key pauses the run once, points to the accounts, and Resume goes on', async ({ fanout }) => {
  scriptAgents(fanout.model, () => ({ status: 401, message: 'invalid x-api-key' }));
  const { page, pane, button, status } = await startRun(fanout, fanOut(4));
  await expect(pane).toContainText('The key was refused');
  await button('Open accounts').click();
  await expect(page.getByRole('button', { name: 'Add an account' })).toBeVisible();
  scriptAgents(fanout.model, () => ({ text: 'ok' }));
  await button('Resume').click();
  await status('Done');
});

import fs from 'node:fs';
import { expect, test } from './pages/fixture.ts';
import { startRun } from './pages/pane-driver.ts';
import { AUDIT_REQUEST, button, chat, GREET, playAudit, openOptions, say } from './pages/screen-steps.ts';

test('Save takes a name, spares a helper, asks before it replaces, and says when /name won’t work', async ({
  fanout,
}) => {
  const helper = fanout.write('.claude/workflows/utils.js', 'export const one = 1');
  const { page, menu, status } = await startRun(fanout, 'return 1');
  await status('Done');
  const name = page.getByRole('textbox', { name: 'Name' });
  async function saveAs(text: string) {
    await menu('Save as a workflow…');
    await expect(name).toHaveValue('job');
    await name.fill(text);
    await name.press('Enter');
  }
  await saveAs('my job');
  await expect(page.getByRole('alert')).toContainText('can’t be typed as a command');
  await name.fill('Model');
  await name.press('Enter');
  await expect(page.getByRole('alert')).toContainText('/Model is a built-in command');
  await name.fill('utils');
  await name.press('Enter');
  await expect(page.getByText('Run it with /utils')).toBeVisible();
  expect(fs.readFileSync(helper, 'utf8')).toBe('export const one = 1');

  const theirs = fanout.write('.claude/workflows/greet.js', GREET);
  await saveAs('greet');
  const question = page.getByRole('dialog', { name: 'Replace the saved workflow?' });
  await expect(question).toContainText(theirs);
  await expect(question.getByRole('button', { name: 'Cancel' })).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(question).toBeHidden();
  await page.getByRole('radio', { name: 'Personal' }).check();
  await button(page, 'Save').click();
  await expect(page.getByText(`/greet runs ${theirs}, which comes first`)).toBeVisible();
  expect(fs.readFileSync(theirs, 'utf8')).toBe(GREET);
});

test('a card that can’t save its script names the file and advises only what it offers', async ({ fanout }) => {
  playAudit(fanout, GREET.replace("'greet'", "'say hello'"));
  const theirs = fanout.write(
    '.claude/workflows/hello.js',
    `export const meta = { name: 'say hello', description: 'Theirs' }`,
  );
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  await openOptions(page);
  await page.getByLabel('Save the script').selectOption('project');
  await button(page, 'Always').click();
  await expect(page.getByRole('alert')).toHaveText(/hello\.js already holds .* save it from View script/);
  fs.rmSync(theirs);
  await button(page, 'Always').click();
  await expect(chat(page)).toContainText('can’t be typed as a command. Run it from the library.');
});

test('an account is never replaced unasked, says whether it was tested, and has a successor', async ({ fanout }) => {
  const add = (name: string, key: string, ...more: string[]) =>
    fanout.cli(['account', 'add', name, '--base-url', fanout.model.url, '--key-env', 'KEY', ...more], { KEY: key });
  await add('Work', fanout.model.key);
  expect(await add('work', 'wrong-key')).toMatchObject({ stderr: expect.stringContaining('add --replace') });
  expect(await add('work', 'wrong-key', '--replace')).toMatchObject({ code: 0 });

  const page = await fanout.start({ key: false });
  await page.getByRole('button', { name: /^Account: |^No account/ }).click();
  async function fill(name: string, key: string) {
    await page.getByRole('textbox', { name: 'Name' }).fill(name);
    await page.getByLabel('API key').fill(key);
    await page.getByLabel('Address').fill(fanout.model.url);
    await button(page, 'Save').click();
  }
  // The desktop keeps accounts apart from the command line's.
  if (fanout.host === 'desktop')
    await button(page, 'Add an account')
      .click()
      .then(() => fill('Work', 'wrong-key'));
  await expect(page.getByText('Chosen, not tested')).toBeVisible();
  await button(page, 'Test Work').click();
  await expect(page.getByText('Chosen, test failed')).toBeVisible();
  await button(page, 'Add an account').click();
  await fill('work', fanout.model.key);
  await expect(page.getByRole('dialog')).toContainText('already an account named “Work”');
  await fill('Home', fanout.model.key);
  await button(page, 'Test Home').click();
  await button(page, 'Remove Work').click();
  await expect(page.getByRole('dialog')).toContainText('Home becomes the account in use');
  await button(page, 'Remove').click();
  await expect(page.getByRole('listitem').filter({ hasText: 'In use' })).toContainText('Home');
});

test('settings keep half-typed text, show a default again, list what is trusted, and keep the focus', async ({
  fanout,
}) => {
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ command: './guard.sh' }] }] };
  fanout.write('.claude/settings.json', JSON.stringify({ hooks }));
  fanout.write('.mcp.json', JSON.stringify({ mcpServers: { notes: { command: './notes' } } }));
  fanout.write('.claude/workflows/greet.js', GREET);
  const page = await fanout.start();
  await button(page, 'Library').click();
  await page.getByRole('button', { name: '/greet' }).click();
  await page.getByLabel('Arguments').fill("{names: ['Ada']}");
  await expect(page.getByRole('dialog')).toContainText('not valid JSON');
  await button(page, 'Run').click();
  await expect(page.getByRole('group', { name: 'Approve greet' })).toContainText('not valid JSON');
  await button(page, 'Always').click();
  await expect(page.getByRole('article', { name: 'Run greet' })).toContainText('Done');

  await button(page, 'Settings').click();
  const hosts = page.getByRole('textbox', { name: 'Hosts that commands may reach' });
  await hosts.fill('');
  await hosts.blur();
  await expect(hosts).toHaveValue(/pypi\.org/);
  const rules = page.getByRole('textbox', { name: 'Deny rules' });
  await rules.fill('Read(./sec');
  await page.reload();
  await button(page, 'Settings').click();
  await expect(rules).toHaveValue('Read(./sec');
  await expect(page.getByText('Not saved yet')).toHaveCount(1);

  await page.getByRole('tab', { name: 'Trust and grants' }).click();
  await button(page, 'Trust this folder').click();
  await expect(page.getByRole('listitem').filter({ hasText: 'In force' })).toContainText(/guard\.sh.*notes/s);
  await page.getByRole('button', { name: /^Revoke/ }).press('Enter');
  await expect(page.locator('section:focus')).toContainText('Nothing is granted');
});

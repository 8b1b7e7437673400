import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from './pages/fixture.ts';
import {
  agentRequests,
  AUDIT,
  AUDIT_REQUEST,
  button,
  chat,
  composer,
  lastChatRequest,
  pane,
  playAudit,
  openOptions,
  say,
} from './pages/screen-steps.ts';

test('a new user opens a folder, connects a key, approves a plan, watches it, and finds it all after a restart', async ({
  fanout,
}) => {
  playAudit(fanout);
  // Playwright can't drive the desktop's native folder dialog.
  let page = await fanout.start({ key: false, folder: fanout.host === 'desktop' });
  if (fanout.host === 'browser') {
    await button(page, 'Open a folder').click();
    // The home folder arrives in the field a moment after it opens.
    await expect(page.getByRole('textbox', { name: 'Folder' })).not.toHaveValue('');
    await page.getByRole('textbox', { name: 'Folder' }).fill(fanout.project);
    await button(page, 'Open').click();
  }
  await page.getByRole('button', { name: 'Connect a model' }).click();
  await page.getByLabel('API key').fill(fanout.model.key);
  await page.getByLabel('Address').fill(fanout.model.url);
  await button(page, 'Save').click();

  await say(page, AUDIT_REQUEST);
  const card = page.getByRole('group', { name: 'Approve audit-routes' });
  await expect(card.getByRole('listitem').first()).toHaveText(/^Audit.*3 agents$/);
  await expect(card).toContainText('paid by Anthropic');
  await expect(composer(page)).toBeFocused();
  await button(page, 'View script').click();
  await expect(page.getByRole('textbox', { name: 'Script' })).toContainText("phase('Summarise')");
  await page.keyboard.press('Escape');
  expect(agentRequests(fanout)).toEqual([]);

  const summary = Promise.withResolvers<void>();
  const { reply } = fanout.model;
  fanout.model.reply = async (request) => {
    if (!request.isChat && request.prompt.includes('Summarise:')) await summary.promise;
    return reply(request);
  };
  await button(page, 'Once').click();
  await expect(pane(page).getByRole('treeitem', { name: /^summary/ })).toBeVisible();
  await expect(chat(page).getByText('Noted.')).toHaveCount(1);
  await say(page, 'Are you still there?');
  await expect(chat(page).getByText('Noted.')).toHaveCount(2);
  summary.resolve();
  await expect(chat(page)).toContainText('The audit found one gap.');
  expect(lastChatRequest(fanout)).not.toContain('private notes');

  page = await fanout.restart();
  await expect(chat(page)).toContainText('The audit found one gap.');
  await page.getByRole('button', { name: 'View run' }).click();
  await pane(page).getByRole('tab', { name: 'Agents' }).click();
  await pane(page)
    .getByRole('treeitem', { name: /^Audit/ })
    .click();
  await pane(page)
    .getByRole('treeitem', { name: /^users\.ts/ })
    .click();
  await expect(pane(page).getByRole('region', { name: 'Agent' })).toContainText(
    /Audit src\/routes\/users\.ts.*Read.*private notes/s,
  );
});

test('Deny runs nothing and passes the comment on; Always is not asked again until it is revoked', async ({
  fanout,
}) => {
  playAudit(fanout);
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  await openOptions(page);
  await page.getByLabel('Comment for the model').fill('Leave the admin routes out');
  await page.keyboard.press('Enter');
  await button(page, 'Deny').click();
  await expect(chat(page)).toContainText(/Denied: audit-routes.*Noted/s);
  expect(lastChatRequest(fanout)).toContain('Leave the admin routes out');
  expect(agentRequests(fanout)).toEqual([]);

  await say(page, AUDIT_REQUEST);
  await openOptions(page);
  await page.getByLabel('Save the script').selectOption('project');
  await button(page, 'Always').click();
  await expect(chat(page).getByText('The audit found')).toHaveCount(1);
  expect(fs.readFileSync(path.join(fanout.project, '.claude/workflows/audit-routes.js'), 'utf8')).toBe(AUDIT);
  await say(page, AUDIT_REQUEST);
  await expect(chat(page).getByText('The audit found')).toHaveCount(2);

  await button(page, 'Settings').click();
  await page.getByRole('tab', { name: 'Trust and grants' }).click();
  await button(page, 'Revoke audit-routes').click();
  await expect(page.getByText('Nothing is granted.')).toBeVisible();
  await button(page, 'Start a conversation').click();
  await say(page, AUDIT_REQUEST);
  await expect(button(page, 'Once')).toBeVisible();
  await say(page, 'One more thing');
  await expect(chat(page)).toContainText('once you have answered');
});

test('what is changed on the card is what runs: the script, a phase’s model and the cap', async ({ fanout }) => {
  playAudit(fanout, `${AUDIT}// \u202e\n`);
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  const card = page.getByRole('group', { name: 'Approve audit-routes' });
  await expect(card).toContainText('U+202E on line 11');

  await button(page, 'View script').click();
  const script = page.getByRole('textbox', { name: 'Script' });
  await script.fill(AUDIT.replace("phase('Audit')", "phase('Audit'))"));
  await expect(page.locator('.cm-lintRange-error')).toBeVisible();
  await button(page, 'Apply edits').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText(/line 6/i);
  await script.fill(AUDIT.replace(", 'orders', 'admin'", ''));
  await button(page, 'Apply edits').click();
  await expect(card).toContainText('2 agents');

  await openOptions(page);
  await card.getByLabel('Model for Audit').selectOption('haiku');
  await card.getByLabel('Cap in dollars').fill('0');
  await button(page, 'Once').click();
  await expect(card.getByRole('alert')).toContainText('above $0');
  await card.getByLabel('Cap in dollars').fill('3.5');
  await button(page, 'Once').click();
  await expect(chat(page)).toContainText('The audit found one gap.');
  await expect(pane(page)).toContainText('$3.50');
  expect(agentRequests(fanout).map(({ body }) => /haiku|sonnet/.exec(body.model)?.[0])).toEqual([
    'haiku',
    'haiku',
    'sonnet',
  ]);
});

test('a script with an error goes back to the model, and the user is never asked about it', async ({ fanout }) => {
  playAudit(fanout, AUDIT.replace("phase('Audit')", 'const = 1'));
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  await expect(chat(page)).toContainText(/line 6.*Noted/is);
  expect(lastChatRequest(fanout)).toMatch(/line 6/i);
  await expect(button(page, 'Once')).toBeHidden();
});

test('when the model relaunches a run, the card says what is reused and the editor shows the difference', async ({
  fanout,
}) => {
  playAudit(fanout);
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  await button(page, 'Once').click();
  await expect(chat(page)).toContainText('The audit found one gap.');

  const resumeFromRunId = /run_\w+/.exec(lastChatRequest(fanout))?.[0];
  const input = { resumeFromRunId, script: AUDIT.replace("'Summarise: '", "'Summarise: briefly, '") };
  fanout.model.reply = () => ({ tools: [{ name: 'Workflow', input }] });
  await say(page, 'Make it shorter');
  await expect(page.getByRole('group', { name: 'Approve audit-routes' })).toContainText(/3 reused, .*1 runs again/);
  await button(page, 'View script').click();
  await expect(page.locator('.cm-changedText')).toContainText('briefly');
});

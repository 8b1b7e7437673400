import { expect, test } from './pages/fixture.ts';
import {
  agentRequests,
  AUDIT,
  AUDIT_REQUEST,
  button,
  chat,
  GREET,
  pane,
  playAudit,
  openOptions,
  say,
} from './pages/screen-steps.ts';

const families = (fanout) => agentRequests(fanout).map(({ body }) => /haiku|sonnet|opus/.exec(body.model)?.[0]);

test('the cap and both of two quick changes of model hold, and Always keeps them', async ({ fanout }) => {
  fanout.write('.claude/workflows/audit-routes.js', AUDIT);
  playAudit(fanout, AUDIT.replace(", 'orders', 'admin'", ''));
  const page = await fanout.start();
  const card = page.getByRole('group', { name: 'Approve audit-routes' });
  const cap = card.getByLabel('Cap in dollars');
  await say(page, AUDIT_REQUEST);
  await cap.fill('0,001');
  await expect(card).toContainText('The cap is below the estimate');
  await cap.fill('');
  await cap.pressSequentially('7,50');
  await cap.hover();
  await page.mouse.wheel(0, -200);
  await expect(card).not.toContainText('The cap is below');
  await openOptions(page);
  await card.getByLabel('Model for Audit').selectOption('haiku');
  await card.getByLabel('Model for Summarise').selectOption('opus');

  await card.getByLabel('Save the script').selectOption('project');
  await button(page, 'Always').click();
  await expect(card.getByRole('alert')).toContainText('Choose “don’t save”, or save it from View script');
  await card.getByLabel('Save the script').selectOption('');
  await button(page, 'Always').click();
  await expect(chat(page).getByText('The audit found')).toHaveCount(1);

  // New instructions make every agent run again, where it would otherwise take its earlier result.
  fanout.write('CLAUDE.md', 'Be brief.');
  await say(page, AUDIT_REQUEST);
  await expect(chat(page).getByText('The audit found')).toHaveCount(2);
  await expect(pane(page)).toContainText('$7.50');
  expect(families(fanout)).toEqual(['haiku', 'haiku', 'opus', 'haiku', 'haiku', 'opus']);
});

test("the card follows the account and says what auto mode grants; the library's model wins", async ({ fanout }) => {
  fanout.write('.claude/workflows/greet.js', GREET);
  const page = await fanout.start({ env: { CLAUDE_CODE_SUBAGENT_MODEL: 'opus' } });
  const card = page.getByRole('group', { name: 'Approve greet' });
  await page.getByRole('combobox', { name: 'Permission mode' }).selectOption('auto');
  await button(page, 'Library').click();
  await page.getByRole('button', { name: '/greet' }).click();
  await page.getByRole('combobox', { name: 'Model' }).selectOption('haiku');
  await button(page, 'Run').click();
  await expect(card).toContainText('every later workflow in this project');

  await page.getByRole('button', { name: /^Account:/ }).click();
  await page.getByRole('button', { name: /^Add (an )?account/ }).click();
  await page.getByLabel('Name', { exact: true }).fill('Team');
  await page.getByLabel('API key').fill(fanout.model.key);
  await page.getByLabel('Address').fill(fanout.model.url);
  await button(page, 'Save').click();
  await expect(button(page, 'Account: Team')).toBeVisible();
  await page
    .getByRole('list', { name: 'Conversations' })
    .getByRole('button', { name: /^greet/ })
    .click();
  await expect(card).toContainText('paid by Team');
  await button(page, 'Once').click();
  await expect(page.getByRole('article', { name: 'Run greet' })).toContainText('Done');
  expect(families(fanout)).toEqual(['haiku']);
});

test('a small audit’s card says that it only reads, offers no edits, and follows the mode', async ({ fanout }) => {
  for (let n = 1; n <= 12; n++) fanout.write(`src/${n}.ts`, 'export {};');
  const page = await fanout.start();
  await say(page, '/audit-folder ');
  const card = page.getByRole('group', { name: 'Approve audit-folder' });
  await expect(card).toContainText(/12 agents.*Only reads.*\$\d/s);
  await expect(card).not.toContainText('Large workflow');
  await expect(card.getByRole('combobox').or(card.getByRole('checkbox'))).toHaveCount(0);
  await openOptions(page);
  await expect(card.getByRole('checkbox')).toHaveAccessibleName(/^Use batches/);
  await page.getByRole('combobox', { name: 'Permission mode' }).selectOption('acceptEdits');
  await expect(card).toContainText('Can edit the project without asking');
});

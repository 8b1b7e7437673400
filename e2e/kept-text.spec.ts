import { expect, test } from './pages/fixture.ts';
import { AUDIT, AUDIT_REQUEST, button, composer, GREET, playAudit, openOptions, say } from './pages/screen-steps.ts';

test('a draft is the same in two tabs, and what is typed while the server is down is kept', async ({ fanout }) => {
  test.skip(fanout.host === 'desktop', 'The desktop app has one window, which closes with its engine.');
  const page = await fanout.start();
  await expect(composer(page)).toBeVisible();
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expect(composer(other)).toBeVisible();
  await composer(page).fill('From one tab');
  await expect(composer(other)).toHaveValue('From one tab');
  await composer(other).pressSequentially(', and another');
  await expect(composer(page)).toHaveValue(await composer(other).inputValue());
  await other.close();

  await fanout.kill();
  await expect(page.getByRole('combobox', { name: 'Model' })).toBeDisabled();
  await composer(page).fill('Typed while it was down');
  await fanout.restart();
  await expect(composer(page)).toHaveValue('Typed while it was down');
});

test("a card's script, cap and comment outlast a reload, Esc and a restart", async ({ fanout }) => {
  playAudit(fanout);
  let page = await fanout.start();
  const card = () => page.getByRole('group', { name: 'Approve audit-routes' });
  await say(page, AUDIT_REQUEST);
  await page.getByLabel('Cap in dollars').fill('0,50');
  await openOptions(page);
  await page.getByLabel('Comment for the model').fill('Be brief');
  await button(page, 'View script').click();
  await page.getByRole('textbox', { name: 'Script' }).fill(AUDIT.replace(", 'orders', 'admin'", ''));
  await expect(button(page, 'Apply edits')).toBeVisible();

  await page.reload();
  await expect(card()).toContainText('not on this card yet');
  await expect(button(page, 'Once')).toBeDisabled();
  await button(page, 'View script').click();
  await button(page, 'Apply edits').click();
  await expect(card()).toContainText('2 agents');

  await composer(page).press('Escape');
  await button(page, 'Try again').click();
  await expect(card()).toContainText(/edited by you.*2 agents/s);

  page = await fanout.restart();
  await button(page, 'Try again').click();
  await expect(card()).toContainText('2 agents');
  await expect(page.getByLabel('Cap in dollars')).toHaveValue('0,50');
  await expect(page.getByLabel('Comment for the model')).toHaveValue('Be brief');
});

test('a card that the user started comes back after a restart, and its comment is answered', async ({ fanout }) => {
  fanout.write('.claude/workflows/greet.js', GREET);
  fanout.model.reply = ({ latest }) => ({ text: latest.endsWith('Why Ada?') ? 'She was in the arguments.' : 'ok' });
  let page = await fanout.start();
  await say(page, '/greet {"names":["Ada"]}');
  await openOptions(page);
  await page.getByLabel('Comment for the model').fill('Why Ada?');
  await page.reload();
  await expect(page.getByLabel('Comment for the model')).toHaveValue('Why Ada?');
  page = await fanout.restart();
  await button(page, 'Show the card again').click();
  await button(page, 'Deny').click();
  await expect(page.getByRole('region', { name: 'Conversation' })).toContainText(
    /Denied: greet.*Why Ada\?.*She was in the arguments/s,
  );
});

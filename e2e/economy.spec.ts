import { expect, test } from './pages/fixture.ts';
import { AUDIT, AUDIT_REQUEST, button, chat, pane, playAudit, openOptions, say } from './pages/screen-steps.ts';

test('the card shows both prices, and the pane shows what waits in a batch', async ({ fanout }) => {
  const { batches } = fanout.model;
  playAudit(fanout, AUDIT);
  batches.isHeld = true;
  const page = await fanout.start();
  await say(page, AUDIT_REQUEST);
  const card = page.getByRole('group', { name: 'Approve audit-routes' });
  await openOptions(page);
  await card.getByLabel(/Use batches: as little as \$.* instead of \$/).check();
  await expect(card).toContainText('up to 24 hours');
  await button(page, 'Once').click();
  await expect(pane(page)).toContainText('3 agents in a batch since');
  await expect(pane(page).getByText(/^In a batch since/)).toHaveCount(3);
  batches.isHeld = false;
  await expect(chat(page).getByText('The audit found')).toBeVisible({ timeout: 30_000 });
});

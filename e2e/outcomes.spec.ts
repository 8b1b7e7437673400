import { expect, test } from './pages/fixture.ts';
import { agentRequests, fanOut, itemOf, NEVER, scriptAgents, startRun } from './pages/pane-driver.ts';

test('edits that the user denies are listed, and the run is no plain success', async ({ fanout }) => {
  const write = { name: 'Write', input: { file_path: 'a.txt', content: 'a' } };
  scriptAgents(fanout.model, ({ turn }) => (turn === 0 ? { tools: [write] } : { text: 'ok' }));
  const { pane, button, tab, status } = await startRun(fanout, fanOut(1));
  await button('Deny').click();
  await status('Done, 1 denied');
  await tab('Result');
  await expect(pane.getByRole('group', { name: 'Report' })).toContainText(/Denied.*1 × Edit/);
});

test('a thrown item and an abandoned agent are in one count, and both are named', async ({ fanout }) => {
  const body = `await pipeline(['src/a.ts'], () => { throw new Error('no such field') }); agent('forgotten')`;
  const { pane, row, button, status } = await startRun(fanout, body);
  await status('Done, 2 failed');
  await button('Failed 2').click();
  await expect(pane.getByRole('list', { name: 'Items that threw an error' })).toContainText(
    /src\/a\.ts.*no such field/,
  );
  await expect(row('forgotten')).toBeVisible();
});

test('Retry failed lists a stopped agent with its phase, and runs it only once it is ticked', async ({ fanout }) => {
  scriptAgents(fanout.model, (request) => (itemOf(request) === 1 ? NEVER : { status: 400, message: 'refused' }));
  const { row, button, menu, dialog, status } = await startRun(fanout, fanOut(2, "phase: 'Check'"));
  await expect.poll(() => agentRequests(fanout.model)).toHaveLength(2);
  await row('item-1').click();
  await button('Stop agent (x)').click();
  await status('Done, 1 failed, 1 stopped');

  scriptAgents(fanout.model, () => ({ text: 'ok' }));
  await fanout.page.getByRole('article', { name: 'Run job' }).getByRole('button', { name: 'Retry failed' }).click();
  await expect(dialog).toContainText('1 runs again');
  await dialog.getByRole('button', { name: 'Relaunch' }).click();
  await status('Done, 1 stopped');

  await menu('Relaunch…');
  await dialog.getByLabel('item-1 · Check').check();
  await dialog.getByRole('button', { name: 'Relaunch' }).click();
  await status('Done');
  expect(agentRequests(fanout.model).slice(2).map(itemOf)).toEqual([2, 1]);
});

import { expect, test } from './pages/fixture.ts';
import { agentRequests, fanOut, paneOf, scriptAgents, startRun, workflowText } from './pages/pane-driver.ts';
import { button, chat, say } from './pages/screen-steps.ts';

test('a pilot pauses after three agents, and a note corrects them and the rest', async ({ fanout }) => {
  scriptAgents(fanout.model, ({ latest }) => ({ text: latest.includes('Skip the tests') ? 'corrected' : 'first' }));
  fanout.write('.claude/workflows/job.js', workflowText(`return ${fanOut(5)}`));
  const page = await fanout.start();
  await say(page, '/job ');
  await button(page, 'Try 3 first').click();
  await page.getByRole('button', { name: /View run|Review/ }).click();
  const { pane, row, detail, status } = paneOf(page);
  await expect(pane).toContainText('The rest is 2 agents');

  const note = pane.getByRole('textbox', { name: 'Note' });
  await note.fill('Skip the tests');
  await expect(pane).toContainText('Reaches 2 unfinished agents and 3 finished agents, for');
  await button(page, 'Send note').click();
  await expect(note).toBeEmpty();
  await button(page, 'Run the rest').click();
  await status('Done');
  await expect(pane.getByRole('treeitem', { name: /corrected/ })).toHaveCount(5);

  await row('item-2').click();
  await note.fill('Why?');
  await expect(pane).toContainText('Reaches 1 finished agent');
  await button(page, 'Send and go on').click();
  await expect(detail).toContainText('Your note: Why?');
  await status('Done');
  expect(agentRequests(fanout.model)).toHaveLength(9);
  await pane.getByRole('button', { name: /^2 notes sent/ }).click();
  await expect(pane.getByRole('list', { name: 'Notes sent' }).getByRole('listitem')).toHaveText([
    /^To item-2 .*Why\?$/,
    /^To all agents .*Skip the tests$/,
  ]);
});

test('a note from the conversation waits for approval, and the pane then lists it', async ({ fanout }) => {
  const { page, pane, status } = await startRun(fanout, fanOut(2));
  await status('Done');
  const [{ runId }] = JSON.parse((await fanout.cli(['runs', '--json'])).stdout);
  const input = { action: 'note', runId, text: 'Skip the test files', finished: true };
  fanout.model.reply = ({ isChat, latest }) =>
    isChat && latest.endsWith('Tell them') ? { tools: [{ name: 'Runs', input }] } : { text: 'Understood' };
  await say(page, 'Tell them');
  const approval = page.getByRole('article', { name: 'Approval: Send a note to a run' });
  await expect(approval).toContainText(/To all agents\. Reaches 2 finished agents, for .*Skip the test files/s);
  expect(agentRequests(fanout.model)).toHaveLength(2);
  await button(page, 'Once').click();
  await expect(pane.getByRole('button', { name: '1 note sent Skip the test files' })).toBeVisible();
  await expect(chat(page)).toContainText('Understood');
});

test("a note at a pilot's end is addressed to its phase, and leaves the planner out", async ({ fanout }) => {
  const body = `phase('Plan'); await agent('plan'); phase('Do'); return pipeline([1, 2, 3, 4], (n) => agent('do ' + n))`;
  fanout.write('.claude/workflows/job.js', workflowText(body));
  const page = await fanout.start();
  await say(page, '/job ');
  await button(page, 'Try 3 first').click();
  await page.getByRole('button', { name: /View run|Review/ }).click();
  const { pane } = paneOf(page);
  await pane.getByPlaceholder('Note to the phase Do').fill('Be brief');
  await expect(pane).toContainText('Reaches 1 unfinished agent and 3 finished agents, for');
});

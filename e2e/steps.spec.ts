import { expect, test } from './pages/fixture.ts';
import { paneOf, scriptAgents } from './pages/pane-driver.ts';

const SCRIPT = `export const meta = {
  name: 'job', description: 'Migrate each file', phases: ['Plan', 'Migrate'],
  permissions: ['Edit(./src/**)', 'Bash(sh check.sh *)', 'Bash(npm publish *)'],
}
phase('Plan')
const files = await fanout.files('src/*.js')
if (await fanout.ask('Use this recipe?', { choices: ['Go ahead', 'Stop'], details: 'Replace var with const.' }) === 'Stop') return
await pipeline(files, (file) => agent('Migrate ' + file, { label: file, phase: 'Migrate', check: 'sh check.sh ' + file }))
await fanout.shell('npm publish --dry-run', { phase: 'Migrate' })`;

test('one card grants the ticked rules, and a question waits in the inbox through a restart', async ({ fanout }) => {
  for (const name of ['a', 'b']) fanout.write(`src/${name}.js`, 'var a');
  fanout.write('check.sh', 'true');
  fanout.write('.claude/workflows/job.js', SCRIPT);
  scriptAgents(fanout.model, () => ({ text: 'Migrated' }));
  const page = await fanout.start();
  await page.getByRole('textbox', { name: 'Message' }).fill('/job ');
  await page.keyboard.press('Enter');
  const card = page.getByRole('group', { name: 'Approve job' });
  await expect(card).toContainText('runs only in Fanout');
  await expect(card).toContainText('sh check.sh src/b.js');
  await expect(card).toContainText('2 agents · paid by');
  await card.getByLabel('Allow Bash(npm publish *)').uncheck();
  await card.getByRole('button', { name: 'Once' }).click();
  await expect(page.getByRole('article', { name: 'Run job' })).toContainText('Needs your answer');

  const { pane, button, row } = paneOf(await fanout.restart());
  const question = pane.getByRole('article', { name: 'Question: Use this recipe?' });
  await expect(question).toContainText('Replace var with const.');
  await question.getByRole('button', { name: /^job/ }).click();
  await expect(row('List src')).toContainText('2 files');
  await button('Go ahead').click();
  await expect(pane.getByRole('article', { name: /^Approval/ })).toContainText('npm publish --dry-run');
  await expect(pane).toContainText('1 step needs approval');
  await expect(pane).toContainText('2 of 2 finished');
  await expect(question).toBeHidden();
});

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { MIGRATION, prepareMigration } from '../test/workflows/migration.ts';
import { expect, test, type Fanout } from './pages/fixture.ts';
import { agentRequests, fanOut, itemOf, paneOf, scriptAgents, startRun, workflowText } from './pages/pane-driver.ts';
import { openOptions, say } from './pages/screen-steps.ts';

const [OLD, NEW] = ['var count = 1;\n', 'const count = 1;\n'];

/** Each agent reads its own file and edits it. Returns the function that reads one back. */
function prepare(fanout: Fanout, count: number): (item: number) => string {
  for (let item = 1; item <= count; item++) fanout.write(`src/${item}.js`, OLD);
  scriptAgents(fanout.model, (request) => {
    const file_path = `src/${itemOf(request)}.js`;
    if (request.turn === 0) return { tools: [{ name: 'Read', input: { file_path } }] };
    if (request.turn === 1)
      return { tools: [{ name: 'Edit', input: { file_path, old_string: 'var', new_string: 'const' } }] };
    return { text: 'Finished' };
  });
  return (item) => fs.readFileSync(path.join(fanout.project, 'src', `${item}.js`), 'utf8');
}

/** Commits the project, and runs agents that may edit it, each in a worktree. */
function startInWorktrees(fanout: Fanout, count: number) {
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, HOME: fanout.userHome };
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) {
    execFileSync('git', [...author, ...args], { cwd: fanout.project, env, stdio: 'pipe' });
  }
  fanout.write(path.join(fanout.userHome, '.claude', 'settings.json'), '{"permissions":{"defaultMode":"acceptEdits"}}');
  return startRun(fanout, fanOut(count, `isolation: 'worktree'`));
}

test('/migrate-files takes 30 files from one launch approval to one commit', async ({ fanout }) => {
  test.slow();
  const migration = prepareMigration(fanout);
  const { page, pane, button, dialog, tab } = paneOf(await fanout.start());
  await say(page, `/migrate-files ${JSON.stringify(MIGRATION)}`);
  const card = page.getByRole('group', { name: 'Approve migrate-files' });
  await expect(card.getByRole('checkbox', { name: /^Allow / })).toHaveCount(2);
  await card.getByRole('button', { name: 'Once' }).click();
  const question = pane.getByRole('article', { name: 'Question: Migrate 30 files by this recipe?' });
  await question.getByRole('button', { name: /^migrate-files/ }).click();
  await button('Go ahead').click();

  await tab('Result');
  await expect(pane).toContainText('Files changed and checked: 29 of 30', { timeout: 120_000 });
  await expect(pane.getByRole('table', { name: 'Findings' })).toContainText('src/30.js');
  await expect(pane).not.toContainText(/denied/i);
  await tab('Changes');
  await button('Commit…').click();
  await dialog.getByLabel('Commit message').fill('Use const');
  await dialog.getByRole('button', { name: 'Commit 30 files' }).click();
  await expect(pane).toContainText('Committed 30 files');
  expect(migration.outcome()).toEqual(migration.expected);
});

test('50 agents edit 50 files under one approval, and one edit is reverted', async ({ fanout }) => {
  const read = prepare(fanout, 50);
  const { page, pane, button, tab, status } = await startRun(fanout, fanOut(50));
  await expect(pane).toContainText('16 agents need approval');
  await status('Needs you');
  const card = pane.getByRole('article', { name: /^Approval/ });
  await expect(card).toHaveCount(1);
  await expect(card).toContainText('+const count = 1;');
  await page.keyboard.press('Enter');
  expect(read(1)).toBe(OLD);

  await button('For this run').click();
  await status('Done');
  await tab('Changes');
  await expect(pane).toContainText('50 applied');
  await button(/^item-7 /).click();
  await expect(pane).toContainText('-var count = 1;');
  await button('Revert item-7').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revert 1 file' }).click();
  await expect(pane).toContainText('1 reverted');
  for (let item = 1; item <= 50; item++) expect(read(item)).toBe(item === 7 ? OLD : NEW);
});

test('Deny tells the agent why, and leaves the file alone', async ({ fanout }) => {
  const read = prepare(fanout, 1);
  const { pane, button } = await startRun(fanout, fanOut(1));
  await pane.getByLabel('Comment for the model').fill('That file is generated');
  await button('Deny').click();
  await expect(pane).toContainText('1 of 1 finished');
  expect(agentRequests(fanout.model).at(-1)?.latest).toContain('That file is generated');
  expect(read(1)).toBe(OLD);
});

test('worktree changes wait for review, and a conflict blocks only its agent', async ({ fanout }) => {
  const read = prepare(fanout, 3);
  const { pane, button, dialog } = await startInWorktrees(fanout, 3);
  await expect(pane).toContainText('Changes by 3 agents are not yet applied');
  await button('Review').click();
  fanout.write('src/2.js', 'let mine;\n');
  await button('Apply item-2').click();
  await expect(pane.getByRole('alert')).toContainText('src/2.js');
  expect(read(1)).toBe(OLD);

  await button('Drop item-2').click();
  await dialog.getByRole('button', { name: 'Drop' }).click();
  await expect(pane).toContainText('1 dropped');
  // The second press comes while the first is still at work.
  await button(/^Apply item-[13]$/).evaluateAll(async (buttons) => {
    for (const each of buttons) await Promise.resolve(each.click());
  });
  await expect(pane).toContainText('2 applied');
  await expect(pane).not.toContainText('not yet applied');
  expect([1, 2, 3].map(read)).toEqual([NEW, 'let mine;\n', NEW]);
});

test('deleting a run asks again about unapplied changes, and then removes its worktrees', async ({ fanout }) => {
  const read = prepare(fanout, 2);
  const { pane, menu, dialog, status } = await startInWorktrees(fanout, 2);
  const copies = () => fs.globSync('{worktrees,spare-checkouts}/**/src/1.js', { cwd: fanout.home });
  await status('Done');
  await menu('Delete…');
  await dialog.getByRole('button', { name: 'Delete' }).click();
  await expect(dialog).toContainText('changes that you have not applied');
  expect(copies()).not.toEqual([]);
  await dialog.getByRole('button', { name: 'Drop changes and delete' }).click();
  await expect(pane).toContainText('No runs yet');
  await expect.poll(copies).toEqual([]);
  expect(read(1)).toBe(OLD);
});

test('the box on the launch card lets agents edit without asking', async ({ fanout }) => {
  const read = prepare(fanout, 2);
  fanout.write('.claude/workflows/job.js', workflowText(fanOut(2)));
  const { page, status } = paneOf(await fanout.start());
  await say(page, '/job ');
  await openOptions(page);
  await page.getByLabel('Let agents edit files without asking').check();
  await expect(page.getByText('Can edit the project without asking')).toBeVisible();
  await page.getByRole('button', { name: 'Once' }).click();
  await status('Done');
  expect([1, 2].map(read)).toEqual([NEW, NEW]);
});

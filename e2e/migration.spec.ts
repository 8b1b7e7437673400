import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, type Fanout } from './fixture.ts';
import { agentRequests, fanOut, itemOf, scriptAgents, startRun } from './pane-driver.ts';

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

test('worktree changes wait for review, and a conflict applies none of them', async ({ fanout }) => {
  const read = prepare(fanout, 3);
  const env = { PATH: process.env.PATH, HOME: fanout.userHome };
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Start']]) {
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: fanout.project,
      env,
      stdio: 'pipe',
    });
  }
  fanout.write(path.join(fanout.userHome, '.claude', 'settings.json'), '{"permissions":{"defaultMode":"acceptEdits"}}');
  const { pane, button, tab, dialog, status } = await startRun(fanout, fanOut(3, `isolation: 'worktree'`));
  await status('Done');
  await tab('Changes');
  fanout.write('src/2.js', 'let mine;\n');
  await button('Apply all').click();
  await expect(pane.getByRole('alert')).toContainText('src/2.js');
  expect(read(1)).toBe(OLD);

  await button('Drop item-2').click();
  await dialog.getByRole('button', { name: 'Drop' }).click();
  await expect(pane).toContainText('1 dropped');
  await button('Apply all').click();
  await expect(pane).toContainText('2 applied');
  expect([1, 2, 3].map(read)).toEqual([NEW, 'let mine;\n', NEW]);
});

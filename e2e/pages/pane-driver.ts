import { expect, type Page } from '@playwright/test';
import type { FakeModel, FakeReply, FakeRequest } from '../../test/support/fake-model/anthropic.ts';
import type { Fanout } from './fixture.ts';

export function workflowText(body: string, phases: string[] = [], name = 'job'): string {
  const meta = { name, description: 'Check each route for missing auth', phases: phases.map((title) => ({ title })) };
  return `export const meta = ${JSON.stringify(meta)}\n${body}\n`;
}

/** One agent for each of `item-1` … `item-N`, which is its label and its whole prompt. */
export const fanOut = (count: number, options = '') =>
  `await pipeline(Array.from({ length: ${count} }, (_, i) => 'item-' + (i + 1)), (item) => agent(item, { label: item, ${options} }))`;

export const itemOf = ({ prompt }: FakeRequest) => Number(/item-(\d+)/.exec(prompt)?.[1]);

/** Scripts the agents' replies. The conversation always answers "Noted". */
export function scriptAgents(model: FakeModel, reply: (request: FakeRequest) => FakeReply | Promise<FakeReply>): void {
  model.reply = (request) => (request.isChat ? { text: 'Noted' } : reply(request));
}

export const agentRequests = (model: FakeModel) => model.requests.filter(({ isChat }) => !isChat);

export const NEVER = new Promise<never>(() => {});

export function paneOf(page: Page) {
  const pane = page.getByRole('region', { name: 'Background tasks' });
  return {
    page,
    pane,
    tree: pane.getByRole('tree', { name: 'Agents' }),
    detail: pane.getByRole('region', { name: 'Agent', exact: true }),
    dialog: page.getByRole('dialog'),
    row: (start: string) => pane.getByRole('treeitem', { name: new RegExp(`^${start}(?!\\d)`) }),
    button: (name: string | RegExp) => pane.getByRole('button', { name, exact: true }),
    tab: (name: string) => pane.getByRole('tab', { name }).click(),
    status: (text: string) => expect(pane.getByRole('paragraph').first().locator('> b')).toHaveText(text),
    menu: async (item: string) => {
      await pane.getByRole('button', { name: 'More actions' }).click();
      await page.getByRole('menuitem', { name: item, exact: true }).click();
    },
  };
}

/** Starts the saved workflow `name` as a user would, and opens its run in the pane. */
export async function launchSaved(page: Page, { name = 'job', capUsd }: { name?: string; capUsd?: number } = {}) {
  const message = page.getByRole('textbox', { name: 'Message' });
  await message.fill(`/${name} `);
  await message.press('Enter');
  const card = page.getByRole('group', { name: `Approve ${name}` });
  if (capUsd) await card.getByLabel('Cap in dollars').fill(String(capUsd));
  await card.getByRole('button', { name: 'Once' }).click();
  await page
    .getByRole('article', { name: `Run ${name}` })
    .getByRole('button', { name: /View run|Review/ })
    .click();
  return paneOf(page);
}

interface RunOptions {
  phases?: string[];
  capUsd?: number;
  env?: Record<string, string>;
}

export async function startRun(fanout: Fanout, body: string, { phases, capUsd, env }: RunOptions = {}) {
  fanout.write('.claude/workflows/job.js', workflowText(body, phases));
  // Agents that a test holds back must not keep their siblings waiting for a shared cache.
  const page = await fanout.start({ env: { CLAUDE_CODE_WORKFLOW_PREFIX_STAGGER_MS: '0', ...env } });
  return launchSaved(page, { capUsd });
}

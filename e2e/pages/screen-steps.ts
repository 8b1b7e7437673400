import type { Page } from '@playwright/test';
import { createConversationStore } from '../../electron/engine/store/conversations.ts';
import { openDatabase } from '../../electron/engine/store/database.ts';
import type { Fanout } from './fixture.ts';

export const AUDIT = `export const meta = {
  name: 'audit-routes',
  description: 'Check every route for a missing auth check',
  phases: [{ title: 'Audit', detail: 'One agent a file' }, { title: 'Summarise' }],
}
phase('Audit')
const notes = await pipeline(['users', 'orders', 'admin'], (name) =>
  agent('Audit src/routes/' + name + '.ts', { label: name + '.ts' }))
phase('Summarise')
return await agent('Summarise: ' + notes.join('; '), { label: 'summary' })
`;

export const GREET = `export const meta = { name: 'greet', description: 'Greet some people', phases: [{ title: 'Greet' }] }
phase('Greet')
return await pipeline(args?.names ?? ['world'], (name) => agent('Greet ' + name, { label: name }))
`;

export const composer = (page: Page) => page.getByRole('textbox', { name: 'Message' });
export const chat = (page: Page) => page.getByRole('region', { name: 'Conversation', exact: true });
export const pane = (page: Page) => page.getByRole('region', { name: 'Background tasks' });
export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

export const openOptions = (page: Page) => page.getByRole('button', { name: /^Options/ }).click();

export async function say(page: Page, text: string): Promise<void> {
  await composer(page).fill(text);
  await composer(page).press('Enter');
}

/** The conversation's model answers "use a workflow" with `script`; its agents really read their files. */
export function playAudit({ model, write }: Fanout, script = AUDIT): void {
  for (const name of ['users', 'orders', 'admin']) write(`src/routes/${name}.ts`, `export const ${name} = 'route';\n`);
  model.reply = ({ isChat, prompt, latest, turn }) => {
    if (!isChat) {
      if (prompt.includes('Summarise:')) return { text: 'One route lacks a check.' };
      const file = /src\/routes\/\w+\.ts/.exec(prompt)?.[0];
      return file && turn === 0 ? { tools: [{ name: 'Read', input: { file_path: file } }] } : { text: 'private notes' };
    }
    if (latest.includes('One route lacks')) return { text: 'The audit found **one** gap.' };
    if (latest.includes('Please use a workflow'))
      return { text: 'Here is a plan.', tools: [{ name: 'Workflow', input: { script } }] };
    return { text: 'Noted.' };
  };
}

export const AUDIT_REQUEST = 'Please use a workflow to audit every file under src/routes for missing auth checks';

export const agentRequests = ({ model }: Fanout) => model.requests.filter(({ isChat }) => !isChat);

/** Everything that the conversation's model was last sent. */
export const lastChatRequest = ({ model }: Fanout) =>
  JSON.stringify(model.requests.findLast(({ isChat }) => isChat)?.body);

/** Fills the only conversation in `home` with numbered messages, straight through the store. */
export function storeConversation(home: string, messages: number): void {
  const db = openDatabase(home);
  const { items } = createConversationStore(db);
  const id = String(db.prepare('SELECT id FROM conversations').pluck().get());
  const text = 'A message of a usual length, with some `code` in it. '.repeat(6);
  db.transaction(() => {
    for (let n = 1; n <= messages; n++)
      items.add(id, { kind: n % 2 ? 'user' : 'assistant', text: `Item ${n}. ${text}` });
  })();
  db.close();
}

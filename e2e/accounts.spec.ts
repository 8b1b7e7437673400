import { startFakeProvider } from '../test/support/fake-model/providers.ts';
import { expect, test } from './pages/fixture.ts';
import { agentRequests, AUDIT_REQUEST, button, chat, playAudit, openOptions, say } from './pages/screen-steps.ts';

const FORMS = [
  { name: 'Amazon Bedrock', provider: 'bedrock', fields: { Region: 'us-east-1' } },
  { name: 'Google Cloud', provider: 'vertex', fields: { Region: 'global', 'Project id': 'a-project' } },
  { name: 'Microsoft Foundry', provider: 'foundry', fields: {} },
  { name: 'OpenAI', provider: 'openai', fields: {} },
  { name: 'llama.cpp', provider: 'openai-compatible', fields: { 'Sonnet runs as': 'small' } },
] as const;

test('each provider is tested and saved through the form, and a phase runs on a second account', async ({ fanout }) => {
  playAudit(fanout);
  const page = await fanout.start();
  const servers = await Promise.all(
    FORMS.map(async (form) => ({ ...form, ...(await startFakeProvider(form.provider)) })),
  );
  await button(page, 'Account: environment').click();
  for (const { name, fields, fake } of servers) {
    await button(page, 'Add an account').click();
    await page.getByLabel('Provider').selectOption(name);
    await page.getByLabel('Address').fill(fake.url);
    await page.getByLabel(/API key|Access token/).fill(fake.key);
    for (const [label, text] of Object.entries<string>(fields)) await page.getByLabel(label).fill(text);
    await button(page, 'Test').click();
    await expect(page.getByRole('dialog').getByRole('alert')).toContainText('Connected');
    await button(page, 'Save').click();
    await expect(button(page, `Edit ${name}`)).toBeVisible();
  }

  await button(page, 'Use environment').click();
  await button(page, 'Start a conversation').click();
  await say(page, AUDIT_REQUEST);
  await openOptions(page);
  await page.getByLabel('Model for Audit').selectOption('Haiku on OpenAI');
  await expect(chat(page)).toContainText('paid by OpenAI, environment');
  await button(page, 'Once').click();
  await expect(chat(page)).toContainText('The audit found one gap.');
  expect(servers.map(({ fake }) => fake.requests.length)).toEqual([1, 1, 1, 4, 1]);
  expect(agentRequests(fanout)).toHaveLength(1);
  await Promise.all(servers.map(({ fake }) => fake.close()));
});

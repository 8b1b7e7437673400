import { expect, test } from 'vitest';
import { Account } from '../../../shared/protocol/account.ts';
import { draftOf, formOf } from './account-draft.ts';
import { presetOf, PRESETS } from './presets.ts';

test.each([
  { name: 'Gateway', provider: 'anthropic', baseUrl: 'https://gateway.test', models: { opus: 'big' } },
  { name: 'Cloud', provider: 'vertex', region: 'global', resource: 'my-project' },
  { name: 'Lab', provider: 'openai-compatible', baseUrl: 'http://lab.test/v1', models: { sonnet: 'q' }, local: true },
  { name: 'Mine', provider: 'acp', command: ['/opt/My Tools/agent', '--name', 'two words'] },
])('editing $name and saving it untouched changes nothing, and sends no key', (fields) => {
  const account = Account.parse(fields);
  expect(formOf(draftOf(presetOf(account), [account.name], account))).toEqual({ account });
});

test('a new account never takes the name of one that exists', () => {
  expect(draftOf(presetOf(undefined), ['Anthropic', 'Anthropic 2']).name).toBe('Anthropic 3');
});

test('only presets on this machine are taken to be free', () => {
  const hosts = PRESETS.filter(({ local }) => local).map(({ baseUrl = '' }) => new URL(baseUrl).hostname);
  expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
});

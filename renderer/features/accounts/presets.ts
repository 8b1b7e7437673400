import { KNOWN_SERVERS } from '../../../shared/known-servers.ts';
import type { Account, ProviderKind } from '../../../shared/protocol/account.ts';

interface FieldSpec {
  label: string;
  required?: boolean;
  placeholder?: string;
  help?: string;
}

/** What the account form asks for, for one way of reaching models. */
export interface Preset {
  name: string;
  provider: ProviderKind;
  baseUrl?: string;
  local?: boolean;
  /** It has no models of its own for the aliases, so the user must name one. */
  needsModel?: boolean;
  keysUrl?: string;
  note?: string;
  fields: Partial<Record<'key' | 'baseUrl' | 'region' | 'resource', FieldSpec>>;
}

const KEY = { label: 'API key', required: true };
const ADDRESS = { label: 'Address', required: true };
const GATEWAY = { label: 'Address', help: 'Give one only for a gateway or a private endpoint.' };
const optionalKey = (help: string) => ({ label: 'API key', help });
const SERVER_FIELDS = { baseUrl: ADDRESS, key: optionalKey('Leave it empty if the server needs none.') };

const localServer = (name: string, baseUrl: string): Preset => ({
  name,
  provider: 'openai-compatible',
  baseUrl,
  local: true,
  needsModel: true,
  fields: SERVER_FIELDS,
});

const ANTHROPIC: Preset = {
  name: 'Anthropic',
  provider: 'anthropic',
  keysUrl: 'https://platform.claude.com/settings/keys',
  fields: {
    key: KEY,
    baseUrl: { label: 'Address', placeholder: 'https://api.anthropic.com', help: 'Change it only for a gateway.' },
  },
};

export const PRESETS: Preset[] = [
  ANTHROPIC,
  {
    name: 'Amazon Bedrock',
    provider: 'bedrock',
    fields: {
      region: { label: 'Region', required: true, placeholder: 'us-east-1' },
      resource: { label: 'AWS profile', placeholder: 'default' },
      key: optionalKey('Leave it empty to use your usual AWS credentials.'),
      baseUrl: GATEWAY,
    },
  },
  {
    name: 'Google Cloud',
    provider: 'vertex',
    note: 'Claude on Google Cloud’s Agent Platform (Vertex).',
    fields: {
      resource: { label: 'Project id', required: true },
      region: { label: 'Region', required: true, placeholder: 'global' },
      key: { label: 'Access token', help: 'Leave it empty to use your application default credentials.' },
      baseUrl: GATEWAY,
    },
  },
  {
    name: 'Microsoft Foundry',
    provider: 'foundry',
    note: 'If your deployments have names of their own, give them under Models.',
    fields: {
      resource: { label: 'Resource', help: 'Its name. Or give its address below.' },
      key: optionalKey('Leave it empty to sign in with Microsoft Entra ID.'),
      baseUrl: GATEWAY,
    },
  },
  {
    name: 'OpenAI',
    provider: 'openai',
    keysUrl: 'https://platform.openai.com/api-keys',
    fields: { key: KEY, baseUrl: { label: 'Address', placeholder: 'https://api.openai.com/v1' } },
  },
  {
    name: 'OpenRouter',
    provider: 'openai-compatible',
    baseUrl: KNOWN_SERVERS.openrouter.baseUrl,
    keysUrl: 'https://openrouter.ai/keys',
    needsModel: true,
    fields: { key: KEY, baseUrl: ADDRESS },
  },
  localServer('Ollama', KNOWN_SERVERS.ollama.baseUrl),
  localServer('LM Studio', KNOWN_SERVERS['lm-studio'].baseUrl),
  localServer('llama.cpp', KNOWN_SERVERS['llama-cpp'].baseUrl),
  {
    name: 'OpenAI-compatible server',
    provider: 'openai-compatible',
    needsModel: true,
    fields: SERVER_FIELDS,
  },
  { name: 'Your own coding agent', provider: 'acp', fields: {} },
];

export function presetOf(account: Account | undefined): Preset {
  const candidates = PRESETS.filter(({ provider }) => provider === account?.provider);
  const preset = candidates.find(({ baseUrl }) => baseUrl === account?.baseUrl) ?? candidates.at(-1);
  return preset ?? ANTHROPIC;
}

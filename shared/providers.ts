import { KNOWN_SERVERS } from './known-servers.ts';
import type { MODEL_ALIASES } from './protocol/model.ts';

// What sets each provider apart. Other code asks a descriptor, and never compares a provider's name.
// A new provider is a descriptor here, and a client in `electron/engine/models/providers/open-provider.ts`.

type FieldName = 'key' | 'baseUrl' | 'region' | 'resource';

/** What the account form asks for, for one way of reaching a provider. */
export interface ProviderForm {
  name: string;
  baseUrl?: string;
  local?: boolean;
  keysUrl?: string;
  note?: string;
  fields: Partial<Record<FieldName, { label: string; required?: boolean; placeholder?: string; help?: string }>>;
}

/** A field without which an account can't work, and what the user is told when it is missing or malformed. */
interface Requirement {
  field: FieldName;
  pattern?: RegExp;
  /** An account with an address of its own, such as a gateway's, can do without it. */
  unlessBaseUrl?: true;
  cause: 'key' | 'region' | 'url' | 'other';
  message: string;
}

interface ProviderDescriptor {
  forms: ProviderForm[];
  requires: Requirement[];
  /** A program that runs whole agents, rather than an API that answers requests. */
  isOutsideAgent?: true;
  hasWebSearch?: true;
  canBeLocal?: true;
  /** It has a batch API. `cachesWholePrompt` says that a request can't keep its own turns out of the cache. */
  batches?: { cachesWholePrompt: boolean };
  /** What each alias means unless the account says otherwise. Without this, the newest Claude of that family. */
  defaultModels?: Record<(typeof MODEL_ALIASES)[number], string>;
  /** It has no usual models, so the user must name one. */
  needsModel?: true;
  /** Users name its models themselves, so any name may be right. */
  hasCustomModelNames?: true;
  /** What it puts before a Claude model's id. */
  claudeIdPrefix?: string;
  /** Its longer names for older Claude models. */
  claudeIds?: Record<string, string>;
  /** A model may go by a name that doesn't say which it is, such as an ARN or a deployment's. */
  hasModelAliases?: true;
  /** A request's whole output limit counts against the quota while it runs. */
  reservesOutputLimit?: true;
  /** A script's Claude id, such as `claude-opus-5-6`, stands for the account's own `opus`. */
  replacesClaudeIds?: true;
  /** The longest reply, where that doesn't depend on the model. */
  maxOutputTokens?: number;
  /** A request can't choose how long its cache entry lives. */
  hasFixedCacheTtl?: true;
  /** Many sellers speak this API, so a price is looked up by the account's address. */
  isPricedByUrl?: true;
}

/** Taken as the longest reply in OpenAI's formats. They need no limit, so at this one none is sent. */
export const OPENAI_MAX_OUTPUT_TOKENS = 128_000;
const OPENAI_FORMAT = {
  replacesClaudeIds: true,
  hasFixedCacheTtl: true,
  maxOutputTokens: OPENAI_MAX_OUTPUT_TOKENS,
} as const;

const KEY = { label: 'API key', required: true };
const ADDRESS = { label: 'Address', required: true };
const GATEWAY = { label: 'Address', help: 'Give one only for a gateway or a private endpoint.' };
const optionalKey = (help: string) => ({ label: 'API key', help });
const SERVER_FIELDS = { baseUrl: ADDRESS, key: optionalKey('Leave it empty if the server needs none.') };
const localServer = (name: string, baseUrl: string) => ({ name, baseUrl, local: true, fields: SERVER_FIELDS });

/** A region or a resource becomes part of the host name to which the key is sent. */
const HOST_LABEL = /^[a-z\d-]+$/i;
const NEEDS_KEY: Requirement = { field: 'key', unlessBaseUrl: true, cause: 'key', message: 'Enter an API key.' };

function needsRegion(example: string): Requirement {
  return { field: 'region', pattern: HOST_LABEL, cause: 'region', message: `Enter a region, such as ${example}.` };
}

const anthropic: ProviderDescriptor = {
  batches: { cachesWholePrompt: false },
  hasWebSearch: true,
  canBeLocal: true,
  requires: [NEEDS_KEY],
  forms: [
    {
      name: 'Anthropic',
      keysUrl: 'https://platform.claude.com/settings/keys',
      fields: {
        key: KEY,
        baseUrl: { label: 'Address', placeholder: 'https://api.anthropic.com', help: 'Change it only for a gateway.' },
      },
    },
  ],
};

const bedrock: ProviderDescriptor = {
  claudeIdPrefix: 'global.anthropic.',
  claudeIds: {
    'claude-haiku-4-5': 'claude-haiku-4-5-20251001-v1:0',
    'claude-sonnet-4': 'claude-sonnet-4-20250514-v1:0',
    'claude-sonnet-4-5': 'claude-sonnet-4-5-20250929-v1:0',
    'claude-opus-4-5': 'claude-opus-4-5-20251101-v1:0',
    'claude-opus-4-6': 'claude-opus-4-6-v1',
  },
  hasModelAliases: true,
  reservesOutputLimit: true,
  requires: [needsRegion('us-east-1')],
  forms: [
    {
      name: 'Amazon Bedrock',
      fields: {
        region: { label: 'Region', required: true, placeholder: 'us-east-1' },
        resource: { label: 'AWS profile', placeholder: 'default' },
        key: optionalKey('Leave it empty to use your usual AWS credentials.'),
        baseUrl: GATEWAY,
      },
    },
  ],
};

const vertex: ProviderDescriptor = {
  claudeIds: {
    'claude-haiku-4-5': 'claude-haiku-4-5@20251001',
    'claude-sonnet-4': 'claude-sonnet-4@20250514',
    'claude-sonnet-4-5': 'claude-sonnet-4-5@20250929',
    'claude-opus-4-5': 'claude-opus-4-5@20251101',
  },
  hasWebSearch: true,
  requires: [
    needsRegion('global'),
    { field: 'resource', cause: 'other', message: "Enter the Google Cloud project's id." },
  ],
  forms: [
    {
      name: 'Google Cloud',
      note: 'Claude on Google Cloud’s Agent Platform (Vertex).',
      fields: {
        resource: { label: 'Project id', required: true },
        region: { label: 'Region', required: true, placeholder: 'global' },
        key: { label: 'Access token', help: 'Leave it empty to use your application default credentials.' },
        baseUrl: GATEWAY,
      },
    },
  ],
};

const foundry: ProviderDescriptor = {
  hasWebSearch: true,
  hasCustomModelNames: true,
  hasModelAliases: true,
  requires: [
    {
      field: 'resource',
      pattern: HOST_LABEL,
      unlessBaseUrl: true,
      cause: 'url',
      message: "Enter the Foundry resource's name, or its URL.",
    },
  ],
  forms: [
    {
      name: 'Microsoft Foundry',
      note: 'If your deployments have names of their own, give them under Models.',
      fields: {
        resource: { label: 'Resource', help: 'Its name. Or give its address below.' },
        key: optionalKey('Leave it empty to sign in with Microsoft Entra ID.'),
        baseUrl: GATEWAY,
      },
    },
  ],
};

const openai: ProviderDescriptor = {
  ...OPENAI_FORMAT,
  batches: { cachesWholePrompt: true },
  hasWebSearch: true,
  defaultModels: { haiku: 'gpt-6-luna', sonnet: 'gpt-6.2-sol', opus: 'gpt-6.3-astra', fable: 'gpt-6.3-astra' },
  requires: [NEEDS_KEY],
  forms: [
    {
      name: 'OpenAI',
      keysUrl: 'https://platform.openai.com/api-keys',
      fields: { key: KEY, baseUrl: { label: 'Address', placeholder: 'https://api.openai.com/v1' } },
    },
  ],
};

const openaiCompatible: ProviderDescriptor = {
  ...OPENAI_FORMAT,
  canBeLocal: true,
  needsModel: true,
  hasCustomModelNames: true,
  isPricedByUrl: true,
  requires: [{ field: 'baseUrl', cause: 'url', message: "Enter the server's URL, such as http://127.0.0.1:11434/v1." }],
  forms: [
    {
      name: 'OpenRouter',
      baseUrl: KNOWN_SERVERS.openrouter.baseUrl,
      keysUrl: 'https://openrouter.ai/keys',
      fields: { key: KEY, baseUrl: ADDRESS },
    },
    localServer('Ollama', KNOWN_SERVERS.ollama.baseUrl),
    localServer('LM Studio', KNOWN_SERVERS['lm-studio'].baseUrl),
    localServer('llama.cpp', KNOWN_SERVERS['llama-cpp'].baseUrl),
    { name: 'OpenAI-compatible server', fields: SERVER_FIELDS },
  ],
};

const acp: ProviderDescriptor = {
  isOutsideAgent: true,
  hasCustomModelNames: true,
  defaultModels: { haiku: 'haiku', sonnet: 'sonnet', opus: 'opus', fable: 'fable' },
  requires: [],
  forms: [{ name: 'Your own coding agent', fields: {} }],
};

/** In the order in which the account form offers them. Account files store these keys. */
export const PROVIDERS = { anthropic, bedrock, vertex, foundry, openai, 'openai-compatible': openaiCompatible, acp };

/** What a request costs in a batch, as a share of its live price. */
export const BATCH_PRICE_FACTOR = 0.5;

/** A server on the user's own machine speaks a provider's format, but has no batches. */
export const batchesOf = ({ provider, local }: { provider: keyof typeof PROVIDERS; local: boolean }) =>
  local ? undefined : PROVIDERS[provider].batches;

export const PROVIDER_KINDS = Object.keys(PROVIDERS) as (keyof typeof PROVIDERS)[];

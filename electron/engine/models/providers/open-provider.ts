import { Problem } from '../../../../shared/problem.ts';
import { ENVIRONMENT_ACCOUNT } from '../accounts/account-form.ts';
import { claudeModel } from '../pricing/catalog.ts';
import { messagesProvider, type MessagesClient } from './messages.ts';
import { NO_KEY, withoutHeadersIn, type Credentials, type Network, type Provider, type Transport } from './provider.ts';
import type { ProviderKind } from '../../../../shared/protocol/account.ts';
import type { OpenAI } from 'openai';

type Open = (credentials: Credentials, transport: Transport) => Promise<Provider>;

/** Each loads its SDK only when an account needs it. Key and URL are always passed, so that the SDK takes neither from the environment. */
const OPENERS: Record<ProviderKind, Open> = {
  async anthropic(credentials, transport) {
    const client = await anthropicClient(credentials, messagesOptions(credentials, transport));
    const batches = async () => (await import('../batches/anthropic-batches.ts')).anthropicBatches(client);
    return { ...messagesProvider(client, { takesBytes: true }), batches };
  },
  bedrock: messagesApi(async (...given) => (await import('./bedrock.ts')).bedrockClient(...given), bedrockVersion),
  vertex: messagesApi(async (...given) => (await import('./vertex.ts')).vertexClient(...given)),
  foundry: messagesApi(async (...given) => (await import('./foundry.ts')).foundryClient(...given)),
  openai: openaiApi(async () => (await import('./responses.ts')).responsesProvider),
  'openai-compatible': openaiApi(async () => (await import('./chat-completions.ts')).chatProvider),
  async acp({ account }) {
    const message = `${account.name} is a coding agent, which takes whole tasks. Choose a model account for this.`;
    throw new Problem('outside-account', message);
  },
};

export async function openProvider(credentials: Credentials & Pick<Network, 'fetch'>): Promise<Provider> {
  const { account, env } = credentials;
  // Loaded late, since `node:http` is slow to load and many commands send no request.
  const { createFetch } = await import('../http.ts');
  // A proxy can't reach a server on the user's own machine.
  const fetch = credentials.fetch ?? createFetch(account.local ? { ...env, no_proxy: '*' } : env);
  return OPENERS[account.provider](credentials, { fetch, maxRetries: 0, logLevel: 'off' });
}

function messagesApi(
  openClient: (...given: Parameters<Open>) => Promise<MessagesClient>,
  headersFor?: (modelId: string) => Record<string, string>,
): Open {
  return async (credentials, transport) =>
    messagesProvider(await openClient(credentials, messagesOptions(credentials, transport)), { headersFor });
}

function messagesOptions({ env }: Credentials, transport: Transport) {
  const defaultHeaders = withoutHeadersIn(env.ANTHROPIC_CUSTOM_HEADERS);
  // The transport times a silent stream, for all SDKs alike.
  return { ...transport, defaultHeaders, streamIdleTimeout: null, openTelemetry: false };
}

/** Bedrock takes the SDK's own API version only for Claude 4.7 and later. An ARN may stand for any model. */
function bedrockVersion(modelId: string): Record<string, string> {
  return (claudeModel(modelId)?.version ?? 0) >= 4.7 ? {} : { 'anthropic-version': 'bedrock-2023-05-31' };
}

function openaiApi(loadFormat: () => Promise<(client: OpenAI) => Provider>): Open {
  return async (credentials, transport) => {
    const client = (await import('./openai.ts')).openaiClient(credentials, transport);
    return (await loadFormat())(client);
  };
}

async function anthropicClient({ account, key = NO_KEY, env }: Credentials, transport: Transport) {
  const { Anthropic } = await import('@anthropic-ai/sdk');
  // The SDK adds the version, which people often paste as part of the URL.
  const baseURL = account.baseUrl?.replace(/\/v1$/, '') ?? 'https://api.anthropic.com';
  const saved = { ...withoutHeadersIn(env.ANTHROPIC_CUSTOM_HEADERS), authorization: `Bearer ${key}` };
  const defaultHeaders = account.name === ENVIRONMENT_ACCOUNT ? {} : saved;
  return new Anthropic({ ...transport, baseURL, apiKey: key, defaultHeaders });
}

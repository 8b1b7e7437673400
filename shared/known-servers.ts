import type { Account } from './protocol/account.ts';

const server = (baseUrl: string, local: boolean) => ({ provider: 'openai-compatible', baseUrl, local }) as const;

/** OpenAI-compatible servers, at their usual addresses. None is contacted until the user picks it. */
export const KNOWN_SERVERS = {
  ollama: server('http://127.0.0.1:11434/v1', true),
  'lm-studio': server('http://127.0.0.1:1234/v1', true),
  'llama-cpp': server('http://127.0.0.1:8080/v1', true),
  openrouter: server('https://openrouter.ai/api/v1', false),
} satisfies Record<string, Partial<Account>>;

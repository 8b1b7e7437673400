import type { Account } from '../../../shared/protocol/account.ts';
import type { Env } from '../../config/places.ts';
import type { ModelReply, ModelRequest } from '../contract.ts';
import type { Fetch } from '../http.ts';

export type CacheTtl = '5m' | '1h';

/** `input` leaves out both cache counts. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  searches: number;
}

export const noTokens = (): Tokens => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, searches: 0 });

export interface ProviderCall {
  request: ModelRequest;
  cacheTtl: CacheTtl;
  /** Offers the provider's own search tool. */
  webSearch: boolean;
  signal: AbortSignal;
  idleTimeoutMs: number;
  /** Filled in as the reply reports them, so that one which breaks off is still charged. */
  tokens: Tokens;
  onHeaders: (headers: Headers) => void;
  /** For every event but a ping: the visible text so far, and how many characters of any kind the event brought. */
  onOutput: (text: string, characters: number) => void;
}

export type ProviderReply = Omit<ModelReply, 'usage'>;

/** One wire format. It makes one request, retries nothing, and lets its SDK's errors through. */
export interface Provider {
  stream: (call: ProviderCall) => Promise<ProviderReply>;
}

export interface Credentials {
  account: Account;
  key: string | undefined;
  env: Env;
}

/** What every SDK client is built with. The governor owns retries. */
export interface Transport {
  fetch: Fetch;
  maxRetries: 0;
  logLevel: 'off';
}

/** Given to a server that wants no key, so that the SDK doesn't go looking for one of the user's. */
export const NO_KEY = 'none';

/** A fault that shows in the stream itself, of which the SDKs throw nothing. */
export class StreamFault extends Error {
  readonly kind: 'cut' | 'contextFull';

  constructor(kind: StreamFault['kind']) {
    super(kind === 'cut' ? 'The reply broke off before its end.' : "The model's context is full.");
    this.kind = kind;
  }
}

export function requestOptions({ signal, idleTimeoutMs }: ProviderCall) {
  return { signal, fetchOptions: { redirect: 'manual' as const, idleTimeoutMs } };
}

/** The SDKs add headers from such a variable to every request. They may hold another account's key, so each is unset. */
export function withoutHeadersIn(variable = ''): Record<string, null> {
  const names = variable.match(/^[^:\n]+(?=:)/gm) ?? [];
  return Object.fromEntries(
    names.filter((name) => !/^\s*authorization\s*$/i.test(name)).map((name) => [name.trim(), null]),
  );
}

/** OpenAI's formats count cached tokens as part of the input. */
export function meterInclusive(
  tokens: Tokens,
  input = 0,
  output = 0,
  cache?: { cached_tokens?: number; cache_write_tokens?: number } | null,
): void {
  tokens.cacheRead = cache?.cached_tokens ?? 0;
  tokens.cacheWrite = cache?.cache_write_tokens ?? 0;
  tokens.input = Math.max(0, input - tokens.cacheRead - tokens.cacheWrite);
  tokens.output = output;
}

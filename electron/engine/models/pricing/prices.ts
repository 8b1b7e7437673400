import type { Account } from '../../../../shared/protocol/account.ts';
import { NO_USAGE, type TokenCounts, type Usage } from '../../../../shared/usage.ts';
import type { Settings } from '../../config/settings/settings-shape.ts';
import { CACHE_WRITE_FACTOR, claudeModel, factsOf, type ModelFacts, type Price } from './catalog.ts';
import type { CacheTtl, Tokens } from '../providers/provider.ts';
import { modelIdOn } from '../accounts/selection.ts';

const FREE: Price = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const SEARCH_USD = 0.01;
const HOUR_CACHE_WRITE_FACTOR = 2;

export type PriceAt = ModelFacts['priceAt'];

/**
 * What a model costs on an account, by the size of the prompt. The user's own price comes before the list's. If it
 * leaves out the cache's rates, cached tokens get no discount.
 */
export function pricing(
  account: Account,
  id: string,
  facts: ModelFacts,
  overrides: Settings['prices'],
  ttl: CacheTtl,
): PriceAt {
  const priceAt = ownPrice(id, overrides) ?? (account.local ? () => FREE : facts.priceAt);
  if (ttl === '5m') return priceAt;
  return (promptTokens) => {
    const price = priceAt(promptTokens);
    return price && { ...price, cacheWrite: price.input * HOUR_CACHE_WRITE_FACTOR };
  };
}

function ownPrice(id: string, overrides: Settings['prices']): PriceAt | undefined {
  const name = [id, claudeModel(id)?.id ?? id].find((candidate) => Object.hasOwn(overrides, candidate));
  const own = name === undefined ? undefined : overrides[name];
  if (!own) return undefined;
  const { input, output, cacheRead = input, cacheWrite = input * CACHE_WRITE_FACTOR } = own;
  return () => ({ input, output, cacheRead, cacheWrite });
}

/** For a forecast that is made before there is any account. */
const LIST_ACCOUNT: Account = { name: '', provider: 'anthropic', models: {}, local: false };

export const anthropicId = (model: string): string => modelIdOn(LIST_ACCOUNT, model);

export const anthropicListPrice = (model: string): PriceAt => factsOf(LIST_ACCOUNT, anthropicId(model)).priceAt;

/**
 * Prices all the requests of one agent together, for a forecast. Their sum would overstate the price tier, which goes by
 * a single request, so the tier is that of the agent's context: its prompt, or all that it wrote to the cache.
 */
export function usageOfAgent(counts: TokenCounts, priceAt: PriceAt, promptTokens: number): Usage {
  const { inputTokens: input, outputTokens: output, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite } = counts;
  const contextTokens = Math.max(promptTokens, cacheWrite);
  return usageOf({ input, output, cacheRead, cacheWrite, searches: 0 }, () => priceAt(contextTokens));
}

/** The one place where tokens become money. */
export function usageOf(tokens: Tokens, priceAt: PriceAt): Usage {
  const { input, output, cacheRead, cacheWrite, searches } = tokens;
  const counts = { inputTokens: input, outputTokens: output, cacheReadTokens: cacheRead, cacheWriteTokens: cacheWrite };
  const promptTokens = input + cacheRead + cacheWrite;
  const price = priceAt(promptTokens);
  if (!price) return { ...NO_USAGE, ...counts, costUsd: searches * SEARCH_USD, unpricedTokens: promptTokens + output };
  const prompt = input * price.input + cacheRead * price.cacheRead + cacheWrite * price.cacheWrite;
  return {
    ...counts,
    costUsd: (prompt + output * price.output) / 1e6 + searches * SEARCH_USD,
    savedUsd: (promptTokens * price.input - prompt) / 1e6,
    unpricedTokens: 0,
  };
}

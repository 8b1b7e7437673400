import { cappedUsd, type Quote } from './cap-balance.ts';
import type { Expectation } from './expectations.ts';
import { type PriceAt, usageOf } from '../pricing/prices.ts';
import { type Limits, noTokens, type Tokens } from '../providers/provider.ts';

/** However small its share, a request waits for this much room. */
export const FLOOR_OUTPUT_TOKENS = 2048;
/** With nothing else in flight, the last of a cap may go to a reply this short. */
const LEAST_OUTPUT_TOKENS = 512;
/** Room for a long file, yet a quarter of the usual limit. */
const MODEST_OUTPUT_TOKENS = 16_384;
/** A reply that was cut off is asked for again with this many times the room. */
export const AFTER_CUT = { least: 2, wanted: 8 };
const MAX_SEARCHES = 5;
/** Allowed for one search's results. No provider lets a request limit them. */
const TOKENS_PER_SEARCH = 20_000;

/** What decides how much one request can cost. */
export interface CostBasis {
  priceAt: PriceAt;
  webSearch: boolean;
  promptTokens: number;
  /** The longest reply that the model can give. */
  maxOutputTokens: number;
  /** The limit at which this request's last reply was cut off, or 0. */
  cutAtTokens: number;
  expectation: Expectation;
  width: number;
}

function worstCaseUsd(basis: CostBasis, output: number, searches: number): number {
  // After each search the model reads the prompt again, with all the results so far.
  const prompt = (searches + 1) * (basis.promptTokens + (searches * TOKENS_PER_SEARCH) / 2);
  // A provider may drop any cache entry at any time, so none is counted on here.
  const prompts = [
    { ...noTokens(), cacheWrite: prompt },
    { ...noTokens(), input: prompt },
    basis.expectation.oversized,
  ];
  const costs = prompts.map((tokens) => usageOf({ ...tokens, output, searches }, basis.priceAt));
  return Math.max(...costs.map(cappedUsd));
}

/** What a request can still cost once the provider has counted its prompt, most of which is usually a cache read. */
export function mostUsdAfterPrompt({ priceAt }: CostBasis, counted: Tokens, { outputTokens }: Limits): number {
  const usdWith = (output: number) => cappedUsd(usageOf({ ...counted, output }, priceAt));
  return usdWith(outputTokens) - usdWith(counted.output);
}

/** How much less than its worst case a request costs if that many of its tokens are still in the cache. */
export function savingIfWarm({ priceAt, promptTokens }: CostBasis, warmTokens: number): number {
  const usdWith = (cacheRead: number) =>
    cappedUsd(usageOf({ ...noTokens(), cacheRead, cacheWrite: promptTokens - cacheRead }, priceAt));
  return usdWith(0) - usdWith(warmTokens);
}

function outputRange({ maxOutputTokens, cutAtTokens, expectation }: CostBasis) {
  const usual = expectation.seenOutput ?? 0;
  return {
    least: Math.min(maxOutputTokens, Math.ceil(Math.max(LEAST_OUTPUT_TOKENS, usual, cutAtTokens * AFTER_CUT.least))),
    wanted: Math.min(
      maxOutputTokens,
      Math.ceil(Math.max(FLOOR_OUTPUT_TOKENS, usual * 2, cutAtTokens * AFTER_CUT.wanted)),
    ),
  };
}

export function quoteFor(basis: CostBasis): Quote {
  const { least, wanted } = outputRange(basis);
  const searches = basis.webSearch ? MAX_SEARCHES : 0;
  return {
    leastUsd: worstCaseUsd(basis, least, Math.min(1, searches)),
    wantedUsd: worstCaseUsd(basis, wanted, searches),
    mostUsd: worstCaseUsd(basis, basis.maxOutputTokens, searches),
    width: basis.width,
    unpriced: basis.priceAt(basis.promptTokens) === null,
  };
}

/** For a provider that counts the whole limit against its quota. A reply that is cut off there is asked for again with more. */
export function modestLimits(basis: CostBasis, limits: Limits): Limits {
  const enough = Math.max(MODEST_OUTPUT_TOKENS, outputRange(basis).wanted);
  return { ...limits, outputTokens: Math.min(limits.outputTokens, enough) };
}

/** The widest limits under which the request can't cost more than `usd`. */
export function limitsWithin(basis: CostBasis, usd: number): Limits {
  const { wanted, least } = outputRange(basis);
  let searches = basis.webSearch ? MAX_SEARCHES : 0;
  while (searches > 1 && worstCaseUsd(basis, wanted, searches) > usd) searches--;
  const mostUsd = worstCaseUsd(basis, basis.maxOutputTokens, searches);
  if (mostUsd <= usd) return { outputTokens: basis.maxOutputTokens, searches };
  const promptUsd = worstCaseUsd(basis, 0, searches);
  const outputTokens = Math.floor((basis.maxOutputTokens * (usd - promptUsd)) / (mostUsd - promptUsd));
  return { outputTokens: Math.max(least, outputTokens), searches };
}

import type { Clock } from '../../system/clock.ts';
import type { RequestShape } from '../cache/request-shape.ts';
import { usageOf } from '../pricing/prices.ts';
import { RunningCharge } from '../pricing/running-charge.ts';
import { type Limits, promptTokensOf } from '../providers/provider.ts';
import type { Caps, Reservation } from './caps.ts';
import { type CostBasis, mostUsdAfterPrompt, savingIfWarm } from './worst-case.ts';

/** Near a cap, other requests wait this long at most for money that is held only in case of a cache miss. */
const MISS_HELD_MS = 20_000;

interface Sent {
  reservation: Reservation;
  cost: CostBasis;
  shape: RequestShape;
  limits: Limits;
  /** How many of the prompt's tokens should be in the provider's cache. */
  warmTokens: number;
}

/**
 * Charges a request as it streams. Its reservation covers a cache miss, and that part is freed once the provider has
 * counted the prompt, or has been silent for long. Call `endSilence` when the provider answers, or the request fails.
 */
export function chargeRequest(caps: Caps, clock: Clock, { reservation, cost, shape, limits, warmTokens }: Sent) {
  const charge: RunningCharge = new RunningCharge({
    clock,
    estimatedPromptTokens: shape.tokens,
    charactersPerToken: shape.charactersPerToken,
    maxOutputTokens: limits.outputTokens,
    price: (tokens) => usageOf(tokens, cost.priceAt),
    charge(usage) {
      // After each search the prompt is counted again.
      const isCounted = !cost.webSearch && promptTokensOf(charge.tokens) > 0;
      caps.charge(reservation, usage, isCounted ? mostUsdAfterPrompt(cost, charge.tokens, limits) : Infinity);
    },
  });
  const trustCache = () => caps.free(reservation, savingIfWarm(cost, warmTokens));
  return { charge, endSilence: warmTokens > 0 ? clock.after(MISS_HELD_MS, trustCache) : () => undefined };
}

import type { Usage } from '../../../../shared/usage.ts';
import { cappedUsd } from '../limits/cap-balance.ts';
import type { Caps } from '../limits/caps.ts';
import type { SendContext } from '../contract.ts';
import { phaseKey } from '../limits/expectations.ts';

/** Set aside for an outside agent's first request, where its phase has reported none yet. */
const FIRST_STEP_USD = 1;
const LEAST_STEP_USD = 0.001;
/** A step may write a longer reply than any before it. */
const HEADROOM = 2;
/** The dearest list price for writing a token to the cache. */
const MOST_USD_PER_TOKEN = 12.5 / 1_000_000;
const MAX_PHASES_KEPT = 1000;

export interface OutsideSpending {
  charge: (usage: Usage) => void;
  /** Throws the `blocked` error unless the caps have room for another step, even a dear one. */
  beforeStep: () => void;
  close: () => Promise<void>;
}

/** An outside agent makes its own requests and reports their cost afterwards, so it is held to the caps step by step. */
export function createOutsideSpending(caps: Caps): (context: SendContext) => Promise<OutsideSpending> {
  const dearestSteps = new Map<string, { usd: number; usdPerToken: number }>();
  return async (context) => {
    if (dearestSteps.size > MAX_PHASES_KEPT) dearestSteps.clear();
    const key = phaseKey(context.payer);
    const dearest = () => dearestSteps.get(key) ?? { usd: 0, usdPerToken: 0 };
    let contextTokens = 0;
    // A first step finds nothing in the cache, so its rate tells what the grown context would cost after a miss.
    const missUsd = () => contextTokens * Math.min(MOST_USD_PER_TOKEN, dearest().usdPerToken);
    const stepUsd = () => Math.max(LEAST_STEP_USD, dearest().usd * HEADROOM, dearest().usd + missUsd());
    const reservation = await caps.reserve(() => {
      const wantedUsd = dearestSteps.has(key) ? stepUsd() : FIRST_STEP_USD;
      return { leastUsd: stepUsd(), wantedUsd, mostUsd: wantedUsd, width: 1, unpriced: false };
    }, context);
    let isCovered = true;
    function beforeStep(): void {
      if (!isCovered) caps.renew(reservation, stepUsd());
      isCovered = true;
    }
    return {
      charge(usage) {
        caps.charge(reservation, usage);
        contextTokens = usage.inputTokens || contextTokens;
        const usd = cappedUsd(usage);
        const usdPerToken = Math.max(dearest().usdPerToken, contextTokens && usd / contextTokens);
        dearestSteps.set(key, { usd: Math.max(dearest().usd, usd), usdPerToken });
        // Two cost reports with no tool call between them show that the agent makes requests without waiting for us.
        beforeStep();
        isCovered = false;
      },
      beforeStep,
      close: () => caps.release(reservation),
    };
  };
}

import { formatTokens, formatUsd } from '../../../../shared/format.ts';
import type { Usage } from '../../../../shared/usage.ts';
import type { BatchHold } from '../../store/batches.ts';
import type { Reserved } from '../../store/reservations.ts';
import { ModelError } from '../contract.ts';

/** Where no price is known, 5 million tokens stand in for $25. */
const STAND_IN_USD_PER_TOKEN = 25 / 5_000_000;
/** Sums of prices differ in their last digits with the order of adding. */
const ROUNDING_USD = 1e-9;

/** What some usage counts for against a cap. */
export const cappedUsd = ({ costUsd, unpricedTokens }: Usage): number =>
  costUsd + unpricedTokens * STAND_IN_USD_PER_TOKEN;

/** What a request asks to have set aside for it. */
export interface Quote {
  /** With less than this it is not worth sending. */
  leastUsd: number;
  /** If less than this is free, it waits for the requests in flight, which may cost less than they reserved. */
  wantedUsd: number;
  /** Its worst case with no limit lowered. */
  mostUsd: number;
  /** How many requests of its run or conversation may be in flight at once. */
  width: number;
  unpriced: boolean;
}

/** One spending cap, with what has been spent and reserved under it. */
export interface CapBalance {
  kind: 'runCap' | 'dailyCap';
  capUsd: number;
  spent: Usage;
  reserved: Reserved;
}

/** What a run's stored batches can still cost. `isFollowed` says that this process is waiting for them. */
export type Hold = BatchHold & { isFollowed: boolean };

/**
 * A batch that this process isn't following counts as spent. Requests would otherwise wait for ever for it to free
 * money.
 */
export function withHolds(balance: CapBalance, holds: Hold[]): CapBalance {
  const [spent, reserved] = [{ ...balance.spent }, { ...balance.reserved }];
  for (const { usd, requests, isFollowed } of holds) {
    if (isFollowed) Object.assign(reserved, { usd: reserved.usd + usd, requests: reserved.requests + requests });
    else spent.costUsd += usd;
  }
  return { ...balance, spent, reserved };
}

export const leftOf = ({ capUsd, spent }: CapBalance): number => capUsd - cappedUsd(spent) + ROUNDING_USD;

/** How much of a balance the request may have now; `undefined` if it should wait for the requests in flight. */
export function shareOf(balance: CapBalance, quote: Quote): number | undefined {
  const { usd, requests } = balance.reserved;
  const leftUsd = leftOf(balance);
  if (requests > 0 && leftUsd - usd < quote.wantedUsd) return undefined;
  // One run takes half of the day at most, so that other runs and the conversation don't have to wait for it.
  const width = Math.max(quote.width * (balance.kind === 'dailyCap' ? 2 : 1), requests + 1);
  // The other agents' next prompts have to be paid for too, so a share leaves room for one more like this.
  const shareUsd = leftUsd / width - (quote.width > 1 ? quote.leastUsd : 0);
  return Math.min(Math.max(shareUsd, quote.wantedUsd), quote.mostUsd, leftUsd - usd);
}

export function capReached(
  { kind, capUsd, spent }: CapBalance,
  quote?: Pick<Quote, 'leastUsd' | 'unpriced'>,
): ModelError {
  const cap = `${kind === 'runCap' ? "this run's cap" : 'the daily cap'} of ${formatUsd(capUsd)}`;
  const pausing = (message: string) =>
    new ModelError({ kind: 'blocked', pause: { kind, message, requestUsd: quote?.leastUsd } }, message);
  if (quote?.unpriced || spent.unpricedTokens > 0) {
    const tokens = formatTokens(Math.round(capUsd / STAND_IN_USD_PER_TOKEN));
    const why = `A model's price is unknown, so ${tokens} tokens stand in for ${cap}, and the next request could pass that.`;
    return pausing(`${why} Set the model's price, or raise the cap, to go on.`);
  }
  const next = quote?.leastUsd
    ? `The next request, which could cost ${formatUsd(quote.leastUsd)},`
    : 'The next request';
  return pausing(`${next} would pass ${cap}. Raise the cap to go on.`);
}

import type { Clock } from '../../system/clock.ts';

export interface Demand {
  inputTokens: number;
  outputTokens: number;
  /** It only keeps a cache entry alive, and is of no use once that has expired. */
  isTouch?: true;
}

interface Dimension {
  /** The header that gives the limit a minute, then the one that gives what remains. */
  headers: [string, string];
  amount: (demand: Demand) => number;
}

const anthropic = (name: string, amount: Dimension['amount']): Dimension => ({
  headers: [`anthropic-ratelimit-${name}-limit`, `anthropic-ratelimit-${name}-remaining`],
  amount,
});
const openai = (name: string, amount: Dimension['amount']): Dimension => ({
  headers: [`x-ratelimit-limit-${name}`, `x-ratelimit-remaining-${name}`],
  amount,
});

const REQUESTS = [anthropic('requests', () => 1), openai('requests', () => 1)];
const DIMENSIONS = [
  ...REQUESTS,
  anthropic('input-tokens', (demand) => demand.inputTokens),
  anthropic('output-tokens', (demand) => demand.outputTokens),
  openai('tokens', (demand) => demand.inputTokens + demand.outputTokens),
];

/** Left unused, because requests don't arrive in quite the order and at quite the times that they were sent. */
const HEADROOM = 0.1;
/** A request that overtook others reads too high, so a reading above our own count moves it only this far. */
const TRUST_IN_GOOD_NEWS = 0.05;

/** Our copy of one of the provider's token buckets. It limits nothing until a reply has described it. */
class Bucket {
  readonly #dimension: Dimension;
  readonly #clock: Clock;
  #perMs = 0;
  #capacity = 0;
  #level = 0;
  #levelAt = 0;
  #taken = 0;
  #takenAtReading = 0;

  constructor(dimension: Dimension, clock: Clock) {
    this.#clock = clock;
    this.#dimension = dimension;
  }

  waitMs(demand: Demand, now: number): number {
    if (this.#perMs === 0) return 0;
    const needed = Math.min(this.#capacity, this.#dimension.amount(demand) + this.#capacity * HEADROOM);
    return (needed - this.#levelBy(now)) / this.#perMs;
  }

  /** Whether it would still be half full with one taken. */
  hasSpare(now: number): boolean {
    return this.#perMs === 0 || this.#levelBy(now) - 1 >= this.#capacity / 2;
  }

  take(demand: Demand, now: number): (headers: Headers) => void {
    const amount = this.#dimension.amount(demand);
    this.#level = this.#levelBy(now) - amount;
    this.#levelAt = now;
    const taken = (this.#taken += amount);
    return (headers) => {
      const [limit = 0, remaining = NaN] = this.#dimension.headers.map((name) => parseFloat(headers.get(name) ?? ''));
      if (!(limit > 0 && remaining >= 0) || taken < this.#takenAtReading) return;
      const ours = this.#perMs === 0 ? Infinity : this.#levelBy(this.#clock.steadyNow());
      this.#takenAtReading = taken;
      this.#perMs = limit / 60_000;
      this.#capacity = Math.min(limit, Math.max(this.#capacity, remaining + amount));
      // The reading is of the moment when this request arrived; later ones have drawn on it since.
      const theirs = remaining - (this.#taken - taken) + (this.#clock.steadyNow() - now) * this.#perMs;
      this.#level = theirs < ours ? theirs : ours + (theirs - ours) * TRUST_IN_GOOD_NEWS;
      this.#levelAt = this.#clock.steadyNow();
    };
  }

  #levelBy(now: number): number {
    return Math.min(this.#capacity, this.#level + (now - this.#levelAt) * this.#perMs);
  }
}

/** Paces requests by the rate-limit headers, so that few are refused. */
export function createRateBuckets(clock: Clock) {
  const buckets = DIMENSIONS.map((dimension) => new Bucket(dimension, clock));
  const requests = buckets.slice(0, REQUESTS.length);
  return {
    /** Whether one more request, of no tokens, would delay nobody. */
    hasSpareRequests: (now: number): boolean => requests.every((bucket) => bucket.hasSpare(now)),
    waitMs: (demand: Demand, now: number): number => Math.max(...buckets.map((bucket) => bucket.waitMs(demand, now))),
    /** Give the reply's headers to what it returns. */
    take(demand: Demand, now: number): (headers: Headers) => void {
      const readers = buckets.map((bucket) => bucket.take(demand, now));
      return (headers) => readers.forEach((read) => read(headers));
    },
  };
}

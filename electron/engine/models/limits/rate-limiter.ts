import type { Clock } from '../../system/clock.ts';
import { createRateBuckets, type Demand } from './rate-buckets.ts';
import type { SendContext, Wait } from '../contract.ts';
import { Health } from './retries.ts';
import { waitFor } from './waiting.ts';

/** Timers stand still while a machine sleeps, so a long wait looks at the clock this often. */
const CLOCK_CHECK_MS = 30_000;
const MAX_PATIENCE = 64;
const QUEUED: Wait = { kind: 'slot', why: "Waiting for the account's rate limit", until: null };

export interface Slot {
  readLimits: (headers: Headers) => void;
  /** `refused` is the provider's signal to send less at once. */
  release: (outcome: 'served' | 'refused' | 'other') => void;
}

interface Waiter {
  demand: Demand;
  context: SendContext;
  admit: (slot: Slot) => void;
  turnAway: (reason: unknown) => void;
}

/** Decides when each request to one model on one account may go, across all of a process's runs. */
export class RateLimiter {
  readonly health;
  readonly #clock;
  readonly #buckets;
  readonly #conversations = new Set<Waiter>();
  readonly #agents = new Set<Waiter>();
  /** Those of the agents' requests that only keep a cache warm. */
  readonly #touches = new Set<Waiter>();
  #inFlight = 0;
  /** Each run keeps to its own setting; this only ever lowers it. */
  #concurrency = Infinity;
  /** How many requests must be served after a refusal before concurrency grows again. */
  #patience = 0;
  #servedSinceRefusal = Infinity;
  #sharedWait: (Wait & { until: number }) | undefined;
  #cancelTimer: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.health = new Health(clock);
    this.#buckets = createRateBuckets(clock);
  }

  async acquire(demand: Demand, context: SendContext): Promise<Slot> {
    const isFirst = this.#conversations.size + this.#agents.size === 0;
    if (isFirst && this.#waitMs(demand) <= 0 && this.#hasRoom(context)) return this.#start(demand);
    context.onWait?.(this.sharedWait() ?? QUEUED);
    const queue = context.payer.run ? this.#agents : this.#conversations;
    let granted: Slot | undefined;
    try {
      return await waitFor<Slot>(context, (resolve, turnAway) => {
        const waiter = { demand, context, turnAway, admit: (slot: Slot) => resolve((granted = slot)) };
        queue.add(waiter);
        if (demand.isTouch) this.#touches.add(waiter);
        this.#admit();
        return () => {
          this.#touches.delete(waiter);
          if (queue.delete(waiter)) this.#afterLeaving();
        };
      });
    } catch (reason) {
      // Admitted in the very tick in which it was aborted.
      granted?.release('other');
      throw reason;
    }
  }

  /** The wait that delays every request now, if there is one. */
  sharedWait(): (Wait & { until: number }) | undefined {
    return this.#sharedWait && this.#sharedWait.until > this.#clock.steadyNow() ? this.#sharedWait : undefined;
  }

  /** Nothing starts before the wait is over. */
  delayAll(wait: Wait & { until: number }): void {
    if (this.#sharedWait && this.#sharedWait.until >= wait.until) return;
    this.#sharedWait = wait;
    for (const { context } of [...this.#conversations, ...this.#agents]) context.onWait?.(wait);
  }

  /** For a fault that every waiting request would meet too. */
  turnAwayAll(reason: unknown): void {
    for (const waiter of [...this.#conversations, ...this.#agents]) waiter.turnAway(reason);
    this.#conversations.clear();
    this.#agents.clear();
    this.#cancelTimer?.();
  }

  /** Once nobody waits for a usage limit, the next request asks again: the user may have raised it. */
  #afterLeaving(): void {
    if (this.#conversations.size + this.#agents.size === 0 && this.#sharedWait?.kind === 'limit')
      this.#sharedWait = undefined;
    this.#admit();
  }

  #waitMs(demand: Demand): number {
    const now = this.#clock.steadyNow();
    return Math.max((this.#sharedWait?.until ?? 0) - now, this.#buckets.waitMs(demand, now));
  }

  /** The user is waiting on a conversation, so it never queues behind an agent's long reply. */
  #hasRoom({ payer }: SendContext): boolean {
    return !payer.run || this.#inFlight < this.#concurrency;
  }

  #admit(): void {
    this.#cancelTimer?.();
    this.#admitTouches();
    for (const queue of [this.#conversations, this.#agents]) {
      for (const waiter of queue) {
        if (!this.#hasRoom(waiter.context)) return;
        const waitMs = this.#waitMs(waiter.demand);
        if (waitMs > 0) {
          this.#cancelTimer = this.#clock.after(Math.min(Math.ceil(waitMs), CLOCK_CHECK_MS), () => this.#admit());
          return;
        }
        queue.delete(waiter);
        waiter.admit(this.#start(waiter.demand));
      }
    }
  }

  /**
   * A touch uses no tokens and is over at once, so it may pass a queue that waits for tokens or for long replies. Where
   * requests themselves are scarce it keeps its place, or the touches of a long queue would use them all up.
   */
  #admitTouches(): void {
    for (const touch of this.#touches) {
      const isSpare = this.#inFlight <= this.#concurrency && this.#buckets.hasSpareRequests(this.#clock.steadyNow());
      if (!isSpare || this.sharedWait()) return;
      if (this.#agents.delete(touch)) touch.admit(this.#start(touch.demand));
    }
  }

  #start(demand: Demand): Slot {
    this.#inFlight++;
    return {
      readLimits: this.#buckets.take(demand, this.#clock.steadyNow()),
      release: (outcome) => {
        this.#inFlight--;
        if (outcome === 'refused') this.#shrink();
        if (outcome === 'served' && ++this.#servedSinceRefusal > this.#patience) this.#concurrency++;
        this.#admit();
      },
    };
  }

  /**
   * After a refusal, concurrency drops to the number of requests still in flight, since the provider accepted those.
   * If it had only just been raised, twice as many requests must succeed before it is raised again.
   */
  #shrink(): void {
    this.#concurrency = Math.max(1, Math.min(this.#concurrency, this.#inFlight));
    const grew = this.#servedSinceRefusal > this.#patience;
    const soon = this.#servedSinceRefusal <= this.#patience * 4;
    if (grew) this.#patience = soon ? Math.min(MAX_PATIENCE, this.#patience * 2) : 4;
    this.#servedSinceRefusal = 0;
  }
}

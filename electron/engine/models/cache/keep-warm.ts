import type { Clock } from '../../system/clock.ts';
import type { Message, ModelRequest, SendContext } from '../contract.ts';
import { classify } from '../faults.ts';
import { cappedUsd } from '../limits/cap-balance.ts';
import type { Caps } from '../limits/caps.ts';
import { delay } from '../limits/waiting.ts';
import { usageOf } from '../pricing/prices.ts';
import { refusalNotice, type RequestFeatures } from '../providers/features.ts';
import { CACHE_LIFE_MS, noTokens, promptTokensOf, type Provider, type Tokens } from '../providers/provider.ts';
import type { Route } from '../send.ts';

/** A touch is sent this long before the entry would expire, and is given this long to be answered. */
const MARGIN_MS = 30_000;
const WARM_UPS = 'requests that keep its cache warm';

/** What a served request left in the provider's cache. */
export interface CacheEntry {
  route: Route;
  features: RequestFeatures;
  tokens: Tokens;
  sentAt: number;
  /** How often it has been touched, over all of its agent's waits. */
  touches: number;
}

/** Stops further touches. Resolves once one that is under way has been charged. */
export type StopWarming = () => Promise<void>;

/** Keeps a waiting agent's prompt in the cache, by sending it again with no reply asked for. That is billed as a read. */
export class CacheWarmer {
  readonly #clock;
  readonly #caps;
  readonly #byLastMessage = new WeakMap<Message, CacheEntry>();

  constructor(clock: Clock, caps: Caps) {
    this.#clock = clock;
    this.#caps = caps;
  }

  note({ messages }: ModelRequest, entry: CacheEntry): void {
    const last = messages.at(-1);
    if (last && entry.tokens.cacheRead + entry.tokens.cacheWrite > 0) this.#byLastMessage.set(last, entry);
  }

  /** Looks after the request that led to the last reply in `next`, if that was sent live and the provider cached it. */
  keepWarm(next: ModelRequest, { payer, signal }: SendContext): StopWarming {
    const lastReply = next.messages.findLastIndex(({ role }) => role === 'assistant');
    const last = next.messages[lastReply - 1];
    const entry = last && this.#byLastMessage.get(last);
    if (!entry) return () => Promise.resolve();
    let touching: Promise<void> | undefined;
    let stop: AbortController | undefined;
    // Nearly every wait is short, so until the shortest-lived entry is near its end a timer is all that it costs.
    const cancel = this.#clock.after(entry.sentAt + CACHE_LIFE_MS['5m'] - MARGIN_MS - this.#clock.steadyNow(), () => {
      stop = new AbortController();
      const request = { ...next, messages: next.messages.slice(0, lastReply) };
      const context = { payer, signal, pauseSignal: stop.signal };
      // A cap or a fault only ends the warming. The agent's own next request meets it, and reports it.
      touching = this.#touchWhileItPays(request, entry, context).catch(() => undefined);
    });
    return async () => {
      cancel();
      stop?.abort();
      await touching;
    };
  }

  /**
   * A wait's length is unknown, so touches stop once they have cost as much as rewriting the entry. That bounds the
   * loss.
   */
  async #touchWhileItPays(request: ModelRequest, entry: CacheEntry, context: SendContext): Promise<void> {
    const { route } = entry;
    const provider = await route.provider();
    const lifeMs = provider.cache?.lifeMs(request.model.id, route.cacheTtl);
    if (!lifeMs) return;
    const { hitUsd, missUsd } = pricesOf(entry);
    while ((entry.touches + 1) * hitUsd < missUsd - hitUsd && !route.profile.refused.has(WARM_UPS)) {
      await delay(this.#clock, entry.sentAt + lifeMs - MARGIN_MS - this.#clock.steadyNow(), context);
      if (!(await this.#touch(request, entry, context, { provider, lifeMs }))) return;
    }
  }

  /** Returns whether the entry was found. The whole rewrite is reserved, since that is what a miss costs. */
  async #touch(
    request: ModelRequest,
    entry: CacheEntry,
    context: SendContext,
    { provider, lifeMs }: { provider: Provider; lifeMs: number },
  ): Promise<boolean> {
    const { route, features } = entry;
    const { missUsd: usd } = pricesOf(entry);
    const slot = await route.limiter.acquire({ inputTokens: 0, outputTokens: 0, isTouch: true }, context);
    const quote = { leastUsd: usd, wantedUsd: usd, mostUsd: usd, width: 1, unpriced: false };
    const reservation = await this.#caps.reserve(() => quote, context).catch(() => undefined);
    const tokens = noTokens();
    try {
      const sentAt = this.#clock.steadyNow();
      // After a long queue, or a machine's sleep, a touch would pay for the very rewrite that it is meant to save.
      if (!reservation || sentAt >= entry.sentAt + lifeMs) return false;
      entry.touches++;
      const { cacheTtl } = route;
      const limits = { outputTokens: 0, searches: 0 };
      const call = { request, cacheTtl, limits, features, tokens, signal: context.signal, idleTimeoutMs: MARGIN_MS };
      await provider.cache?.touch({ ...call, onHeaders: slot.readLimits, onOutput() {} });
      this.#caps.charge(reservation, usageOf(tokens, route.priceAt));
      entry.sentAt = sentAt;
      return tokens.cacheRead > promptTokensOf(tokens) / 2;
    } catch (error) {
      const isRefused = classify(error, false, this.#clock.now()).kind === 'rejected';
      if (isRefused && !route.profile.refused.has(WARM_UPS)) {
        route.profile.refused.add(WARM_UPS);
        context.payer.onNotice?.(refusalNotice(request.model, WARM_UPS));
      }
      return false;
    } finally {
      slot.release('other');
      if (reservation) await this.#caps.release(reservation);
    }
  }
}

/** Warms only while a request waits to be sent, which it may do again after each refusal. */
export function whileWaiting(start: () => StopWarming) {
  let stopWarming: StopWarming | undefined;
  let stopped: Promise<unknown> | undefined;
  function setWaiting(isWaiting: boolean): void {
    if (isWaiting) stopWarming ??= start();
    else if (stopWarming) [stopped, stopWarming] = [Promise.all([stopped, stopWarming()]), undefined];
  }
  return {
    setWaiting,
    stop(): Promise<unknown> | undefined {
      setWaiting(false);
      return stopped;
    },
  };
}

/** What the prompt costs when its entry is found, and when it has to be written again. */
function pricesOf({ tokens: { input, cacheRead, cacheWrite }, route }: CacheEntry) {
  const usd = (cached: Partial<Tokens>) => cappedUsd(usageOf({ ...noTokens(), input, ...cached }, route.priceAt));
  return { hitUsd: usd({ cacheRead: cacheRead + cacheWrite }), missUsd: usd({ cacheWrite: cacheRead + cacheWrite }) };
}

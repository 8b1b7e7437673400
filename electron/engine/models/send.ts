import type { batchesOf } from '../../../shared/providers.ts';
import type { Settings } from '../config/settings/settings-shape.ts';
import type { Clock } from '../system/clock.ts';
import { crashPoint } from '../system/crash-points.ts';
import type { Caps, Reservation } from './limits/caps.ts';
import { ModelError, type ModelReply, type ModelRequest, type SendContext } from './contract.ts';
import { createExpectations } from './limits/expectations.ts';
import { classify, type Fault } from './faults.ts';
import type { RateLimiter, Slot } from './limits/rate-limiter.ts';
import { chargeRequest } from './limits/request-charge.ts';
import { createPace } from './limits/pace.ts';
import type { PriceAt } from './pricing/prices.ts';
import { PromptBounds } from './limits/prompt-bounds.ts';
import type { ModelProfile } from './accounts/model-profile.ts';
import { CacheWarmer } from './cache/keep-warm.ts';
import { refusalNotice, RequestFeatures } from './providers/features.ts';
import {
  CACHE_LIFE_MS,
  promptTokensOf,
  type CacheTtl,
  type Limits,
  type Provider,
  type Tokens,
} from './providers/provider.ts';
import { shapeOf, type RequestShape } from './cache/request-shape.ts';
import { createRetries, type RetryDecision } from './limits/retries.ts';
import { createCacheWait, type CacheTurn } from './cache/cache-wait.ts';
import { delay, throwIfHalted } from './limits/waiting.ts';
import { type CostBasis, FLOOR_OUTPUT_TOKENS, limitsWithin, modestLimits, quoteFor } from './limits/worst-case.ts';

const NAMES_OUTPUT_LIMIT = /\bmax_(completion_|output_)?tokens\b|in the completion\)/;
const PROBE_OUTPUT_TOKENS = 16;
const PROBE: Omit<ModelRequest, 'model'> = {
  effort: null,
  system: [],
  tools: [],
  messages: [{ role: 'user', content: [{ type: 'text', text: 'This is a connection test. Say "ok".' }] }],
};

/** Where one request goes, and on what terms. */
export interface Route {
  provider: () => Promise<Provider>;
  limiter: RateLimiter;
  batches: ReturnType<typeof batchesOf>;
  profile: ModelProfile;
  priceAt: PriceAt;
  /** The longest reply that the model can give. */
  maxOutputTokens: number;
  reservesOutputLimit: boolean;
  settings: Settings;
  cacheTtl: CacheTtl;
  /** Whether waiting for a sibling's cache entry saves money. */
  waitsForCache: boolean;
  usageLimitWaitMs: () => number;
  webSearch: boolean;
}

interface PendingRequest {
  request: ModelRequest;
  context: SendContext;
  route: Route;
  shape: RequestShape;
  cost: CostBasis;
  /** How many of the prompt's tokens should be in the provider's cache. */
  warmTokens: number;
  features: RequestFeatures;
  decideRetry: ReturnType<typeof createRetries>;
}

/** `again` asks for the request to be sent at once, under other limits. */
type SendResult = ModelReply | RetryDecision | { again: true };

/** The way that every request goes: the wait for a sibling to fill the cache, the limiter, the caps, the provider, the ledger. */
export class Sender {
  readonly warmer;
  readonly expectationOf = createExpectations();
  readonly #redact;
  readonly #caps;
  readonly #pace = createPace();
  readonly #clock;
  readonly #cacheWait;
  readonly #promptBounds = new PromptBounds();

  constructor(clock: Clock, caps: Caps, redact: (text: string) => string) {
    this.#clock = clock;
    this.#cacheWait = createCacheWait(clock);
    this.#redact = redact;
    this.#caps = caps;
    this.warmer = new CacheWarmer(clock, caps);
  }

  async send(request: ModelRequest, given: SendContext, route: Route): Promise<ModelReply> {
    const context: SendContext = {
      ...given,
      onWait: (wait) =>
        given.onWait?.(
          wait?.until ? { ...wait, until: wait.until - this.#clock.steadyNow() + this.#clock.now() } : wait,
        ),
    };
    const pending = this.#pending(request, context, route);
    const waitUntil = route.waitsForCache ? this.#clock.steadyNow() + route.settings.prefixStaggerMs : 0;
    for (;;) {
      throwIfHalted(context);
      const cacheTurn = await this.#cacheWait.enter(pending.shape.prefixes, waitUntil, context);
      const result = await this.#whenAllowed(pending, cacheTurn).finally(cacheTurn.release);
      if ('content' in result) return result;
      if ('error' in result) throw result.error;
      if ('again' in result || result.shared) continue;
      context.onWait?.(result.wait);
      if (result.probes) await this.#probe(pending);
      await delay(this.#clock, result.wait.until - this.#clock.steadyNow(), context);
    }
  }

  #pending(request: ModelRequest, context: SendContext, route: Route): PendingRequest {
    const { priceAt, webSearch, maxOutputTokens, settings } = route;
    const { payer } = context;
    const shape = shapeOf(request);
    const cost = {
      priceAt,
      webSearch,
      maxOutputTokens,
      promptTokens: 0,
      cutAtTokens: context.cutAtTokens ?? 0,
      expectation: this.expectationOf(payer, webSearch),
      width: payer.run
        ? Math.min(payer.run.concurrency ?? settings.concurrency, payer.run.unfinishedAgents?.() ?? Infinity)
        : 1,
    };
    const decideRetry = createRetries(this.#clock, route.limiter.health, route.usageLimitWaitMs);
    const features = new RequestFeatures(route.profile.refused);
    return { request, context, route, shape, cost, decideRetry, features, warmTokens: 0 };
  }

  /** Sends a tiny request. If it succeeds, the endpoint is up, and the fault lies with the request that keeps failing. */
  async #probe({ request, context, route }: PendingRequest): Promise<void> {
    const { payer, signal, pauseSignal } = context;
    const pending = this.#pending(
      { ...PROBE, model: request.model },
      { payer, signal, pauseSignal },
      { ...route, webSearch: false, maxOutputTokens: PROBE_OUTPUT_TOKENS },
    );
    pending.decideRetry = ({ message }) => ({ error: new ModelError({ kind: 'rejected' }, message) });
    await route.limiter.health.probeOnce(async () => {
      await this.#whenAllowed(pending, await this.#cacheWait.enter([], 0, pending.context));
    });
  }

  async #whenAllowed(pending: PendingRequest, cacheTurn: CacheTurn): Promise<SendResult> {
    const { context, route, shape, cost } = pending;
    const inputTokens = shape.tokens - Math.max(cacheTurn.warmTokens, shape.earlierTokens);
    const slot = await route.limiter.acquire({ inputTokens, outputTokens: cost.expectation.output }, context);
    let ending: Parameters<Slot['release']>[0] = 'other';
    let reservation: Reservation | undefined;
    try {
      // Loaded first, so that requests which waited for the SDK don't all leave in one go.
      await route.provider().catch(() => undefined);
      await this.#pace();
      reservation = await this.#reserve(pending);
      crashPoint('request.reserved');
      throwIfHalted(context);
      // Another request may have been refused while this one waited with its slot.
      const sharedWait = route.limiter.sharedWait();
      if (sharedWait) return { wait: sharedWait, shared: true };
      context.onWait?.(null);
      const limits = limitsWithin(cost, reservation.usd);
      const result = await this.#attempt(
        pending,
        { slot, cacheTurn, reservation },
        route.reservesOutputLimit ? modestLimits(cost, limits) : limits,
      );
      if ('content' in result) ending = 'served';
      else if ('error' in result) {
        if (result.error.fault.kind === 'blocked') route.limiter.turnAwayAll(result.error);
      } else if ('shared' in result && result.shared) {
        // Before the slot is released, so that nothing slips out through it.
        route.limiter.delayAll(result.wait);
        if (result.wait.kind === 'retry') ending = 'refused';
      }
      return result;
    } finally {
      slot.release(ending);
      if (reservation) await this.#caps.release(reservation);
    }
  }

  async #reserve(pending: PendingRequest): Promise<Reservation> {
    const { request, context, shape, cost } = pending;
    const bound = this.#promptBounds.of(request, shape);
    cost.promptTokens = bound.tokens;
    const reservation = await this.#caps.reserve(() => quoteFor(cost), context);
    pending.warmTokens = this.#promptBounds.warmTokens(request, bound, this.#clock.steadyNow());
    return reservation;
  }

  async #attempt(
    pending: PendingRequest,
    { slot, cacheTurn, reservation }: { slot: Slot; cacheTurn: CacheTurn; reservation: Reservation },
    limits: Limits,
  ): Promise<SendResult> {
    const { request, context, route, cost, features } = pending;
    const { cacheTtl } = route;
    const sentAt = this.#clock.steadyNow();
    let began = false;
    const { charge, endSilence } = chargeRequest(this.#caps, this.#clock, { ...pending, reservation, limits });
    let reply: Omit<ModelReply, 'usage'>;
    try {
      reply = await (
        await route.provider()
      ).stream({
        request,
        cacheTtl,
        limits,
        features,
        onModel: (id) => route.profile.noteAnsweredBy(id),
        signal: context.signal,
        idleTimeoutMs: route.settings.streamIdleTimeoutMs,
        tokens: charge.tokens,
        onHeaders(headers) {
          began = true;
          endSilence();
          slot.readLimits(headers);
        },
        onOutput(text, characters) {
          if (!charge.hasOutput) cacheTurn.warm(sentAt + CACHE_LIFE_MS[cacheTtl]);
          charge.noteOutput(characters);
          context.onOutput?.(text);
        },
      });
    } catch (error) {
      charge.settle(false);
      context.signal.throwIfAborted();
      const fault = classify(error, began, this.#clock.now());
      if (fault.headers) slot.readLimits(fault.headers);
      return this.#afterFault(pending, fault, limits);
    } finally {
      endSilence();
    }
    route.limiter.health.noteServed(sentAt);
    crashPoint('request.answered');
    const usage = charge.settle(true);
    const isCutShort = reply.stop === 'length' && limits.outputTokens < cost.maxOutputTokens;
    this.#learn(pending, charge.tokens, isCutShort, sentAt);
    if (!isCutShort) return { ...reply, usage };
    cost.cutAtTokens = limits.outputTokens;
    context.onCutAt?.(limits.outputTokens);
    return { again: true };
  }

  #afterFault(
    { request, cost, features, decideRetry }: PendingRequest,
    fault: Fault,
    { outputTokens }: Limits,
  ): SendResult {
    const message = this.#redact(fault.message);
    const isRefusal = fault.kind === 'rejected' || fault.kind === 'contextFull';
    // A model that Fanout doesn't know may allow only a shorter reply than was asked for.
    if (isRefusal && NAMES_OUTPUT_LIMIT.test(message) && outputTokens > FLOOR_OUTPUT_TOKENS) {
      cost.maxOutputTokens = 2 ** (Math.ceil(Math.log2(outputTokens)) - 1);
      return { again: true };
    }
    if (fault.kind === 'rejected' && features.dropNamedIn(message)) return { again: true };
    return decideRetry({
      ...fault,
      message: fault.kind === 'account' ? `Account "${request.model.account}": ${message}` : message,
    });
  }

  #learn(pending: PendingRequest, tokens: Tokens, isCutShort: boolean, sentAt: number): void {
    const { request, context, route, shape, cost, features } = pending;
    const { expectation } = cost;
    const prompt = promptTokensOf(tokens);
    for (const name of features.confirm()) context.payer.onNotice?.(refusalNotice(request.model, name));
    route.profile.noteServed(prompt);
    this.warmer.note(request, { route, features, tokens, sentAt, touches: 0 });
    // The whole of a reply that was cut short would have been longer.
    expectation.noteOutput(tokens.output * (isCutShort ? 2 : 1));
    if (prompt > Math.max(cost.promptTokens, promptTokensOf(expectation.oversized))) expectation.oversized = tokens;
    const cache = { expectedWarm: pending.warmTokens, until: sentAt + CACHE_LIFE_MS[route.cacheTtl] };
    if (!cost.webSearch) this.#promptBounds.note(request, shape, tokens, cache);
  }
}

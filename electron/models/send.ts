import { NO_USAGE, totalTokens, type Usage } from '../../shared/usage.ts';
import type { Settings } from '../config/settings-shape.ts';
import type { Caps } from './caps.ts';
import type { ModelReply, ModelRequest, SendContext } from './contract.ts';
import { createExpectations } from './expectations.ts';
import { classify } from './faults.ts';
import type { Governor, Slot } from './governor.ts';
import type { Ledger } from './ledger.ts';
import { createPace } from './pace.ts';
import { usageOf, type PriceAt } from './prices.ts';
import { noTokens, type CacheTtl, type Provider, type ProviderCall, type Tokens } from './providers/provider.ts';
import { CHARACTERS_PER_TOKEN, shapeOf, type RequestShape } from './request-shape.ts';
import { createRetries, type Verdict } from './retries.ts';
import { createSiblingHold, type Hold } from './sibling-hold.ts';
import { delay, throwIfHalted } from './waiting.ts';

const CACHE_LIFE_MS = { '5m': 300_000, '1h': 3_600_000 };

/** Where one request goes, and on what terms. */
export interface Route {
  provider: () => Promise<Provider>;
  governor: Governor;
  priceAt: PriceAt;
  settings: Settings;
  cacheTtl: CacheTtl;
  /** Whether waiting for a sibling's cache entry saves money. */
  holds: boolean;
  usageLimitWaitMs: () => number;
  webSearch: boolean;
}

interface Errand {
  request: ModelRequest;
  context: SendContext;
  route: Route;
  shape: RequestShape;
  judge: ReturnType<typeof createRetries>;
}

const hasInput = ({ input, cacheRead, cacheWrite }: Tokens): boolean => input + cacheRead + cacheWrite > 0;

/** The way that every request goes: the sibling hold, the governor, the caps, the provider, the ledger. */
export class Sender {
  readonly #ledger;
  readonly #redact;
  readonly #caps;
  readonly #pace = createPace();
  readonly #siblings = createSiblingHold();
  readonly #expectations = createExpectations();

  constructor(ledger: Ledger, caps: Caps, redact: (text: string) => string) {
    this.#ledger = ledger;
    this.#redact = redact;
    this.#caps = caps;
  }

  async send(request: ModelRequest, context: SendContext, route: Route): Promise<ModelReply> {
    const shape = shapeOf(request);
    const errand = {
      request,
      context,
      route,
      shape,
      judge: createRetries(route.governor.health, route.usageLimitWaitMs),
    };
    const holdUntil = route.holds ? Date.now() + route.settings.prefixStaggerMs : 0;
    for (;;) {
      throwIfHalted(context);
      const hold = await this.#siblings.enter(shape.prefixes, holdUntil, context);
      const outcome = await this.#whenAllowed(errand, hold).finally(hold.release);
      if ('content' in outcome) return outcome;
      if ('error' in outcome) throw outcome.error;
      if (outcome.shared) continue;
      context.onWait?.(outcome.wait);
      await delay(outcome.wait.until - Date.now(), context);
    }
  }

  async #whenAllowed(errand: Errand, hold: Hold): Promise<ModelReply | Verdict> {
    const { context, route, shape } = errand;
    const cachedTokens = Math.max(hold.warmTokens, shape.earlierTokens);
    const outputTokens = this.#expectations.mean(context.payer).output;
    const slot = await route.governor.acquire({ inputTokens: shape.tokens - cachedTokens, outputTokens }, context);
    let ending: Parameters<Slot['release']>[0] = 'other';
    let unreserve: (() => void) | undefined;
    try {
      // Loaded first, so that requests which waited for the SDK don't all leave in one go.
      await route.provider().catch(() => undefined);
      await this.#pace();
      unreserve = await this.#caps.reserve(() => this.#expect(errand, cachedTokens), context);
      throwIfHalted(context);
      // Another request may have been refused while this one waited with its slot.
      const closure = route.governor.closure();
      if (closure) return { wait: closure, shared: true };
      context.onWait?.(null);
      const outcome = await this.#attempt(errand, slot, hold);
      if ('content' in outcome) ending = 'served';
      else if ('error' in outcome) {
        if (outcome.error.fault.kind === 'blocked') route.governor.turnAwayAll(outcome.error);
      } else if (outcome.shared) {
        // Before the slot is released, so that nothing slips out through it.
        route.governor.close(outcome.wait);
        if (outcome.wait.kind === 'retry') ending = 'refused';
      }
      return outcome;
    } finally {
      unreserve?.();
      slot.release(ending);
    }
  }

  /** By the request's own size, or by what its phase's requests have been billed, whichever is more. */
  #expect({ context, route, shape }: Errand, cachedTokens: number): Usage {
    const mean = this.#expectations.mean(context.payer);
    const bySize = { ...mean, input: 0, cacheRead: cachedTokens, cacheWrite: shape.tokens - cachedTokens };
    const sized = usageOf(bySize, route.priceAt, route.cacheTtl);
    const usual = usageOf(mean, route.priceAt, route.cacheTtl);
    return usual.costUsd + usual.unpricedTokens > sized.costUsd + sized.unpricedTokens ? usual : sized;
  }

  async #attempt(errand: Errand, slot: Slot, hold: Hold): Promise<ModelReply | Verdict> {
    const { request, context, route } = errand;
    const { governor, cacheTtl, webSearch } = route;
    const sentAt = Date.now();
    const seen = { began: false, characters: 0 };
    const call: ProviderCall = {
      request,
      cacheTtl,
      webSearch,
      signal: context.signal,
      idleTimeoutMs: route.settings.streamIdleTimeoutMs,
      tokens: noTokens(),
      onHeaders(headers) {
        seen.began = true;
        slot.readLimits(headers);
      },
      onOutput(text, characters) {
        if (seen.characters === 0) hold.warm(sentAt + CACHE_LIFE_MS[cacheTtl]);
        seen.characters += characters || 1;
        context.onOutput?.(text);
      },
    };
    let reply: Omit<ModelReply, 'usage'>;
    try {
      reply = await (await route.provider()).stream(call);
    } catch (error) {
      if (seen.began) this.#charge(errand, call, seen.characters);
      context.signal.throwIfAborted();
      const fault = classify(error, seen.began);
      if (fault.headers) slot.readLimits(fault.headers);

      return errand.judge({ ...fault, message: this.#redact(fault.message) });
    }
    governor.health.noteServed();
    const usage = this.#charge(errand, call, hasInput(call.tokens) ? 0 : seen.characters);
    this.#expectations.note(context.payer, call.tokens);
    return { ...reply, usage };
  }

  /** A reply that broke off is billed all the same, so what the provider didn't get to report is estimated. */
  #charge({ context, route, shape }: Errand, { tokens }: ProviderCall, unreportedCharacters: number): Usage {
    if (unreportedCharacters > 0 && !hasInput(tokens)) tokens.input = Math.ceil(shape.tokens);
    tokens.output = Math.max(tokens.output, Math.floor(unreportedCharacters / CHARACTERS_PER_TOKEN));
    const usage = usageOf(tokens, route.priceAt, route.cacheTtl);
    if (totalTokens(usage) === 0) return NO_USAGE;
    this.#ledger.charge(context.payer, usage);
    return usage;
  }
}

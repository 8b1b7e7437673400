import { hash } from 'node:crypto';
import type { StoredRequest } from '../../store/batches.ts';
import { shapeOf } from '../cache/request-shape.ts';
import { type AgentTurn, ModelError, type ModelReply, type ModelRequest, type SendContext } from '../contract.ts';
import type { Caps } from '../limits/caps.ts';
import { createExpectations } from '../limits/expectations.ts';
import { PromptBounds } from '../limits/prompt-bounds.ts';
import { throwIfHalted, waitFor } from '../limits/waiting.ts';
import { type CostBasis, limitsWithin, quoteFor } from '../limits/worst-case.ts';
import { joinedText } from '../providers/blocks.ts';
import { RequestFeatures } from '../providers/features.ts';
import type { Route } from '../send.ts';
import { Advisor, type TurnRequest } from './advisor.ts';
import { createGatherer } from './gatherer.ts';
import { batchPrice, type Outcome, parseOutcome } from './outcome.ts';
import type { BatchTracker, TrackerPorts } from './tracker.ts';

/** How many batches may leave one request unanswered before its agent fails. */
const MAX_BATCHES = 4;

type Ports = Pick<TrackerPorts, 'store' | 'clock' | 'redact'> & { caps: Caps; tracker: BatchTracker };

/** The way that an agent's request goes in an economy run: the choice of a batch, the caps, the batch, its outcome. */
export class BatchSender {
  readonly #ports;
  readonly #advisor;
  readonly #join;
  readonly #expectationOf = createExpectations();
  readonly #promptBounds = new PromptBounds();

  constructor(ports: Ports) {
    this.#ports = ports;
    this.#advisor = new Advisor(ports.clock);
    this.#join = createGatherer(ports.store, ports.tracker, ports.clock);
  }

  /** A request that is already in a batch is collected, even if its run has since left economy or changed its model. */
  send(request: ModelRequest, context: SendContext, route: Route, sendLive: () => Promise<ModelReply>) {
    const { agent } = context;
    if (!agent || (agent.isNew && !agent.economy)) return sendLive();
    const stored = this.#ports.store.request(agent.transcriptId);
    if (!stored && !wantsBatch(agent, route)) return sendLive();
    return this.#send({ request, context, agent, route, shape: shapeOf(request) }, stored, sendLive);
  }

  /** Whether the request for this turn has gone in a batch. Changing it now would mean paying for it again. */
  hasSent(transcriptId: number, turn: number): boolean {
    return this.#ports.store.request(transcriptId)?.key.startsWith(`${turn} `) ?? false;
  }

  async #send(asked: TurnRequest, stored: StoredRequest | undefined, sendLive: () => Promise<ModelReply>) {
    const { agent, route } = asked;
    const isSent = stored !== undefined && isKeyOf(asked, stored.key);
    // An agent that has gone live stays live, since its prompt is in the cache.
    const mayBatch = wantsBatch(agent, route) && (stored !== undefined || agent.turn === 0);
    const isBatched = isSent || (mayBatch && (await this.#advisor.favoursBatch(asked)));
    let reply = isBatched ? await this.#inBatches(asked, isSent) : undefined;
    if (reply) {
      this.#advisor.note(asked, reply, true);
      return reply;
    }
    if (isBatched || stored) this.#ports.store.forgetRequest(agent.transcriptId);
    if (mayBatch) agent.onLive(isBatched ? 'since its batch could not serve it' : 'which is expected to cost less');
    try {
      return (reply = await sendLive());
    } finally {
      this.#advisor.note(asked, reply, false);
    }
  }

  /** Gives nothing if the request is to go live. A refused one does, since that path knows how to mend it. */
  async #inBatches(asked: TurnRequest, isSent: boolean): Promise<ModelReply | undefined> {
    const { agent, route, context } = asked;
    const cost = this.#costOf(asked);
    for (let batches = 1; ; batches++, isSent = false) {
      if (!isSent && !wantsBatch(agent, route)) return undefined;
      const { outcome, outputTokens } = await this.#once(asked, isSent ? undefined : cost);
      if (outcome.usage) context.payer.onUsage?.(outcome.usage);
      if (outcome.status === 'refused') return undefined;
      if (outcome.status === 'unanswered') {
        if (batches < MAX_BATCHES) continue;
        const message = `No reply came in ${MAX_BATCHES} batches. ${outcome.why} Relaunch to try again.`;
        throw new ModelError({ kind: 'rejected' }, this.#ports.redact(message));
      }
      const { reply, usage } = outcome;
      cost.expectation.noteOutput(usage.outputTokens);
      // The same request follows a discarded reply, and must not be given that reply again.
      if (reply.stop === 'discard') this.#ports.store.forgetOutcome(agent.transcriptId);
      if (reply.stop !== 'length' || outputTokens >= cost.maxOutputTokens) return { ...reply, usage };
      cost.cutAtTokens = outputTokens;
    }
  }

  /** Waits for one batch. With `cost`, the request is first reserved under the caps and put in a new one. */
  async #once(asked: TurnRequest, cost: CostBasis | undefined): Promise<{ outcome: Outcome; outputTokens: number }> {
    const { store, caps } = this.#ports;
    const { request, context, agent, route } = asked;
    const { transcriptId } = agent;
    const reservation = cost && (await caps.reserve(() => quoteFor(cost), context));
    await agent.withoutSlot(async () => {
      if (reservation) {
        context.onWait?.({ kind: 'slot', why: 'Joining a batch', until: null });
        const limits = limitsWithin(cost, reservation.usd);
        const parts = {
          request,
          cacheTtl: route.cacheTtl,
          limits,
          features: new RequestFeatures(route.profile.refused),
        };
        const member = { transcriptId, key: keyOf(asked), outputTokens: limits.outputTokens };
        const joiner = { ...member, runId: context.payer.run?.id ?? '', parts, context, reservedUsd: reservation.usd };
        // From here on the stored batch holds the money.
        await this.#join(joiner).finally(() => void caps.release(reservation));
      }
      await this.#awaitBatch(asked);
    });
    throwIfHalted(context);
    const stored = store.request(transcriptId);
    return { outcome: parseOutcome(stored?.outcome), outputTokens: stored?.outputTokens ?? 0 };
  }

  async #awaitBatch({ request, context, agent }: TurnRequest): Promise<void> {
    const { store, tracker } = this.#ports;
    const batch = store.find(store.request(agent.transcriptId)?.tag ?? '');
    if (!batch) return;
    context.onWait?.({ kind: 'batch', why: 'In a batch', until: null, inBatchSince: batch.createdAt });
    // An account that the run has left may be gone or out of use. Its batch then counts as giving no result.
    const isInUse = batch.billing.model.account === request.model.account;
    await waitFor(context, (resolve, reject) => {
      void tracker.follow(batch).then((error) => (error && isInUse ? reject(error) : resolve()));
      return () => undefined;
    });
    context.onWait?.({ kind: 'slot', why: 'Its batch is back; waiting for a slot', until: null });
  }

  #costOf({ request, context: { payer }, route, shape }: TurnRequest): CostBasis {
    return {
      priceAt: batchPrice(route.priceAt),
      webSearch: false,
      maxOutputTokens: route.maxOutputTokens,
      promptTokens: this.#promptBounds.of(request, shape).tokens,
      cutAtTokens: 0,
      expectation: this.#expectationOf(payer, false),
      width: payer.run?.unfinishedAgents?.() ?? 1,
    };
  }
}

const wantsBatch = (agent: AgentTurn, route: Route): boolean => agent.economy && route.batches !== undefined;

/** A transcript is only added to, so a request is known by its place in it, in whichever process. */
function keyOf({ request: { messages }, agent }: TurnRequest, prefix: string[] = []): string {
  const last = messages.at(-1);
  const place = JSON.stringify([...prefix, messages.length, last && joinedText(last)]);
  return `${agent.turn} ${hash('sha1', place)}`;
}

/** The keys in a store of format 16 also name the account and the model. */
function isKeyOf(asked: TurnRequest, key: string): boolean {
  const { account, id } = asked.request.model;
  return key === keyOf(asked) || key === keyOf(asked, [account, id]);
}

import { setMaxListeners } from 'node:events';
import type { BatchHold, BatchStore, StoredBatch } from '../../store/batches.ts';
import { storeProblem } from '../../store/database.ts';
import type { Clock } from '../../system/clock.ts';
import { crashPoint } from '../../system/crash-points.ts';
import { blocked, ModelError, type ResolvedModel } from '../contract.ts';
import { classify } from '../faults.ts';
import { waitFor } from '../limits/waiting.ts';
import type { Ledger } from '../pricing/ledger.ts';
import type { PriceAt } from '../pricing/prices.ts';
import { type BatchApi, positionIn, type RequestParts } from './batch-api.ts';
import { batchPrice, type Outcome, outcomeOf } from './outcome.ts';

const HOUR_MS = 3_600_000;
const POLL_MS = { least: 500, most: 60_000 };
/** Providers end a batch within 24 hours. One that is still open after this never will. */
const LONGEST_BATCH_MS = 26 * HOUR_MS;
/** A batch that was on its way when its sender died may take this long to be listed. */
const LISTING_DELAY_MS = 30_000;
/** How far this machine's clock may be ahead of the provider's. */
const CLOCK_SKEW_MS = 24 * HOUR_MS;
/** A batch ends within a day, so after two its cost can't be today's. */
const PAST_AFTER_MS = 48 * HOUR_MS;
const MAX_FAULTS_IN_A_ROW = 30;
const MAX_LOST_IN_A_ROW = 3;
/** How long closing waits for a batch's id, or for the answer to a cancellation. */
const CLOSING_WAIT_MS = 5000;

export interface TrackerPorts {
  store: BatchStore;
  clock: Clock;
  ledger: Ledger;
  api: (account: string) => Promise<BatchApi>;
  priceOf: (model: ResolvedModel, project: string) => PriceAt;
  redact: (text: string) => string;
}

interface Followed {
  runId: string | null;
  /** Resolves once the batch has left the store. An error is for its agents, and the batch may still be there. */
  ended: Promise<Error | undefined>;
  /** Settles once the submission or the look that is under way has. */
  step?: Promise<unknown>;
  wake?: () => void;
  isWoken?: boolean;
  isCancelled?: boolean;
  firstLookAt?: number;
  /** Why sending it failed, if this process sent it. */
  sendFault?: string;
  others: Set<string>;
}

/** Sends stored batches and follows them to their end. It goes by the store alone, so any process can take over. */
export class BatchTracker {
  readonly #ports;
  readonly #followed = new Map<string, Followed>();
  readonly #closing = new AbortController();
  readonly #signal = this.#closing.signal;
  #lostInARow = 0;

  constructor(ports: TrackerPorts) {
    this.#ports = ports;
    setMaxListeners(0, this.#signal);
  }

  /** `unsent` is for a batch that has just been stored. No batch is ever sent from the store again. */
  follow({ tag, runId }: Pick<StoredBatch, 'tag' | 'runId'>, unsent?: RequestParts[]): Promise<Error | undefined> {
    const known = this.#followed.get(tag);
    if (known) return known.ended;
    const followed: Followed = { runId, others: new Set(), ended: Promise.resolve(undefined) };
    this.#followed.set(tag, followed);
    followed.ended = this.#track(tag, followed, unsent)
      .catch((error: unknown) => this.#errorFor(error))
      .finally(() => this.#followed.delete(tag));
    return followed.ended;
  }

  /** Takes up a run's batches after its status has changed: collects them, or cancels them if it is over. */
  review(runId: string): void {
    for (const batch of this.#ports.store.toFollow(runId)) {
      const followed = this.#followed.get(batch.tag);
      if (followed && batch.cancelled) followed.isWoken = true;
      followed?.wake?.();
      void this.follow(batch);
    }
  }

  /** What the provider still has of a run's, whether or not any process waits for it. */
  uncollected(runId: string): { agents: number; since: number } | undefined {
    const open = this.#ports.store.toFollow(runId).filter(({ cancelled }) => !cancelled);
    if (open.length === 0) return undefined;
    return {
      agents: open.reduce((sum, { size }) => sum + size, 0),
      since: Math.min(...open.map(({ createdAt }) => createdAt)),
    };
  }

  holds(): BatchHold[] {
    return this.#ports.store.holds(this.#ports.clock.now() - PAST_AFTER_MS);
  }

  /** Whether this process will see the run's money come back. */
  follows({ runId }: BatchHold): boolean {
    return this.#followed.values().some((followed) => followed.runId === runId);
  }

  async close(): Promise<void> {
    const cancel = this.#ports.clock.after(CLOSING_WAIT_MS, () => this.#closing.abort());
    for (const [tag, followed] of this.#followed) {
      const owesCancel = () => this.#ports.store.find(tag)?.cancelled && followed.isWoken;
      do await followed.step;
      while (this.#followed.has(tag) && !this.#signal.aborted && owesCancel() && (await nextTurn()));
      await followed.step;
    }
    cancel();
    this.#closing.abort();
    await Promise.all(Array.from(this.#followed.values(), ({ ended }) => ended));
  }

  async #track(tag: string, followed: Followed, unsent: RequestParts[] | undefined): Promise<undefined> {
    const { store, clock } = this.#ports;
    for (let faults = 0, batch = store.find(tag); batch; batch = store.find(tag)) {
      followed.isWoken = false;
      const step = unsent ? this.#submit(batch, unsent, followed) : this.#look(batch, followed);
      unsent = undefined;
      followed.step = Promise.allSettled([step]);
      try {
        await step;
        faults = 0;
      } catch (error) {
        const isLasting = error instanceof ModelError || classify(error, false, clock.now()).kind === 'account';
        if (isLasting || storeProblem(error) || this.#signal.aborted || ++faults >= MAX_FAULTS_IN_A_ROW) throw error;
      }
      if (followed.isWoken || !store.find(tag)) continue;
      const pollMs = Math.max(POLL_MS.least * 2 ** faults, (clock.now() - batch.createdAt) / 10);
      await waitFor({ signal: this.#signal }, (wake) => {
        followed.wake = wake;
        return clock.after(Math.min(POLL_MS.most, pollMs), wake);
      });
    }
    return undefined;
  }

  async #submit(batch: StoredBatch, requests: RequestParts[], followed: Followed): Promise<void> {
    const { account } = batch.billing.model;
    let id: string;
    try {
      id = await (await this.#ports.api(account)).submit(batch.tag, requests, this.#signal);
    } catch (error) {
      const status = statusOf(error);
      const { kind, message } = classify(error, false, this.#ports.clock.now());
      const isRefusal = status >= 400 && status < 500 && kind !== 'limited' && kind !== 'server';
      if (isRefusal) throw this.#turnedDown(batch, message);
      // After any other fault the batch may have arrived, so it is looked for.
      followed.sendFault = message;
      throw error;
    }
    this.#lostInARow = 0;
    crashPoint('batch.sent');
    this.#ports.store.setRemoteId(batch.tag, id);
    crashPoint('batch.named');
  }

  async #look(batch: StoredBatch, followed: Followed): Promise<void> {
    const api = await this.#ports.api(batch.billing.model.account);
    const id = batch.remoteId ?? (await this.#search(api, batch, followed));
    if (id === undefined) return;
    const isOverdue = this.#ports.clock.now() - batch.createdAt > LONGEST_BATCH_MS;
    const state = await api.check(id, this.#signal).catch((error: unknown) => {
      if (statusOf(error) !== 404) throw error;
      if (isOverdue || batch.cancelled) return undefined;
      const next = 'Put back the key that sent it and resume, or stop the run and resume to send its requests again.';
      throw blocked('account', `Account "${batch.billing.model.account}" doesn't know batch ${id}. ${next}`);
    });
    if (state?.failure) throw this.#turnedDown(batch, state.failure);
    if (state?.hasEnded) return this.#collect(api, batch, id);
    if (state && (batch.cancelled || isOverdue) && !followed.isCancelled) {
      // It is refused if the batch has just ended, or is already being cancelled.
      await api.cancel(id, this.#signal).catch((error: unknown) => {
        if (![400, 409].includes(statusOf(error))) throw error;
      });
      followed.isCancelled = true;
    }
    if (!state || isOverdue) this.#settle(batch, new Map());
  }

  /** Looks for a batch whose id was never learnt. If it never arrived, its requests are freed to be sent. */
  async #search(api: BatchApi, batch: StoredBatch, followed: Followed): Promise<string | undefined> {
    const { store, clock } = this.#ports;
    const { tag, size, createdAt } = batch;
    const waitedMs = clock.steadyNow() - (followed.firstLookAt ??= clock.steadyNow());
    const found = await api.find(
      { tag, size, since: createdAt - CLOCK_SKEW_MS, others: followed.others },
      this.#signal,
    );
    if (typeof found === 'object') {
      store.setRemoteId(tag, found.id);
      return found.id;
    }
    const isOverdue = clock.now() - createdAt > LONGEST_BATCH_MS;
    if (waitedMs < LISTING_DELAY_MS || (found === 'unsure' && !isOverdue)) return undefined;
    // The fault lies with the provider, so the run should pause before its agents use up their tries.
    if (followed.sendFault && ++this.#lostInARow >= MAX_LOST_IN_A_ROW)
      throw this.#turnedDown(batch, followed.sendFault);
    this.#settle(batch, new Map());
    return undefined;
  }

  async #collect(api: BatchApi, batch: StoredBatch, id: string): Promise<void> {
    const { model, project } = batch.billing;
    const priceAt = batchPrice(this.#ports.priceOf(model, project));
    const outcomes = new Map<number, Outcome>();
    for await (const result of api.results(id, this.#signal)) {
      const position = positionIn(batch.tag, result.id);
      if (position !== undefined) outcomes.set(position, outcomeOf(result, model, priceAt));
    }
    crashPoint('batch.read');
    this.#settle(batch, outcomes);
    crashPoint('batch.collected');
    // The provider drops it by itself within a month, so a failure here loses nothing.
    await Promise.allSettled([api.discard(id, this.#signal)]);
  }

  /** The outcomes, their charges and the end of the hold are one commit. */
  #settle({ tag }: StoredBatch, outcomes: Map<number, Outcome>): void {
    const { store, ledger } = this.#ports;
    ledger.commit((charge) => {
      const batch = store.find(tag);
      if (!batch || !store.collect(tag, outcomes)) return;
      const payer = {
        conversationId: batch.billing.conversationId,
        run: batch.runId ? { id: batch.runId } : undefined,
      };
      for (const { usage } of outcomes.values()) if (usage) charge(payer, usage);
    });
  }

  #turnedDown(batch: StoredBatch, why: string): ModelError {
    this.#settle(batch, new Map());
    const next = 'Resume once that is put right, or resume with --no-economy to pay the full price.';
    const message = `Account "${batch.billing.model.account}" turned down a batch. ${why} ${next}`;
    return blocked('account', this.#ports.redact(message));
  }

  #errorFor(error: unknown): Error {
    if (error instanceof ModelError) return error;
    const problem = storeProblem(error);
    if (problem) return blocked('storage', problem.message);
    const { kind, message } = classify(error, false, this.#ports.clock.now());
    const said = this.#ports.redact(`${message} The batch is kept, and resuming collects it.`);
    return blocked(kind === 'account' ? 'account' : 'outage', said);
  }
}

const nextTurn = () => new Promise<true>((resolve) => setImmediate(resolve, true));

/** 0 where the provider never answered. */
const statusOf = (error: unknown): number => (error instanceof Error && 'status' in error && Number(error.status)) || 0;

import type { Delivery, Sandbox, ScriptEnding, ScriptNote, ScriptTick } from '../../script/contract.ts';
import type { ScriptRequest } from '../../script/sandbox/requests/kinds.ts';
import type { CallResult } from '../../store/calls.ts';
import type { Call, CallKind } from '../calls/call-kind.ts';
import { CALL_KINDS } from '../calls/kinds.ts';
import type { ModelResolver } from '../scheduling/model-resolver.ts';
import { inSlices } from '../scheduling/slices.ts';
import type { Journal } from './journal.ts';

export interface ScriptDriverHost {
  resolver: ModelResolver;
  /** A request was answered with this error, and never became a call. */
  onRefused(error: string): void;
  onTick(tick: { calls: Call[]; cancelled: Call[]; notes: ScriptNote[] }): void | Promise<void>;
  savedOutcome(call: Call): CallResult;
  /** No saved ending waits any longer, so live work may start. */
  onCaughtUp?(): void;
  /** Nothing at all waits to be delivered. */
  onIdle(): void;
}

/** A delivery, and the cause that the calls which it leads to will have. */
interface NextDelivery {
  delivery: Delivery;
  causedBy: number;
}

/** A call that has ended. A replayed one has its outcome once that has been read from the store. */
interface Ended {
  call: Call;
  outcome?: CallResult;
}

const MAX_AHEAD = 256;
const MAX_AHEAD_CHARS = 256 * 1024;

/** Drives a script, giving it the endings of its calls one at a time, in the order in which they happened. */
export class ScriptDriver {
  readonly #sandbox: Sandbox;
  readonly #journal: Journal;
  readonly #host: ScriptDriverHost;
  /** The calls that the script still waits on, by request id. */
  readonly #awaited = new Map<number, Call>();
  readonly #callCounts = new Map<CallKind, number>();
  readonly #refusals: NextDelivery[] = [];
  /** Replayed calls that wait to be delivered, with the next one last. */
  readonly #saved: Ended[] = [];
  readonly #live: Ended[] = [];
  /** The ids of agents that ended in an error. Each is a failure already, so it isn't noted again if the script swallows it. */
  readonly #failed = new Set<number | undefined>();
  #wake: (() => void) | undefined;
  #halted = false;
  /** True from the moment that a saved ending is claimed until the script has finished reacting to it. */
  #replaying = true;
  #scriptEnded = false;

  constructor(sandbox: Sandbox, journal: Journal, host: ScriptDriverHost) {
    this.#sandbox = sandbox;
    this.#journal = journal;
    this.#host = host;
  }

  get idle(): boolean {
    return this.#wake !== undefined;
  }

  /** False while a saved ending waits, and once the script has ended and so would never get the answer. */
  get wantsLiveWork(): boolean {
    return !this.#replaying && !this.#scriptEnded;
  }

  /** Resolves with the script's ending, or with nothing once halted. */
  async play(): Promise<ScriptEnding | undefined> {
    let [tick, causedBy] = [await this.#sandbox.start(), 0];
    while (!this.#halted) {
      this.#scriptEnded = tick.ending !== undefined;
      await this.#take(tick, causedBy);
      if (tick.ending) return tick.ending;
      for (const [{ limit }, count] of this.#callCounts)
        if (limit && count > limit.calls) return { status: 'failed', error: { message: limit.message } };
      const next = await this.#next();
      if (next) [tick, causedBy] = await this.#give(next, tick.takenAhead);
    }
    return undefined;
  }

  /** Queues the outcome of a live call whose record the journal has just ended. */
  deliver(call: Call, outcome: CallResult): void {
    this.#live.push({ call, outcome });
    this.#resume();
  }

  halt(): Promise<void> {
    this.#halted = true;
    this.#resume();
    return this.#sandbox.close();
  }

  #resume(): void {
    const wake = this.#wake;
    this.#wake = undefined;
    wake?.();
  }

  /** Gives the requests that become calls, with their keys, and queues a refusal for each of the others. */
  async #accept(requests: ScriptRequest[], causedBy: number): Promise<{ request: ScriptRequest; key: string }[]> {
    const accepted: { request: ScriptRequest; key: string }[] = [];
    await inSlices(requests, (slice) => {
      for (const request of slice) {
        const kind = CALL_KINDS[request.kind];
        const error = kind.refuse?.(request, this.#host.resolver);
        if (error === undefined) {
          accepted.push({ request, key: kind.key(request) });
          this.#callCounts.set(kind, (this.#callCounts.get(kind) ?? 0) + 1);
        } else {
          this.#host.onRefused(error);
          this.#refusals.push({ delivery: { id: request.id, error }, causedBy });
        }
      }
    });
    return accepted;
  }

  async #take(tick: ScriptTick, causedBy: number): Promise<void> {
    const accepted = await this.#accept(tick.requests, causedBy);
    const claim = this.#journal.claimsFor(new Set(accepted.map(({ key }) => key)), causedBy);
    const calls = accepted.map(({ request, key }): Call => {
      const record = claim(key, request.kind);
      const call = { request, record, replayed: record.ended !== null };
      this.#awaited.set(request.id, call);
      if (call.replayed) this.#saved.push({ call });
      return call;
    });
    if (calls.some((call) => call.replayed))
      this.#saved.sort((a, b) => (b.call.record.ended ?? 0) - (a.call.record.ended ?? 0));
    const cancelled = tick.cancelled.flatMap((id) => this.#awaited.get(id) ?? []);
    for (const id of tick.cancelled) this.#awaited.delete(id);
    const notes = tick.notes.filter((note) => note.kind !== 'swallowed' || !this.#failed.has(note.requestId));
    // This is set before the calls are stored, so that the first of them can start while the rest are being stored. A
    // waiting refusal keeps a replay going, since the script may react to it with calls that have saved endings.
    this.#replaying = this.#saved.length > 0 || (this.#replaying && this.#refusals.length > 0);
    await this.#host.onTick({ calls, cancelled, notes });
  }

  async #next(): Promise<NextDelivery | undefined> {
    while (!this.#halted) {
      const refusal = this.#refusals.shift();
      if (refusal) return refusal;
      this.#replaying = this.#saved.length > 0;
      if (!this.#replaying) this.#host.onCaughtUp?.();
      const ended = this.#saved.pop() ?? this.#live.shift();
      if (ended && this.#isAwaited(ended)) return this.#noteDelivered(ended);
      if (ended) continue;
      await new Promise<void>((wake) => {
        this.#wake = wake;
        this.#host.onIdle();
      });
    }
    return undefined;
  }

  /** Sends along the endings that wait behind `next`: about twice as many as the script took last time, so few are wasted. */
  async #give(next: NextDelivery, takenBefore = 0): Promise<[ScriptTick, number]> {
    const count = Math.min(MAX_AHEAD, 2 * takenBefore + 1);
    // Live endings never go with saved ones, because the host must hear in between that the replay has caught up.
    const isReplay = this.#saved.length > 0 || this.#replaying;
    const waiting = isReplay ? this.#saved.slice(-count).reverse() : this.#live.slice(0, count);
    let chars = 0;
    const isLeft = (ended: Ended) =>
      !this.#isAwaited(ended) || (chars += this.#deliveryOf(ended).json?.length ?? 0) > MAX_AHEAD_CHARS;
    // A refusal goes before any of them.
    const stopAt = this.#refusals.length > 0 ? 0 : waiting.findIndex(isLeft);
    const ahead = stopAt < 0 ? waiting : waiting.slice(0, stopAt);
    const tick = await this.#sandbox.deliver(
      next.delivery,
      ahead.map((ended) => this.#deliveryOf(ended)),
    );
    let { causedBy } = next;
    for (const ended of ahead.slice(0, tick.takenAhead ?? 0)) {
      if (isReplay) this.#saved.pop();
      else this.#live.shift();
      ({ causedBy } = this.#noteDelivered(ended));
    }
    return [tick, causedBy];
  }

  /** A call that was cancelled after it had ended is never delivered. */
  #isAwaited({ call }: Ended): boolean {
    return this.#awaited.has(call.request.id);
  }

  #deliveryOf(ended: Ended): Delivery {
    return { id: ended.call.request.id, ...(ended.outcome ??= this.#host.savedOutcome(ended.call)) };
  }

  #noteDelivered(ended: Ended): NextDelivery {
    const { request, record } = ended.call;
    const delivery = this.#deliveryOf(ended);
    this.#awaited.delete(request.id);
    if (delivery.error !== undefined && request.kind === 'agent') this.#failed.add(request.id);
    const { isCause } = CALL_KINDS[request.kind];
    if (isCause) this.#journal.delivered(record);
    return { delivery, causedBy: isCause ? record.id : record.causedBy };
  }
}

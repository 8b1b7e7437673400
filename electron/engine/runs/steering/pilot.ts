import { type AgentCall, isAgentCall } from '../calls/agent.ts';
import type { Call } from '../calls/call-kind.ts';
import { LooseFanOuts, looseItemsOf } from './loose-fan-outs.ts';
import { PilotTimers } from './pilot-timers.ts';

/** The fan-out that is being tried, and those of its items that run. */
type Tried =
  /** A `pipeline` or `parallel`. */
  { kind: 'declared'; fanOut: number; indexes: Set<number> } | { kind: 'loose'; items: Set<string> };

/** Chooses the agents of one launch that wait, so that only `size` items of its first larger fan-out run. */
export class Pilot {
  readonly size: number;
  readonly #loose: LooseFanOuts;
  readonly #calls: Call[] = [];
  readonly #deferred = new Map<number, AgentCall>();
  #tried: Tried | undefined;
  /** Whatever these calls lead to runs too. They are a loose fan-out's items, and work that had begun beside the fan-out. */
  readonly #followed = new Set<number>();
  readonly #timers = new PilotTimers({
    isDeferred: ({ record }) => this.#deferred.has(record.id),
    isTried: (call) => this.#isTried(call),
  });

  constructor(size: number) {
    this.size = size;
    this.#loose = new LooseFanOuts(size);
  }

  get isDeferring(): boolean {
    return this.#waiting().length > 0;
  }

  get isSleeping(): boolean {
    return this.#timers.isSleeping;
  }

  defers(id: number): boolean {
    return this.#deferred.has(id) || this.#timers.defers(id);
  }

  /** Sees each tick's calls, in order, before any of them starts. */
  take(calls: Call[], cancelled: Call[]): void {
    this.#loose.noteTick(calls);
    for (const call of calls) {
      this.#decide(call);
      this.#calls.push(call);
    }
    this.#timers.take(calls, cancelled);
  }

  /**
   * Call it when nothing runs. Some of the first items may have needed no agent, so later ones take their places. Gives
   * the calls that need wait no longer.
   */
  fill(): Call[] {
    const [tried, waiting] = [this.#tried, this.#waiting()];
    if (tried?.kind !== 'declared' || waiting.length === 0) return [];
    const indexesOf = (calls: Call[]) => calls.filter(isAgentCall).flatMap((call) => indexOf(call, tried.fanOut) ?? []);
    for (const index of indexesOf(this.#calls).sort((a, b) => a - b))
      if (tried.indexes.size < this.size) tried.indexes.add(index);
    // So few of its items called an agent that the fan-out is over, and the next one is tried instead.
    const isOver = indexesOf(waiting).length === 0;
    if (isOver) this.#tried = undefined;
    for (const call of waiting) {
      this.#deferred.delete(call.record.id);
      this.#decide(call);
    }
    const admitted = waiting.filter(({ record }) => !this.defers(record.id));
    return isOver && admitted.length === 0 ? this.fill() : [...admitted, ...this.#timers.release()];
  }

  /** The user may have stopped or skipped a deferred agent. */
  #waiting(): AgentCall[] {
    return [...this.#deferred.values()].filter(({ record }) => record.ended === null);
  }

  #decide(call: Call): void {
    const { id, causedBy } = call.record;
    if (!isAgentCall(call)) {
      if (this.#followed.has(causedBy)) this.#followed.add(id);
      return;
    }
    if (!this.#tried && !call.replayed) this.#lookForFanOut(call);
    if (!this.#tried || this.#admits(call, this.#tried) || call.replayed) this.#loose.add(call);
    else this.#deferred.set(id, call);
  }

  #lookForFanOut(call: AgentCall): void {
    const fanOut = this.#largeFanOutOf(call);
    const items = fanOut === undefined ? this.#loose.itemsBefore(call) : undefined;
    if (fanOut !== undefined) this.#tried = { kind: 'declared', fanOut, indexes: new Set() };
    else if (items) this.#tried = { kind: 'loose', items };
    else return;
    this.#followed.clear();
    for (const earlier of this.#calls) {
      const { id, causedBy, ended } = earlier.record;
      const isUnderWay = isAgentCall(earlier) && ended === null && !this.defers(id) && earlier !== call;
      if (isUnderWay || this.#followed.has(causedBy) || (items && isAmong(earlier, items))) this.#followed.add(id);
    }
  }

  #admits(call: AgentCall, tried: Tried): boolean {
    const { id, causedBy } = call.record;
    if (tried.kind === 'declared' && this.#largeFanOutOf(call) !== undefined) {
      const index = indexOf(call, tried.fanOut);
      if (index === undefined) return false;
      if (index < this.size && tried.indexes.size < this.size) tried.indexes.add(index);
      return tried.indexes.has(index);
    }
    if (this.#followed.has(causedBy) || (tried.kind === 'loose' && isAmong(call, tried.items))) this.#followed.add(id);
    return this.#followed.has(id);
  }

  #largeFanOutOf({ request }: AgentCall): number | undefined {
    return request.items?.find(({ size }) => size > this.size)?.fanOut;
  }

  #isTried(call: Call): boolean {
    if (this.#tried?.kind !== 'declared') return this.#followed.has(call.record.id);
    return this.#tried.indexes.has(indexOf(call, this.#tried.fanOut) ?? NaN);
  }
}

/** A call whose item is not known counts as an item of its own, after all the others. */
function indexOf({ request, record }: Call, fanOut: number): number | undefined {
  const place = 'items' in request ? request.items?.find((each) => each.fanOut === fanOut) : undefined;
  return place && (place.index ?? place.size + record.id);
}

const isAmong = (call: Call, items: Set<string>) =>
  isAgentCall(call) && looseItemsOf(call).some((item) => items.has(item));

import { isAgentCall } from '../calls/agent.ts';
import type { Call } from '../calls/call-kind.ts';
import { LooseFanOuts, looseItemsOf } from './loose-fan-outs.ts';
import { PilotTimers } from './pilot-timers.ts';
import { TriedItems } from './tried-items.ts';

/** An item that has this many agents one after another is probably a worker, which would empty a shared queue. */
const MAX_AGENTS_IN_A_ROW = 10;
/** These cost nothing and change nothing, so even a waiting item makes them. */
const FREE_STEPS = new Set(['files', 'read', 'fetch', 'fail']);

const mayWait = ({ request }: Call) =>
  request.kind === 'agent' || (request.kind === 'step' && !FREE_STEPS.has(request.input.step));

/** Chooses the calls of one launch that wait, so that only `size` items of its first larger fan-out run. */
export class Pilot {
  readonly size: number;
  readonly #loose: LooseFanOuts;
  readonly #calls: Call[] = [];
  readonly #deferred = new Map<number, Call>();
  /** The fan-out that is being tried: a `pipeline` or `parallel`, or the chosen items of a loose one. */
  #tried: TriedItems | Set<string> | undefined;
  /** Whatever these calls lead to runs too. They are a loose fan-out's items, and work that had begun beside the fan-out. */
  readonly #followed = new Set<number>();
  readonly #agentsInARow = new Map<number, number>();
  readonly #timers = new PilotTimers({
    isTried: (call) =>
      this.#followed.has(call.record.id) || (this.#tried instanceof TriedItems && this.#tried.has(call)),
    itemOf: (call) => JSON.stringify(this.#largePlaceOf(call) ?? call.record.causedBy),
  });

  constructor(size: number) {
    this.size = size;
    this.#loose = new LooseFanOuts(size);
  }

  get isDeferring(): boolean {
    return this.#deferred.values().some(isUnfinished);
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
      this.#decide(call, calls);
      this.#calls.push(call);
      if (this.#tried instanceof TriedItems) this.#tried.note(call);
    }
    this.#timers.take(calls, cancelled);
    if (this.isDeferring) this.#timers.deferOthers();
  }

  /** Call it when nothing runs, since the first items may have needed no agent. Gives the calls that need wait no longer. */
  fill(): Call[] {
    const tried = this.#tried;
    const isWaiting = (call: Call) => this.#deferred.has(call.record.id) && isUnfinished(call);
    const admitted =
      tried instanceof TriedItems
        ? this.#decideAgain(tried.openMore(({ record }) => this.defers(record.id)).filter(isWaiting))
        : [];
    admitted.push(...this.#timers.release(this.isDeferring));
    if (admitted.length > 0 || !(tried instanceof TriedItems)) return admitted;
    const waiting = [...this.#deferred.values()].filter(isUnfinished);
    if (waiting.length === 0 || waiting.some((call) => tried.indexOf(call) !== undefined)) return [];
    // So few of its items called an agent that the fan-out is over, and the next one is tried instead.
    this.#tried = undefined;
    const next = this.#decideAgain(waiting);
    return next.length > 0 ? next : this.fill();
  }

  #decideAgain(calls: Call[]): Call[] {
    for (const call of calls) {
      this.#deferred.delete(call.record.id);
      this.#decide(call, calls);
    }
    return calls.filter(({ record }) => !this.defers(record.id));
  }

  #decide(call: Call, madeWith: Call[]): void {
    const { id, causedBy } = call.record;
    const couldWait = mayWait(call) && !call.replayed;
    if (!this.#tried && couldWait) this.#lookForFanOut(call, madeWith);
    if (this.#tried) {
      const inARow = (this.#agentsInARow.get(causedBy) ?? 0) + Number(isAgentCall(call));
      this.#agentsInARow.set(id, inARow);
      const isAdmitted = inARow <= MAX_AGENTS_IN_A_ROW && this.#admits(call, this.#tried);
      if (couldWait && !isAdmitted) return void this.#deferred.set(id, call);
    }
    if (isAgentCall(call)) this.#loose.add(call);
  }

  #lookForFanOut(call: Call, madeWith: Call[]): void {
    const place = this.#largePlaceOf(call);
    const items = place ? this.#loose.itemsAround(call, place, madeWith) : this.#loose.itemsBefore(call);
    this.#tried = items ?? (place && new TriedItems(place.fanOut, this.size));
    if (!this.#tried) return;
    this.#followed.clear();
    this.#agentsInARow.clear();
    for (const earlier of this.#calls) {
      if (this.#tried instanceof TriedItems) this.#tried.note(earlier);
      const { id, causedBy } = earlier.record;
      const isUnderWay = isAgentCall(earlier) && isUnfinished(earlier) && !this.defers(id) && earlier !== call;
      if (isUnderWay || this.#followed.has(causedBy) || (items && isAmong(earlier, items))) this.#followed.add(id);
    }
  }

  #admits(call: Call, tried: TriedItems | Set<string>): boolean {
    const { id, causedBy } = call.record;
    if (tried instanceof TriedItems && this.#largePlaceOf(call)) return tried.admit(call);
    if (this.#followed.has(causedBy) || (tried instanceof Set && isAmong(call, tried))) this.#followed.add(id);
    return this.#followed.has(id);
  }

  #largePlaceOf({ request }: Call) {
    return request.items?.find(({ size }) => size > this.size);
  }
}

/** The user may have stopped or skipped a deferred call. */
const isUnfinished = ({ record }: Call) => record.ended === null;

const isAmong = (call: Call, items: Set<string>) => looseItemsOf(call).some((item) => items.has(item));

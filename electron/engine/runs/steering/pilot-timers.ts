import type { Call } from '../calls/call-kind.ts';

/** How long an item's sleeps in a row may keep a pilot from ending. One that polls for a deferred agent would never stop. */
const MAX_SLEEP_MS = 120_000;
const LEAST_SLEEP_MS = 100;

interface PilotView {
  /** Whether the call is part of an item that runs. */
  isTried: (call: Call) => boolean;
  /** Equal for the calls of one item. */
  itemOf: (call: Call) => string;
}

const isPending = ({ record }: Call) => record.ended === null;

/** Keeps a waiting item from timing out during a pilot, and the pilot from ending while one of its own items sleeps. */
export class PilotTimers {
  readonly #pilot: PilotView;
  readonly #running = new Set<Call>();
  readonly #deferred = new Map<number, Call>();
  /** The items that have only set timers since their last other call. A timer beside another call is a timeout. */
  readonly #sleepers = new Map<string, { timers: Call[]; totalMs: number }>();

  constructor(pilot: PilotView) {
    this.#pilot = pilot;
  }

  get isSleeping(): boolean {
    const isAwaited = (timer: Call) => this.#running.has(timer) && isPending(timer) && this.#pilot.isTried(timer);
    return this.#sleepers.values().some(({ timers, totalMs }) => totalMs <= MAX_SLEEP_MS && timers.some(isAwaited));
  }

  defers(id: number): boolean {
    return this.#deferred.has(id);
  }

  take(calls: Call[], cancelled: Call[]): void {
    for (const call of cancelled) {
      this.#deferred.delete(call.record.id);
      this.#running.delete(call);
    }
    for (const [item, own] of Map.groupBy(calls, this.#pilot.itemOf)) {
      const timers = own.filter(({ request }) => request.kind === 'timer');
      for (const timer of timers) this.#running.add(timer);
      const delays = own.map(({ request }) => (request.kind === 'timer' ? request.delayMs : 0));
      const totalMs =
        delays.reduce((a, b) => Math.max(a, b), LEAST_SLEEP_MS) + (this.#sleepers.get(item)?.totalMs ?? 0);
      if (timers.length === own.length) this.#sleepers.set(item, { timers, totalMs });
      else this.#sleepers.delete(item);
    }
  }

  /** Call it while any item waits. A timer that is already running is stopped from firing. */
  deferOthers(): void {
    for (const timer of this.#running) {
      if (isPending(timer) && this.#pilot.isTried(timer)) continue;
      this.#running.delete(timer);
      if (isPending(timer)) this.#deferred.set(timer.record.id, timer);
    }
  }

  /** Gives the timers that need wait no longer. */
  release(isAnyWaiting: boolean): Call[] {
    const free = [...this.#deferred.values()].filter((timer) => !isAnyWaiting || this.#pilot.isTried(timer));
    for (const timer of free) {
      this.#deferred.delete(timer.record.id);
      this.#running.add(timer);
    }
    return free;
  }
}

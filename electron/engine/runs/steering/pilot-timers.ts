import type { Call } from '../calls/call-kind.ts';

/** A longer timer is more likely a deadline than a sleep, so a pilot doesn't wait for it. */
const MAX_SLEEP_MS = 60_000;

interface PilotView {
  isDeferred: (call: Call) => boolean;
  /** Whether the call is part of an item that runs. */
  isTried: (call: Call) => boolean;
}

/** Keeps a waiting item from timing out during a pilot, and the pilot from ending while one of its own items sleeps. */
export class PilotTimers {
  readonly #pilot: PilotView;
  /** Each timer that waits, with the deferred agents that were called along with it. */
  readonly #deferred = new Map<number, { timer: Call; agents: Call[] }>();
  readonly #sleeps = new Set<Call>();
  /** Only the first sleep after an answer is waited for. An item that polls for a deferred agent would never stop. */
  readonly #sleptAfter = new Set<number>();

  constructor(pilot: PilotView) {
    this.#pilot = pilot;
  }

  get isSleeping(): boolean {
    return this.#sleeps.values().some(({ record }) => record.ended === null);
  }

  defers(id: number): boolean {
    return this.#deferred.has(id);
  }

  /** Call it once the pilot has decided on the tick's agents. */
  take(calls: Call[], cancelled: Call[]): void {
    for (const call of cancelled) {
      this.#deferred.delete(call.record.id);
      this.#sleeps.delete(call);
    }
    const agents = calls.filter(this.#pilot.isDeferred);
    const onlyTimers = calls.every(({ request }) => request.kind === 'timer');
    for (const timer of calls) {
      const { request, record, replayed } = timer;
      if (request.kind !== 'timer' || replayed) continue;
      if (!this.#pilot.isTried(timer)) {
        if (agents.length > 0) this.#deferred.set(record.id, { timer, agents });
      } else if (onlyTimers && request.delayMs <= MAX_SLEEP_MS && !this.#sleptAfter.has(record.causedBy)) {
        this.#sleeps.add(timer);
        this.#sleptAfter.add(record.causedBy);
      }
    }
  }

  /** Gives the timers that need wait no longer. */
  release(): Call[] {
    const { isTried, isDeferred } = this.#pilot;
    const free = [...this.#deferred.values()].filter(({ timer, agents }) => isTried(timer) || !agents.some(isDeferred));
    for (const { timer } of free) this.#deferred.delete(timer.record.id);
    return free.map(({ timer }) => timer);
  }
}

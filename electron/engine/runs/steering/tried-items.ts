import { isAgentCall } from '../calls/agent.ts';
import type { Call } from '../calls/call-kind.ts';

/** The items of a `pipeline` or `parallel` that a pilot runs: the first `size` of those that call an agent. */
export class TriedItems {
  readonly #fanOut: number;
  readonly #size: number;
  readonly #open: Set<number>;
  /** An open item may be slow to call its agent, and by then later ones have taken its place. */
  readonly #withAgents = new Set<number>();

  constructor(fanOut: number, size: number) {
    this.#fanOut = fanOut;
    this.#size = size;
    this.#open = new Set(Array(size).keys());
  }

  /** A call whose item is not known counts as an item of its own, after all the others. */
  indexOf({ request, record }: Call): number | undefined {
    const place = request.items?.find(({ fanOut }) => fanOut === this.#fanOut);
    return place && (place.index ?? place.size + record.id);
  }

  has(call: Call): boolean {
    return this.#open.has(this.indexOf(call) ?? NaN);
  }

  admit(call: Call): boolean {
    const index = this.indexOf(call);
    if (index === undefined || !this.#open.has(index)) return false;
    if (!isAgentCall(call)) return true;
    if (this.#withAgents.size < this.#size) this.#withAgents.add(index);
    return this.#withAgents.has(index);
  }

  /** Call it when nothing runs. Open items that called no agent give their places to the next ones. */
  openMore(calls: Call[], isDeferred: (call: Call) => boolean): void {
    const byIndex = Map.groupBy(calls, (call) => this.indexOf(call));
    const indexes = [...byIndex.keys()].filter((index) => index !== undefined).sort((a, b) => a - b);
    let places = this.#size;
    for (const index of indexes) {
      if (places === 0) return;
      const own = byIndex.get(index) ?? [];
      if (own.some(isAgentCall) || (!this.#open.has(index) && own.some(isDeferred))) places--;
      this.#open.add(index);
    }
  }
}

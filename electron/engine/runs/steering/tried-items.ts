import { isAgentCall } from '../calls/agent.ts';
import type { Call } from '../calls/call-kind.ts';

/** The items of a `pipeline` or `parallel` that a pilot runs: the first `size` of those that call an agent. */
export class TriedItems {
  readonly #fanOut: number;
  readonly #size: number;
  readonly #open: Set<number>;
  /** The calls that each of the other items has made. */
  readonly #closed = new Map<number, Call[]>();
  readonly #callingAgents = new Set<number>();
  /** An open item may be slow to call its agent, and by then later ones have taken its place. */
  readonly #runningAgents = new Set<number>();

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

  /** Give it each of the launch's calls, once. */
  note(call: Call): void {
    const index = this.indexOf(call);
    if (index === undefined) return;
    if (isAgentCall(call)) this.#callingAgents.add(index);
    if (!this.#open.has(index) && !this.#closed.get(index)?.push(call)) this.#closed.set(index, [call]);
  }

  has(call: Call): boolean {
    return this.#open.has(this.indexOf(call) ?? NaN);
  }

  admit(call: Call): boolean {
    const index = this.indexOf(call);
    if (index === undefined || !this.#open.has(index)) return false;
    if (!isAgentCall(call)) return true;
    if (this.#runningAgents.size < this.#size) this.#runningAgents.add(index);
    return this.#runningAgents.has(index);
  }

  /** Call it when nothing runs. Open items that called no agent give their places to the next ones, whose calls it gives. */
  openMore(isDeferred: (call: Call) => boolean): Call[] {
    let places = this.#size - this.#callingAgents.intersection(this.#open).size;
    const opened: Call[][] = [];
    for (const index of [...this.#closed.keys()].sort((a, b) => a - b)) {
      if (places <= 0) break;
      const own = this.#closed.get(index) ?? [];
      if (this.#callingAgents.has(index) || own.some(isDeferred)) places--;
      this.#closed.delete(index);
      this.#open.add(index);
      opened.push(own);
    }
    return opened.flat();
  }
}

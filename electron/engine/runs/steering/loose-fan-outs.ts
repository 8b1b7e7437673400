import type { ItemPlace } from '../../script/sandbox/item-places.ts';
import { type AgentCall, isAgentCall } from '../calls/agent.ts';
import type { Call } from '../calls/call-kind.ts';

/** The items of what may be a fan-out, each with the agents that it has called. */
type Group = Map<string, AgentCall[]>;

/**
 * Finds a fan-out that no `pipeline` or `parallel` declares, such as a `Promise.all`. It shows as more than `size` items
 * that are unfinished together, or that began with no agent's answer between them, however long their steps took.
 *
 * An item is one agent, or all the agents of a small `parallel`, such as three votes.
 */
export class LooseFanOuts {
  readonly #size: number;
  /** For each call, the latest tick that called an agent on the way to it, named by that tick's first call. */
  readonly #rounds = new Map<number, number>();
  readonly #groups = new Map<string, Group>();

  constructor(size: number) {
    this.#size = size;
  }

  noteTick(calls: Call[]): void {
    const round = calls.find(isAgentCall)?.record.id;
    for (const { record } of calls) this.#rounds.set(record.id, round ?? this.#roundOf(record.causedBy));
  }

  /** Counts a call that runs or was replayed. */
  add(call: AgentCall): void {
    for (const { item, unfinished, sameRound } of this.#groupsOf(call)) {
      for (const group of [unfinished, sameRound]) {
        if (!group.has(item)) group.set(item, []);
        group.get(item)?.push(call);
      }
    }
  }

  /** If `call` would be one item too many, gives the first `size` items of its fan-out. */
  itemsBefore(call: Call): Set<string> | undefined {
    if (!isAgentCall(call)) return undefined;
    for (const { item, unfinished, sameRound } of this.#groupsOf(call)) {
      if (unfinished.size >= this.#size)
        for (const [other, calls] of unfinished) if (calls.every(hasEnded)) unfinished.delete(other);
      for (const group of [sameRound, unfinished]) {
        if (group.size < this.#size) continue;
        const first = new Set(group.keys().take(this.#size));
        if (!first.has(item)) return first;
      }
    }
    return undefined;
  }

  /**
   * `place` is in a declared fan-out. If more of those were opened together than it has items, they are the real items,
   * as in a `Promise.all` of files with five votes on each. Gives the first `size` of them.
   */
  itemsAround(call: Call, place: ItemPlace, madeWith: Call[]): Set<string> | undefined {
    const depth = call.request.items?.indexOf(place) ?? 0;
    const beside = madeWith.filter(
      (other) => other.request.items?.[depth] && insideOf(other, depth) === insideOf(call, depth),
    );
    const items = new Set(beside.flatMap((other) => looseItemsOf(other)[depth] ?? []));
    return items.size > place.size ? new Set(items.values().take(this.#size)) : undefined;
  }

  #roundOf(causedBy: number): number {
    return this.#rounds.get(causedBy) ?? 0;
  }

  /** A loose fan-out may be at the top of the script, or inside any of the items that the call is in. */
  #groupsOf(call: AgentCall) {
    const round = this.#roundOf(call.record.causedBy);
    return looseItemsOf(call).map((item, depth) => {
      const inside = insideOf(call, depth);
      return { item, unfinished: this.#group(inside), sameRound: this.#group(`${inside} ${round}`) };
    });
  }

  #group(key: string): Group {
    const group: Group = this.#groups.get(key) ?? new Map();
    this.#groups.set(key, group);
    return group;
  }
}

/** Names the item that a fan-out at this depth is part of. */
const insideOf = ({ request: { items } }: Call, depth: number) => JSON.stringify(items?.[depth - 1] ?? null);

const hasEnded = ({ record }: Call) => record.ended !== null;

/** What `call` counts as in a loose fan-out, at each depth from the top of the script. */
export function looseItemsOf({ request: { items = [] }, record }: Call): string[] {
  return [...items.map(({ fanOut }) => `fan-out ${fanOut}`), `call ${record.id}`];
}

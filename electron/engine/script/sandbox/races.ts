interface Race {
  /** Set once it has ended. */
  wonBy?: 'entrant' | 'other';
  endedInTick?: number;
}

interface Entry {
  /** The first race in which it lost to an agent, or else its latest. */
  race: Race;
  /** The race was given some other promise, which probably waits on this agent. */
  inferred: boolean;
}

/**
 * Works out which agents lost a race to another agent, so that leaving them unfinished is not reported as a failure.
 * A promise that came straight from `agent()` names its agent. Nothing tells what any other promise waits on, such as
 * an async function's, so it is taken to wait on the agents that are in no race yet, and on those they lead to.
 */
export class Races {
  readonly #open = new Map<number, Race>();
  readonly #entries = new Map<number, Entry>();
  /** Unfinished agents that are in no race. */
  readonly #free = new Set<number>();
  #nextId = 1;
  #tick = 0;
  #deliveredEntrant = false;
  /** The race of the agent whose answer began this tick. */
  #cause: Race | undefined;
  /** A race of this tick whose agents are yet to be called, as those of `parallel()` are. */
  #expecting: Race | undefined;
  #newTimeouts = 0;

  noteDelivery(id: number): void {
    this.#tick++;
    this.#deliveredEntrant = this.#entries.has(id) || this.#free.has(id);
    this.#cause = this.#entries.get(id)?.race;
    this.#expecting = undefined;
    this.#newTimeouts = 0;
    this.#entries.delete(id);
    this.#free.delete(id);
  }

  noteRequest(id: number, inRace: 'entrant' | 'timeout'): void {
    // What follows a race's end is the script going on, and no longer one of the race's entrants.
    const race = this.#expecting ?? (this.#cause?.endedInTick === this.#tick ? undefined : this.#cause);
    if (inRace === 'timeout') this.#newTimeouts++;
    else if (race) this.#entries.set(id, { race, inferred: true });
    else this.#free.add(id);
  }

  /** `others` counts the entrants that did not come straight from `agent()`. */
  begin(agents: number[], others: number): number {
    const race: Race = {};
    for (const id of agents) {
      const earlier = this.#entries.get(id);
      if (earlier?.race.wonBy !== 'entrant' || earlier.inferred) this.#entries.set(id, { race, inferred: false });
      this.#free.delete(id);
    }
    this.#expecting = undefined;
    // An entrant for which a timer has just been set is a timeout, and has no agents.
    if (others > this.#newTimeouts || (others > 1 && agents.length === 0)) this.#takeFreeAgents(race, agents.length);
    this.#newTimeouts = 0;
    this.#open.set(this.#nextId, race);
    return this.#nextId++;
  }

  end(raceId: number): void {
    const race = this.#open.get(raceId);
    this.#open.delete(raceId);
    if (race === this.#expecting) this.#expecting = undefined;
    if (race) Object.assign(race, { wonBy: this.#deliveredEntrant ? 'entrant' : 'other', endedInTick: this.#tick });
  }

  /** `awaited` are the agents whose answers something waits on. No other can be in a race. */
  losers(awaited: Set<number>): number[] {
    return [...this.#entries].filter(([id, { race }]) => race.wonBy === 'entrant' && awaited.has(id)).map(([id]) => id);
  }

  #takeFreeAgents(race: Race, named: number): void {
    if (this.#free.size + named === 0) this.#expecting = race;
    for (const id of this.#free) this.#entries.set(id, { race, inferred: true });
    this.#free.clear();
  }
}

/** Where a call stands in one `pipeline` or `parallel`. */
export interface ItemPlace {
  fanOut: number;
  size: number;
  /** Null if it is not known which item the call is for. */
  index: number | null;
}

/** Gives a script's calls their places. Those of one stage share an object, which can change until the tick is over. */
export class ItemPlaces {
  readonly #ofStage = new Map<number, ItemPlace>();
  readonly #endedStages = new Set<number>();

  /** Takes the stages that the script says a call was made in. */
  of(stages: unknown): { items?: ItemPlace[] } {
    if (!Array.isArray(stages) || stages.length === 0) return {};
    const items = stages.filter(Array.isArray).map((numbers) => {
      const [stage = 0, fanOut = 0, size = 0, index = 0] = numbers.map(Number);
      const place = this.#ofStage.get(stage) ?? { fanOut, size, index: this.#endedStages.has(stage) ? null : index };
      this.#ofStage.set(stage, place);
      return place;
    });
    return { items };
  }

  /**
   * A call that its stage doesn't wait for is most likely another item's. That happens in a script with a queue of its
   * own, where the item that has just finished starts the next one's agent.
   */
  endStage(stage: number): void {
    this.#endedStages.add(stage);
    const place = this.#ofStage.get(stage);
    if (place) place.index = null;
  }
}

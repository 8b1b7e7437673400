/**
 * Gathers the items that are handed in at the same moment, and gives them to `handle` together, before any later event.
 * Each caller gets the result at its own place in the list. If `handle` throws, then all of them are rejected.
 */
export function gather<Item, Result>(handle: (items: Item[]) => Result[]): (item: Item) => Promise<Result> {
  let open: { items: Item[]; results: Promise<Result[]> } | undefined;

  function openGroup() {
    const items: Item[] = [];
    const results = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      open = undefined;
      return handle(items);
    });
    return { items, results };
  }

  return async (item) => {
    const { items, results } = (open ??= openGroup());
    const index = items.push(item) - 1;
    return (await results)[index] as Result;
  };
}

import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_LENGTH = 200;

/**
 * Works through a long list a slice to each turn of the event loop, so that thousands of agents don't stall the window.
 * From `firstLength`, each slice is twice as long as the one before, until it is of the usual length.
 */
export async function inSlices<Item>(items: Item[], work: (slice: Item[]) => void, firstLength = SLICE_LENGTH) {
  if (items.length <= SLICE_LENGTH) return items.length > 0 ? work(items) : undefined;
  for (let [from, length] = [0, firstLength]; from < items.length; length = Math.min(SLICE_LENGTH, 2 * length)) {
    await nextTurn();
    work(items.slice(from, (from += length)));
  }
}

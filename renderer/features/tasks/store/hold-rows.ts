/**
 * Keeps the rows whose keys are in `held` where they are, with their newest content, so that nothing moves under the
 * pointer. Rows that belong above the last of them wait; those below it come and go as usual.
 */
export function holdRows<Row extends { key: string }>(held: readonly Row[], next: Row[]): Row[] {
  if (held.every((row, index) => next[index]?.key === row.key)) return next;
  const heldKeys = new Set(held.map((row) => row.key));
  const newest = new Map(next.map((row) => [row.key, row]));
  const below = next.slice(next.findLastIndex((row) => heldKeys.has(row.key)) + 1);
  return [...held.map((row) => newest.get(row.key) ?? row), ...below];
}

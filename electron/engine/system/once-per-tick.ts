/** Lets the dozens of agents that move at the same moment share one read. The value is dropped before any later event. */
export function oncePerTick<Value>(read: () => Value): () => Value {
  let kept: { value: Value } | undefined;
  return () => {
    if (kept) return kept.value;
    process.nextTick(() => (kept = undefined));
    return (kept = { value: read() }).value;
  };
}

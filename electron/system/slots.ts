import pLimit from 'p-limit';

export type InSlot = <Value>(signal: AbortSignal, work: () => Promise<Value>) => Promise<Value>;

/** Limits how much runs at once. An abort ends a wait straight away; work that has begun ends itself. */
export function createSlots(count: number): InSlot {
  const limit = pLimit(count);
  return (signal, work) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = () => reject(signal.reason);
      signal.addEventListener('abort', leave, { once: true });
      limit(() => {
        signal.removeEventListener('abort', leave);
        signal.throwIfAborted();
        return work();
      }).then(resolve, reject);
    });
}

/** Runs work under one key in the order that it was asked for. */
export function createTurns() {
  const last = new Map<string, Promise<unknown>>();
  return async <Value>(key: string, work: () => Promise<Value>): Promise<Value> => {
    const mine = (last.get(key) ?? Promise.resolve()).then(work, work);
    last.set(key, mine);
    try {
      return await mine;
    } finally {
      if (last.get(key) === mine) last.delete(key);
    }
  };
}

/** For shared work, which goes on for the others when one caller gives up. */
export function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const leave = () => reject(signal.reason);
    if (signal.aborted) leave();
    signal.addEventListener('abort', leave, { once: true });
    work.finally(() => signal.removeEventListener('abort', leave)).then(resolve, reject);
  });
}

import { useSyncExternalStore } from 'react';
import { useApp } from '../../../state/app-store.ts';

const listeners = new Set<() => void>();
let now = Date.now();
let timer: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  if (timer === undefined) {
    now = Date.now();
    timer = setInterval(() => {
      now = Date.now();
      for (const notify of listeners) notify();
    }, 1000);
  }
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

const subscribeToNothing = () => () => {};

/** One clock drives every duration. It runs only while something is `ticking`, and stops when the connection is lost. */
export function useNow(ticking: boolean): number {
  const lostAt = useApp((state) => state.lostAt);
  return useSyncExternalStore(ticking ? subscribe : subscribeToNothing, () => (ticking ? (lostAt ?? now) : 0));
}

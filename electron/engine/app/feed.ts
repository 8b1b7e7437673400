import type { Batch, FeedEvent, Publish } from '../../../shared/protocol/events.ts';
import type { Clock } from '../system/clock.ts';

const BATCH_MS = 100;
/** After a quiet spell, a batch waits only for the rest of what one action publishes. */
const FIRST_BATCH_MS = 10;

export type Channel = ReturnType<ReturnType<typeof createFeed>['openChannel']>;
type Build = Parameters<Publish>[1];

interface Audience {
  listeners: Set<(batch: Batch) => void>;
  filter: (event: FeedEvent) => FeedEvent[];
  seq: number;
}

/** Gathers events into numbered batches, however often they are published. Each session has a channel of its own. */
export function createFeed(clock: Clock, onFault: (error: unknown) => void) {
  const audiences = new Set<Audience>();
  let queued = new Map<string, { build: Build; only?: Audience }>();
  let cancelTimer: (() => void) | undefined;
  let sentAt = -Infinity;
  let channelCount = 0;

  function guarded<T>(work: () => T | T[]): T[] {
    try {
      return [work()].flat() as T[];
    } catch (error) {
      onFault(error);
      return [];
    }
  }

  function flush(): void {
    cancelTimer?.();
    cancelTimer = undefined;
    const entries = [...queued.values()];
    queued = new Map();
    // Each is built once for all channels, since building can empty a list of changed rows.
    const built = entries.map(({ build, only }) => ({ events: guarded<FeedEvent>(build), only }));
    for (const audience of audiences) {
      const events = built.flatMap(({ events: all, only }) => {
        if (only) return only === audience ? all : [];
        return guarded<FeedEvent>(() => all.flatMap(audience.filter));
      });
      if (events.length === 0) continue;
      sentAt = clock.steadyNow();
      const batch = { seq: ++audience.seq, events };
      for (const listener of audience.listeners) guarded(() => listener(batch));
    }
  }

  function enqueue(key: string, build: Build, only?: Audience): void {
    if (!cancelTimer && !audiences.values().some(({ listeners }) => listeners.size > 0)) return;
    queued.set(key, { build, only });
    cancelTimer ??= clock.after(Math.max(FIRST_BATCH_MS, sentAt + BATCH_MS - clock.steadyNow()), flush);
  }

  /** The channel carries what is published to it, and what `filter` keeps of the events published to all. */
  function openChannel(filter: Audience['filter']) {
    const audience: Audience = { listeners: new Set(), filter, seq: 0 };
    const id = ++channelCount;
    audiences.add(audience);
    return {
      publish: (key: string, build: Build) => enqueue(`channel ${id} ${key}`, build, audience),
      seq: () => audience.seq,
      subscribe: (listener: (batch: Batch) => void): (() => void) => {
        audience.listeners.add(listener);
        return () => audience.listeners.delete(listener);
      },
      close(): void {
        flush();
        audiences.delete(audience);
      },
    };
  }

  return { publish: (key: string, build: Build) => enqueue(key, build), flush, openChannel };
}

import type { Clock } from '../../system/clock.ts';
import type { SendContext } from '../contract.ts';
import type { Prefix } from './request-shape.ts';
import { waitFor } from '../limits/waiting.ts';

const MAX_WARM_PREFIXES = 2000;

/**
 * A request's permission to be sent. It is the one to write each prefix that is neither cached nor being written by a
 * sibling.
 */
export interface CacheTurn {
  /** How much of the request was in the cache when its wait ended. */
  warmTokens: number;
  /** The reply has begun, so its prefixes can be read until then. */
  warm: (until: number) => void;
  /** Lets a waiting sibling go first instead, if the reply never began. */
  release: () => void;
}

/** A cache entry can be read only once the reply that writes it has begun, so one sibling goes first and the rest wait. */
export function createCacheWait(clock: Clock) {
  const warmUntil = new Map<string, number>();
  /** Those who wait for each prefix that has a leader. */
  const followers = new Map<string, Set<() => void>>();
  const isWarm = ({ key }: Prefix) => (warmUntil.get(key) ?? 0) > clock.steadyNow();
  const leaderAhead = (prefixes: Prefix[]) => prefixes.find((prefix) => followers.has(prefix.key) && !isWarm(prefix));

  async function enter(prefixes: Prefix[], deadline: number, context: SendContext): Promise<CacheTurn> {
    for (let ahead = leaderAhead(prefixes); ahead && clock.steadyNow() < deadline; ahead = leaderAhead(prefixes)) {
      const waiting = followers.get(ahead.key);
      context.onWait?.({ kind: 'cache', why: 'Waiting for the first agent to fill the cache', until: deadline });
      await waitFor(context, (wake) => {
        waiting?.add(wake);
        return clock.after(deadline - clock.steadyNow(), wake);
      });
    }
    return lead(prefixes);
  }

  function lead(prefixes: Prefix[]): CacheTurn {
    const led = prefixes.filter((prefix) => !isWarm(prefix) && !followers.has(prefix.key));
    for (const { key } of led) followers.set(key, new Set());
    function release(): void {
      for (const { key } of led.splice(0)) {
        for (const wake of followers.get(key) ?? []) wake();
        followers.delete(key);
      }
    }
    function warm(until: number): void {
      if (warmUntil.size > MAX_WARM_PREFIXES) warmUntil.clear();
      for (const { key } of prefixes) warmUntil.set(key, until);
      release();
    }
    return { warmTokens: prefixes.findLast(isWarm)?.tokens ?? 0, warm, release };
  }

  return { enter };
}

import { type Clock, systemClock } from '../system/clock.ts';

/** A token bucket for checks of the disk: its size, and how long one token takes to refill. */
const MAX_CHECKS = 40;
const CHECK_EVERY_MS = 200;
/** A long stamp covers many files, so each this many characters of it count as one more look. */
const CHARS_A_CHECK = 500;

/** Counts calls of `recheckFiles`. It is shared by the whole process, as the disk is. */
let generation = 0;

/** Makes every value look at the disk when it is next read, even in a burst. Each command calls this first. */
export function recheckFiles(): void {
  generation += 1;
}

/** Identifies the check of the disk that is under way, so that nested reads share it, and holds its answers. */
let look: Map<string, unknown> | undefined;

/** Values are built from one another. Within `read`, each is checked against the disk at most once. */
export function inOneLook<T>(read: () => T): T {
  if (look) return read();
  look = new Map();
  try {
    return read();
  } finally {
    look = undefined;
  }
}

/** Asks the disk a question that many values share. Within a look, it is asked once for each `key`. */
export function onceALook<T>(key: string, ask: () => T): T {
  const answer = (look?.get(key) as T | undefined) ?? ask();
  look?.set(key, answer);
  return answer;
}

export interface Fresh<T> {
  get(): T;
  forget(): void;
}

/**
 * A value that is built again when `stamp` changes. Every call looks at the disk, except in a burst (hundreds of agents
 * asking at once), where the value may be up to `CHECK_EVERY_MS` old. It is built again at once if `basis` gives another object.
 */
export function keepFresh<T>(
  stamp: () => string,
  build: () => T,
  clock: Clock = systemClock,
  basis?: () => unknown,
): Fresh<T> {
  let kept: { stamp: string; value: T; basis: unknown } | undefined;
  let lastCheck = { at: -Infinity, generation, checksLeft: 0 };
  let lastLook: typeof look;
  function check(): T {
    if (kept && lastLook === look) return kept.value;
    lastLook = look;
    const currentBasis = basis?.();
    if (kept?.basis !== currentBasis) kept = undefined;
    const at = clock.steadyNow();
    const checks = Math.min(MAX_CHECKS, lastCheck.checksLeft + (at - lastCheck.at) / CHECK_EVERY_MS);
    if (kept && checks < 1 && lastCheck.generation === generation) return kept.value;
    const current = stamp();
    if (kept?.stamp !== current) kept = { stamp: current, value: build(), basis: currentBasis };
    lastCheck = { at, generation, checksLeft: Math.max(0, checks - Math.max(1, current.length / CHARS_A_CHECK)) };
    return kept.value;
  }
  return {
    get: () => inOneLook(check),
    forget() {
      kept = undefined;
    },
  };
}

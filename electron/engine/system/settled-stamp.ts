import type fs from 'node:fs';
import { systemClock } from './clock.ts';
import { stampOf } from './paths.ts';

/** A disk's clock moves in ticks, and two writes within one tick can leave a file with the same stamp. */
const TICK_MS = { fine: 20, coarse: 2000 };

/** A stamp that is sure to differ after any later write, or nothing if the file changed too recently to tell. */
export function settledStamp(stat: fs.Stats | undefined): string | undefined {
  if (!stat) return undefined;
  const tickMs = stat.ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine;
  // Files get their times from the system, whichever clock the engine was given.
  return systemClock.now() - stat.ctimeMs > tickMs ? stampOf(stat) : undefined;
}

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../../electron/engine/system/clock.ts';
import { VirtualClock } from '../../electron/engine/system/virtual-clock.ts';
import { createDice } from './dice.ts';
import { scriptsAreAtWork } from './script-threads.ts';

/** Early in the day, so that no history reaches midnight, when the daily cap starts afresh. */
const START = new Date(2026, 11, 1, 1).getTime();
const IN_THIS_PROCESS = /^(FSReq|CloseReq|FileHandle|Immediate)/;
const ELSEWHERE = /^(Process|Pipe|MessagePort|Worker)/;
const TURNS_BEFORE_SLEEP = 10;
const LONGEST_STEP_MS = 60_000;

// The engine compares this with the times of files, which are real.
systemClock.now = Date.now;

/** Makes this process repeatable. The engine is handed the clock, and libraries, which can't be, read the same time. */
export function startTime(seed: number): VirtualClock {
  const clock = new VirtualClock(START);
  Date.now = clock.now;
  Math.random = createDice(seed).fraction;
  return clock;
}

const countElsewhere = (active: string[]) => active.filter((name) => ELSEWHERE.test(name)).length;
// Standard output and error are opened on first use, and may be pipes.
for (const stream of [process.stdout, process.stderr]) stream.write('');
const ownPipes = countElsewhere(process.getActiveResourcesInfo());

/** Whether a program or a thread that the engine started is at work. */
export const worksElsewhere = (active = process.getActiveResourcesInfo()) => countElsewhere(active) > ownPipes;

/** Resolves once the engine has done all that it can without a reply, an answer or the passing of time. */
export async function settle(): Promise<void> {
  let [waitedMs, lastTurnAt] = [0, performance.now()];
  for (let turns = 1, quietTurns = 0; quietTurns < 2; turns++) {
    await nextTurn();
    const active = process.getActiveResourcesInfo();
    const isBusy = scriptsAreAtWork() || active.some((name) => IN_THIS_PROCESS.test(name)) || worksElsewhere(active);
    quietTurns = isBusy ? 0 : quietTurns + 1;
    // Spinning would take the processor from the very work that is being waited for.
    if (isBusy && turns > TURNS_BEFORE_SLEEP && !active.includes('Immediate')) await sleep(1);
    // One turn counts for a second at most, so that a search can be suspended and continued.
    waitedMs += Math.min(1000, performance.now() - lastTurnAt);
    lastTurnAt = performance.now();
    if (waitedMs > LONGEST_STEP_MS)
      throw new Error(`The engine never came to rest: ${process.getActiveResourcesInfo().join()}`);
  }
}

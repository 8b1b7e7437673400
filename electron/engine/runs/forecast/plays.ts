import pLimit from 'p-limit';
import type { YesOrNo } from '../calls/call-kind.ts';
import type { RunPorts } from '../ports.ts';
import { type Rehearsal, type Rehearsed, rehearse } from './rehearsal.ts';

const LIMIT_MS = 500;
/** Starting a thread costs several times what a rehearsal does, so a forecast's rehearsals take turns on two. */
export const FORECAST_THREADS = 2;
/** How many answers may go well before the rest go badly, in the search for the work that a "no" leads to. */
const MAX_YESES_FIRST = 3;

/** One way for the script to go, played with lists of one item and of two. A count that differs depends on a list. */
export interface Play {
  one: Rehearsed;
  two: Rehearsed;
}

/** The first play says yes to everything. Each kind of yes-or-no answer that it met then gets a play that says no. */
export async function playEachSide(
  ports: RunPorts,
  given: Pick<Rehearsal, 'plan' | 'resolver'>,
): Promise<[Play, ...Play[]]> {
  const listings = new Map();
  const met = new Set<YesOrNo>();
  const inTurn = pLimit(FORECAST_THREADS);

  async function play(saysNoTo?: YesOrNo, yesesFirst = 0): Promise<Play> {
    const withLists = (listLength: number) => {
      let asked = 0;
      const saysYes = (kind: YesOrNo) => {
        met.add(kind);
        return kind !== saysNoTo || asked++ < yesesFirst;
      };
      return inTurn(rehearse, ports, { ...given, listLength, saysYes, listings, limitMs: LIMIT_MS });
    };
    const [one, two] = await Promise.all([withLists(1), withLists(2)]);
    return { one, two };
  }

  /** A script often gives up if an early command such as `git diff` fails, and so never reaches its fix loop. */
  async function playNo(kind: YesOrNo): Promise<Play[]> {
    for (let yesesFirst = 0; yesesFirst <= MAX_YESES_FIRST; yesesFirst++) {
      const played = await play(kind, yesesFirst);
      if (played.two.agents.length > 0) return [played];
    }
    return [];
  }

  const first = await play();
  return [first, ...(await Promise.all([...met].map(playNo))).flat()];
}

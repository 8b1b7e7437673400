import { countOf, formatUsd } from '../../../../shared/format.ts';
import type { Pause } from '../../../../shared/protocol/model.ts';
import type { AgentRecord } from '../../store/call-record.ts';
import { type RunTotals, unfinishedOf } from '../progress/run-totals.ts';

/** One agent is too few to judge by: the first also pays to write the cache. */
const MIN_SAMPLE = 3;

/** Gives a pause ahead of the cap if, now that `finished` has ended, the rest would pass the cap. */
export function earlyPause(
  totals: RunTotals,
  finished: AgentRecord,
  money: { spentUsd: number; capUsd: number },
  now: number,
): Pause | undefined {
  const { counts, sample, sampleSize } = totals.phase(finished.phase);
  const left = unfinishedOf(counts);
  if (sampleSize < MIN_SAMPLE || left <= counts.active) return undefined;
  const projectedUsd = money.spentUsd + (totals.remaining('omit')?.usd ?? 0);
  if (projectedUsd <= money.capUsd) return undefined;
  const each = `about ${formatUsd(sample.costUsd / sampleSize)} each on ${finished.model}`;
  const message =
    `${finished.phase} has ${countOf(left, 'agent')} left, at ${each}. That would take the run to about ` +
    `${formatUsd(projectedUsd)}, past its cap of ${formatUsd(money.capUsd)}.`;
  return { kind: 'projectedCap', message, at: now, phase: finished.phase };
}

import { formatCost, formatCount, formatDuration, formatTokens, formatUsd } from '../../../../shared/format.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { isLive, runProgressText } from '../../../../shared/run-text.ts';
import { totalTokens, type Usage } from '../../../../shared/usage.ts';
import { useNow } from './clock.ts';
import styles from './status.module.css';

export function usageBreakdown(usage: Usage): string {
  return [
    `${formatCount(usage.inputTokens)} input`,
    `${formatCount(usage.outputTokens)} output`,
    `${formatCount(usage.cacheReadTokens)} cache read`,
    `${formatCount(usage.cacheWriteTokens)} cache write`,
  ].join(' · ');
}

function Elapsed({ run }: { run: RunRow }) {
  const now = useNow(run.runningSince !== null);
  return formatDuration(run.elapsedMs + Math.max(0, run.runningSince === null ? 0 : now - run.runningSince));
}

/** Is it moving, what failed, and what has it cost, in one line. */
export function RunFacts({ run, show }: { run: RunRow; show: ('tokens' | 'cost')[] }) {
  const starting = run.status === 'running' && run.counts.total === 0;
  return (
    <span className={styles.facts}>
      {starting ? 'Starting' : runProgressText(run)}
      {run.status !== 'completed' && run.failureCount > 0 && (
        <>
          {' '}
          · <span data-tone="red">{formatCount(run.failureCount)} failed</span>
        </>
      )}
      {run.rehearsal && run.status !== 'completed' && ' · Rehearsal'}
      {!run.rehearsal && show.includes('tokens') && (
        <span title={usageBreakdown(run.usage)}> · {formatTokens(totalTokens(run.usage))} tokens</span>
      )}
      {!run.rehearsal && show.includes('cost') && ` · ${formatCost(run.usage)}`} · <Elapsed run={run} />
    </span>
  );
}

/** Spend, and where it is heading, against the cap. */
export function SpendBar({ run }: { run: RunRow }) {
  const { usage, capUsd } = run;
  const projectedUsd = isLive(run) && usage.costUsd > 0 ? run.projectedUsd : null;
  const share = (usd: number) => `${Math.min(100, (100 * usd) / capUsd)}%`;
  const tone = Math.max(projectedUsd ?? 0, usage.costUsd) > capUsd ? 'amber' : 'muted';
  return (
    <div className={styles.spend}>
      {run.large && isLive(run) && (
        <span className={styles.large} data-tone="amber" title="Many agents or tokens. The cap still applies.">
          Large workflow
        </span>
      )}
      <span className={styles.bar} aria-hidden hidden={!isLive(run)}>
        {usage.costUsd > 0 && <span data-tone={tone} style={{ width: share(usage.costUsd) }} />}
        {projectedUsd !== null && (
          <span
            data-tone={tone}
            data-faint
            style={{ width: share(Math.max(0, Math.min(projectedUsd, capUsd) - usage.costUsd)) }}
          />
        )}
      </span>
      <span className={styles.facts}>
        <b>{formatCost(usage)}</b> of {formatUsd(capUsd)} cap
        {projectedUsd !== null && (
          <>
            {' '}
            · <span data-tone={tone}>{formatUsd(projectedUsd)} projected</span>
          </>
        )}
        {usage.savedUsd >= 0.005 && ` · cache saved ${formatUsd(usage.savedUsd)}`}
      </span>
    </div>
  );
}

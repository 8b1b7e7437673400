import { useEffect, useState } from 'react';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { isLive, runStatusText } from '../../../shared/run-text.ts';
import { useApp } from '../../state/app-store.ts';
import { orToast } from '../../state/toasts.ts';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { Hint } from '../../ui/text.tsx';
import { currentPhase } from './announcements.ts';
import { Result, useReport } from './detail/result.tsx';
import styles from './run-card.module.css';
import { CountsBar } from './status/counts-bar.tsx';
import { RunFacts } from './status/run-facts.tsx';
import { runMark } from './status/state-text.ts';
import { StatusIcon } from './status/status-icon.tsx';
import { enterRun } from './store/navigation.ts';
import { showRunDialog } from './store/pane-store.ts';
import { findRuns } from './store/past-runs.ts';

/** An old conversation's run may be older than those in the snapshot. */
function MissingRun({ runId }: { runId: string }) {
  const [searched, setSearched] = useState(false);
  useEffect(() => orToast(findRuns(runId, 1).then(() => setSearched(true))), [runId]);
  return <p className={styles.missing}>{searched ? 'This run was deleted.' : 'Loading the run…'}</p>;
}

function LoadedResult({ run }: { run: RunRow }) {
  const { data: report, error } = useReport(run);
  return report ? <Result result={report.result} /> : <Hint>{error ?? 'Loading…'}</Hint>;
}

/** Folded at first: the model's answer, which follows the card, is what the user asked for. */
function ResultPreview({ run }: { run: RunRow }) {
  return (
    <div className={styles.result}>
      <Disclosure summary={<span>{run.rehearsal ? 'Placeholder answers: not a real result' : 'Result'}</span>}>
        <LoadedResult run={run} />
      </Disclosure>
    </div>
  );
}

/** A run in the chat: one card, updated in place, and then the result. */
export function RunCard({ runId }: { runId: string }) {
  const run = useApp((state) => state.runs.get(runId));
  if (!run) return <MissingRun runId={runId} />;
  const needsUser = runMark(run) === 'approval';
  const phase = run.status === 'running' && run.phases.length > 1 && currentPhase(run);
  const retry = () => {
    enterRun(runId);
    showRunDialog({ kind: 'relaunch', retryFailed: true });
  };
  return (
    <article className={styles.card} aria-label={`Run ${run.name}`}>
      <div className={styles.head}>
        <StatusIcon mark={runMark(run)} />
        <div className={styles.text}>
          <p>
            <b>{run.name}</b>{' '}
            <span>
              {runStatusText(run)}
              {phase && ` · ${phase}`}
            </span>
          </p>
          <RunFacts run={run} show={['cost']} />
        </div>
        {isLive(run) && (
          <div className={styles.progress}>
            <CountsBar counts={run.counts} />
          </div>
        )}
        {run.status === 'completed' && run.failureCount > 0 && !run.rehearsal && (
          <Button onClick={retry}>Retry failed</Button>
        )}
        <Button variant={needsUser ? 'primary' : 'quiet'} onClick={() => enterRun(runId)}>
          {needsUser ? 'Review' : 'View run'}
        </Button>
      </div>
      {run.error && <p className={styles.note}>{run.error.message}</p>}
      {run.status === 'paused' && needsUser && <p className={styles.note}>{run.pause?.message}</p>}
      {run.status === 'completed' && <ResultPreview run={run} />}
    </article>
  );
}

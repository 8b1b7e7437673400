import { countOf, firstLine } from '../../../../shared/format.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { groupFailures, previewText } from '../../../../shared/run-text.ts';
import { useApp } from '../../../state/app-store.ts';
import { useQuery } from '../../../state/use-query.ts';
import { fillComposer } from '../../../state/view-store.ts';
import { Button } from '../../../ui/button.tsx';
import { formatMoment } from '../../../ui/format-moment.ts';
import { Notice } from '../../../ui/notice.tsx';
import { useReport } from '../detail/result.tsx';
import { canRelaunch, canResume } from '../store/pane-actions.ts';
import { showRunDialog, usePane } from '../store/pane-store.ts';
import { useChanges } from '../store/use-changes.ts';
import { PauseNotice } from './pause-notice.tsx';
import styles from './run-view.module.css';
import { changeLines, outOfDateText } from '../../../../shared/reuse-text.ts';

const MAX_CHANGES_SHOWN = 3;

function HaltedNotice({ run }: { run: RunRow }) {
  const { data: preview } = useQuery('run.preview', { runId: run.id }, run.launch);
  const interrupted = run.status === 'interrupted';
  const remove = <Button onClick={() => showRunDialog({ kind: 'delete' })}>Delete</Button>;
  return (
    <Notice tone={interrupted ? 'warning' : 'info'} actions={interrupted && remove}>
      {interrupted
        ? 'The app closed before this run ended.'
        : `Stopped${run.endedAt === null ? '' : ` at ${formatMoment(run.endedAt)}`}.`}{' '}
      Finished work is kept.{preview && ` If you resume: ${previewText(preview)}.`}
      {preview &&
        changeLines(preview)
          .slice(0, MAX_CHANGES_SHOWN)
          .map((line) => `\n${line}`)}
    </Notice>
  );
}

function ErrorNotice({ run, error }: { run: RunRow; error: NonNullable<RunRow['error']> }) {
  const where = error.line === undefined ? '' : ` at line ${error.line}`;
  const request = `The run ${run.id} of ${run.name} failed${where}: ${firstLine(error.message, 400)}\nFix its script and resume that run.`;
  const actions = (
    <>
      <Button onClick={() => usePane.setState({ tab: 'Script' })}>
        {error.line === undefined ? 'Show script' : `Show line ${error.line}`}
      </Button>
      {!run.rehearsal && <Button onClick={() => fillComposer(request)}>Ask to fix</Button>}
    </>
  );
  return (
    <Notice tone="error" actions={actions}>
      {run.rehearsal ? error.message : `The script failed${where}: ${error.message}`}
    </Notice>
  );
}

function FailureNotice({ run }: { run: RunRow }) {
  const { data: report } = useReport(run);
  const [commonest, ...others] = groupFailures(report?.failures ?? []).sort(
    (a, b) => b.failures.length - a.failures.length,
  );
  const { failed, total } = run.counts;
  const retry = <Button onClick={() => showRunDialog({ kind: 'relaunch', retryFailed: true })}>Retry failed</Button>;
  return (
    <Notice tone="warning" actions={retry}>
      {failed > 0 && `${failed} of ${countOf(total, 'agent')} failed. `}
      {run.failureCount > failed && `${countOf(run.failureCount - failed, 'item')} threw an error in the script. `}
      {run.denialCount > 0 && `${countOf(run.denialCount, 'request')} denied. `}
      {commonest && (
        <span className={styles.cause} title={commonest.message}>
          {others.length > 0 && commonest.failures.length > 1 && 'Most often: '}
          {commonest.failures.length === 1 && `${commonest.failures[0]?.label}: `}
          {firstLine(commonest.message)}
        </span>
      )}
    </Notice>
  );
}

function PendingChangesNotice({ run }: { run: RunRow }) {
  const pending = new Set(useChanges(run).data?.flatMap(({ status, agentId }) => (status === 'pending' ? agentId : [])))
    .size;
  if (!pending) return null;
  const review = <Button onClick={() => usePane.setState({ tab: 'Changes' })}>Review</Button>;
  return (
    <Notice tone="info" actions={review}>
      Changes by {countOf(pending, 'agent')} are not yet applied.
    </Notice>
  );
}

/** Whatever the user should know or decide about the run, most pressing first. */
export function RunNotices({ run }: { run: RunRow }) {
  const connected = useApp((state) => state.connected);
  return (
    <fieldset className={styles.notices} disabled={!connected}>
      {run.status === 'paused' && run.pause && <PauseNotice key={run.pause.at} run={run} pause={run.pause} />}
      {run.status === 'running' && run.waitingUntil !== null && (
        <Notice tone="warning">
          A usage limit was reached. The run resumes by itself at {formatMoment(run.waitingUntil)}.
        </Notice>
      )}
      {run.notPassing && <Notice tone="error">Not passing: {run.notPassing.join('; ')}</Notice>}
      {run.status === 'running' && run.inBatch && (
        <Notice tone="info">
          {countOf(run.inBatch.agents, 'agent')} in a batch since {formatMoment(run.inBatch.since)}, for up to 24 hours.
          You can quit and resume later.
        </Notice>
      )}
      {run.error && <ErrorNotice run={run} error={run.error} />}
      {canRelaunch(run) && canResume(run) && <HaltedNotice run={run} />}
      {canRelaunch(run) && run.failureCount + run.denialCount > 0 && <FailureNotice run={run} />}
      {canRelaunch(run) && <PendingChangesNotice run={run} />}
      {run.reuse && run.reuse.outOfDate > 0 && <Notice tone="warning">{outOfDateText(run.reuse)}</Notice>}
      {run.partial && <Notice tone="warning">Partial: the rest of a phase was skipped.</Notice>}
      {run.rehearsal && <Notice tone="info">Placeholder answers. This is not a real result.</Notice>}
    </fieldset>
  );
}

import { useMemo } from 'react';
import { countOf } from '../../../../shared/format.ts';
import type { RunReport, RunRow } from '../../../../shared/protocol/run.ts';
import { groupFailures, isLive } from '../../../../shared/run-text.ts';
import { Disclosure } from '../../../ui/disclosure.tsx';
import { Empty } from '../empty.tsx';
import styles from './detail.module.css';
import { LongText } from './long-text.tsx';
import { Result, useReport } from './result.tsx';
import { SinceLastRun } from './since-last-run.tsx';
import { reuseLines } from '../../../../shared/reuse-text.ts';

const MAX_GROUPS = 50;

function Groups({ title, items }: { title: string; items: RunReport['failures'] }) {
  const groups = useMemo(() => groupFailures(items), [items]);
  if (groups.length === 0) return null;
  return (
    <>
      <h4>{title}</h4>
      {groups.slice(0, MAX_GROUPS).map(({ key, message, failures }) => (
        <Disclosure
          key={key}
          summary={
            <>
              <b>{failures.length} ×</b> <span>{message}</span>
            </>
          }
        >
          <LongText as="code" text={`${message}\n\n${failures.map(({ label }) => label).join('\n')}`} />
        </Disclosure>
      ))}
      {groups.length > MAX_GROUPS && (
        <p className={styles.note}>The export has {countOf(groups.length - MAX_GROUPS, 'more kind')}.</p>
      )}
    </>
  );
}

export function ResultTab({ run }: { run: RunRow }) {
  const { data: report, error } = useReport(run);
  if (error) return <Empty title="The result can’t be read">{error}</Empty>;
  if (!report) return null;
  return (
    <div className={styles.scroll} role="group" aria-label="Report" tabIndex={0}>
      <div className={styles.content}>
        {report.reuse && report.reuse.savedUsd > 0 && <p className={styles.note}>{reuseLines(report)[0]}</p>}
        {report.status === 'completed' && <SinceLastRun run={run} result={report.result} />}
        <Groups title="Failures" items={report.failures} />
        <Groups
          title="Denied, with the rule that would allow each"
          items={report.denials.map(({ label, rule }) => ({ label, message: rule }))}
        />
        {report.failures.length + report.denials.length > 0 && <h4>Result</h4>}
        {report.status === 'completed' ? (
          <Result result={report.result} runId={run.id} />
        ) : (
          <Empty>
            {isLive(run)
              ? 'The result appears here when the script returns.'
              : 'The script did not return, so there is no result.'}
          </Empty>
        )}
      </div>
    </div>
  );
}

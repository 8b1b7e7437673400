import { Download } from 'lucide-react';
import { useMemo } from 'react';
import { countOf } from '../../../shared/format.ts';
import type { RunReport, RunRow } from '../../../shared/protocol/run.ts';
import { resultMarkdown } from '../../../shared/result-markdown.ts';
import { groupFailures, isLive } from '../../../shared/run-text.ts';
import { attempt } from '../../state/toasts.ts';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import styles from './detail.module.css';
import { Empty } from './empty.tsx';
import { LongText } from './long-text.tsx';
import { downloadRun } from './pane-actions.ts';
import cardStyles from './run-card.module.css';
import { useAnswer } from './use-answer.ts';

const MAX_REPORT_LENGTH = 30_000;
const MAX_GROUPS = 50;

function useReport(run: RunRow) {
  return useAnswer(
    'run.report',
    { runId: run.id },
    `${run.launch} ${run.status} ${run.failureCount} ${run.denialCount}`,
  );
}

function Result({ result }: { result: unknown }) {
  const text = useMemo(() => resultMarkdown(result), [result]);
  return <LongText as="markdown" text={text} maxLength={MAX_REPORT_LENGTH} />;
}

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
    <>
      <div className={styles.toolbar}>
        <span title={run.description}>{run.description}</span>
        <Button
          variant="quiet"
          icon={Download}
          aria-label="Export as Markdown"
          onClick={() => attempt(downloadRun(run, 'md'))}
        >
          Markdown
        </Button>
        <Button
          variant="quiet"
          icon={Download}
          aria-label="Export as JSON"
          onClick={() => attempt(downloadRun(run, 'json'))}
        >
          JSON
        </Button>
      </div>
      <div className={styles.scroll} role="group" aria-label="Report" tabIndex={0}>
        <div className={styles.content}>
          <Groups title="Failures" items={report.failures} />
          <Groups
            title="Denied, with the rule that would allow each"
            items={report.denials.map(({ label, rule }) => ({ label, message: rule }))}
          />
          {report.failures.length + report.denials.length > 0 && <h4>Result</h4>}
          {report.status === 'completed' ? (
            <Result result={report.result} />
          ) : (
            <Empty>
              {isLive(run)
                ? 'The result appears here when the script returns.'
                : 'The script did not return, so there is no result.'}
            </Empty>
          )}
        </div>
      </div>
    </>
  );
}

function LoadedResult({ run }: { run: RunRow }) {
  const { data: report, error } = useReport(run);
  return report ? <Result result={report.result} /> : <p className={styles.note}>{error ?? 'Loading…'}</p>;
}

/** Folded at first: the model's answer, which follows the card, is what the user asked for. */
export function ResultPreview({ run }: { run: RunRow }) {
  return (
    <div className={cardStyles.result}>
      <Disclosure summary={<span>{run.rehearsal ? 'Placeholder answers: not a real result' : 'Result'}</span>}>
        <LoadedResult run={run} />
      </Disclosure>
    </div>
  );
}

import { useMemo } from 'react';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { resultMarkdown } from '../../../../shared/result-markdown.ts';
import { useQuery } from '../../../state/use-query.ts';
import { LongText } from './long-text.tsx';

const MAX_REPORT_LENGTH = 30_000;

export function useReport(run: RunRow) {
  return useQuery(
    'run.report',
    { runId: run.id },
    `${run.launch} ${run.status} ${run.failureCount} ${run.denialCount}`,
  );
}

export function Result({ result }: { result: unknown }) {
  const text = useMemo(() => resultMarkdown(result), [result]);
  return <LongText as="markdown" text={text} maxLength={MAX_REPORT_LENGTH} />;
}

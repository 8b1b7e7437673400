import { ExternalLink } from 'lucide-react';
import { formatCost } from '../../../shared/format.ts';
import type { WorkflowRow } from '../../../shared/protocol/workflow.ts';
import { runStatusText } from '../../../shared/run-text.ts';
import { call } from '../../state/connection.ts';
import { orToast } from '../../state/toasts.ts';
import { useQuery } from '../../state/use-query.ts';
import { fillComposer, showRun } from '../../state/view-store.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog } from '../../ui/dialog.tsx';
import { formatMoment } from '../../ui/format-moment.ts';
import { Notice } from '../../ui/notice.tsx';
import { Hint, PathText } from '../../ui/text.tsx';
import { ScriptEditor } from '../script/script-editor.tsx';
import styles from './library.module.css';
import { RunForm } from './run-form.tsx';
import { errorText } from './workflow-line.tsx';

const MAX_PAST_RUNS = 5;

function PastRuns({ name, onClose }: { name: string; onClose: () => void }) {
  const { data: runs, error } = useQuery('run.search', { workflow: name });
  function show(runId: string): void {
    onClose();
    showRun(runId);
  }
  return (
    <div>
      <h3>Past runs</h3>
      {!runs?.length && <Hint>{error ?? 'None in this project yet.'}</Hint>}
      {runs?.slice(0, MAX_PAST_RUNS).map((run) => (
        <button key={run.id} type="button" className={styles.pastRun} onClick={() => show(run.id)}>
          <span>{runStatusText(run)}</span> <small>{formatMoment(run.createdAt)}</small>{' '}
          <small>{formatCost(run.usage)}</small>
        </button>
      ))}
    </div>
  );
}

function Script({ row }: { row: WorkflowRow }) {
  const { data: script, error } = useQuery('workflow.read', { path: row.path }, row);
  return (
    <div className={styles.script}>
      {error ? (
        <Notice tone="error">{error}</Notice>
      ) : (
        <ScriptEditor value={script ?? ''} markedLine={script ? row.error?.line : undefined} />
      )}
      <div className={styles.file}>
        <PathText path={row.path} />
        {row.source !== 'bundled' && (
          <Button variant="quiet" icon={ExternalLink} onClick={() => orToast(call('file.edit', { path: row.path }))}>
            Open in my editor
          </Button>
        )}
      </div>
    </div>
  );
}

export function WorkflowDetail({ row, onClose }: { row: WorkflowRow; onClose: () => void }) {
  const { meta, error, shadowed } = row;
  const askToFix = (fault: string) => fillComposer(`Fix the workflow in ${row.path}. ${fault}`);
  return (
    <Dialog open onClose={onClose} title={`/${row.name}`} wide>
      <div className={styles.detail}>
        <div className={styles.about}>
          {error && (
            <Notice tone="error" actions={<Button onClick={() => askToFix(errorText(error))}>Ask to fix</Button>}>
              {errorText(error)}
            </Notice>
          )}
          {meta && (
            <div>
              <p>{meta.description}</p>
              {meta.whenToUse && <Hint>{meta.whenToUse}</Hint>}
            </div>
          )}
          {shadowed && (
            <Notice tone="info">
              Another workflow has this name and comes first. Rename one of them to run this one.
            </Notice>
          )}
          {!error && !shadowed && <RunForm name={row.name} />}
          <PastRuns name={meta?.name ?? row.name} onClose={onClose} />
        </div>
        <Script row={row} />
      </div>
    </Dialog>
  );
}

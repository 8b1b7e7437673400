import { useState } from 'react';
import type { RunRow } from '../../../shared/protocol/run.ts';

import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { attempt } from '../../state/toasts.ts';
import { useQuery } from '../../state/use-query.ts';
import { Button } from '../../ui/button.tsx';
import { ScriptEditor } from '../../ui/script-editor.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import styles from './detail.module.css';
import { Empty } from './empty.tsx';
import { LongText } from './long-text.tsx';
import { canRelaunch, saveScript } from './pane-actions.ts';
import { showRunDialog } from './pane-store.ts';
import { formatMoment } from './state-text.ts';
import { indentedJson } from './transcript.tsx';
import { useAnswer } from './use-answer.ts';

function EarlierRuns({ run, value, onChange }: { run: RunRow; value: string; onChange: (runId: string) => void }) {
  const { data: earlier = [] } = useAnswer('run.search', { workflow: run.name, before: run.createdAt });
  if (earlier.length === 0) return null;
  return (
    <select aria-label="Compare with an earlier run" value={value} onChange={(event) => onChange(event.target.value)}>
      <option value="">Compare with an earlier run…</option>
      {earlier.map(({ id, createdAt }) => (
        <option key={id} value={id}>
          {formatMoment(createdAt)} ({id})
        </option>
      ))}
    </select>
  );
}

export function ScriptTab({ run }: { run: RunRow }) {
  const connected = useApp((state) => state.connected);
  const { data: source, error } = useAnswer('run.script', { runId: run.id }, run.launch);
  const [earlierId, setEarlierId] = useState('');
  const earlier = useQuery(earlierId, async () => (earlierId ? call('run.script', { runId: earlierId }) : undefined));
  if (error) return <Empty title="The script can’t be read">{error}</Empty>;
  if (!source) return null;
  return (
    <>
      <fieldset className={styles.toolbar} disabled={!connected}>
        <Button
          variant="quiet"
          disabled={!canRelaunch(run)}
          onClick={() => showRunDialog({ kind: 'relaunch', edit: true })}
        >
          Edit and relaunch
        </Button>
        <Button variant="quiet" onClick={() => saveScript(run)}>
          Save as a workflow
        </Button>
        <Button variant="quiet" title={source.path} onClick={() => attempt(call('file.edit', { path: source.path }))}>
          Open in editor
        </Button>
      </fieldset>
      <div className={styles.script}>
        <EarlierRuns run={run} value={earlierId} onChange={setEarlierId} />
        {earlier.error && <p className={styles.note}>{earlier.error}</p>}
        {earlier.value?.script === source.script && <p className={styles.note}>The two scripts are the same.</p>}
        {source.args !== null && (
          <Disclosure
            summary={
              <>
                <b>Arguments</b> <span>{source.args.slice(0, 200)}</span>
              </>
            }
          >
            <LongText as="code" text={indentedJson(source.args) ?? source.args} maxLength={600} />
          </Disclosure>
        )}
        <ScriptEditor
          key={earlier.value?.path}
          value={source.script}
          original={earlier.value?.script}
          markedLine={run.error?.line}
        />
      </div>
    </>
  );
}

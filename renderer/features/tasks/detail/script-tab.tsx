import type { RunRow } from '../../../../shared/protocol/run.ts';
import { useApp } from '../../../state/app-store.ts';
import { call } from '../../../state/connection.ts';
import { orToast, showToast } from '../../../state/toasts.ts';
import { useQuery } from '../../../state/use-query.ts';
import { Button } from '../../../ui/button.tsx';
import { Disclosure } from '../../../ui/disclosure.tsx';
import { ScriptEditor } from '../../script/script-editor.tsx';
import { useComparison } from '../../script/use-comparison.tsx';
import { Empty } from '../empty.tsx';
import { indentedJson } from '../status/json-text.ts';
import { canRelaunch, saveScript } from '../store/pane-actions.ts';
import { showRunDialog } from '../store/pane-store.ts';
import styles from './detail.module.css';
import { LongText } from './long-text.tsx';

async function openInEditor(path: string): Promise<void> {
  await call('file.edit', { path });
  showToast('Save your edits there, then choose Relaunch under More actions.');
}

export function ScriptTab({ run }: { run: RunRow }) {
  const connected = useApp((state) => state.connected);
  const { data: source, error } = useQuery('run.script', { runId: run.id }, run.launch);
  const earlier = useComparison({ workflow: run.name, before: run.createdAt });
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
        <Button variant="quiet" aria-label="Save as a workflow" onClick={() => saveScript(run)}>
          Save
        </Button>
        <Button variant="quiet" title={source.path} onClick={() => orToast(openInEditor(source.path))}>
          Open in my editor
        </Button>
      </fieldset>
      <div className={styles.script}>
        {earlier.picker}
        {earlier.error && <p className={styles.note}>{earlier.error}</p>}
        {earlier.script === source.script && <p className={styles.note}>The two scripts are the same.</p>}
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
        <ScriptEditor value={source.script} original={earlier.script} markedLine={run.error?.line} />
      </div>
    </>
  );
}

import { ExternalLink, Save } from 'lucide-react';
import { useState } from 'react';
import type { LaunchCard } from '../../../shared/protocol/launch.ts';
import { call } from '../../state/connection.ts';
import { useQuery } from '../../state/use-query.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';
import { formatWhen } from '../../ui/format-when.ts';
import { Refusal } from '../../ui/notice.tsx';
import { ScriptEditor } from '../../ui/script-editor.tsx';
import { SaveWorkflowDialog } from '../library/save-dialog.tsx';
import styles from './launch.module.css';

const checkScript = (script: string) => call('script.check', { script });

function EarlierRuns({ runId, onChange }: { runId: string; onChange: (runId: string) => void }) {
  const { value: runs = [] } = useQuery('runs', () => call('run.search', {}));
  if (runs.length === 0) return null;
  return (
    <select aria-label="Compare with an earlier run" value={runId} onChange={({ target }) => onChange(target.value)}>
      <option value="">Compare with an earlier run…</option>
      {runs.map((run) => (
        <option key={run.id} value={run.id}>
          {run.name}, {formatWhen(run.createdAt)}
        </option>
      ))}
    </select>
  );
}

/** Closing it puts the edits on the card, so that what the user last saw is what they approve. */
export function ScriptDialog({ card, open, onClose }: { card: LaunchCard; open: boolean; onClose: () => void }) {
  const [edited, setEdited] = useState<string | null>(null);
  const [earlierId, setEarlierId] = useState(card.relaunch?.runId ?? '');
  const [saving, setSaving] = useState(false);
  const earlier = useQuery(earlierId, async () => (earlierId ? call('run.script', { runId: earlierId }) : undefined));
  const { busy, error, submit } = useSubmit();
  const script = edited ?? card.script;
  const changed = script !== card.script;

  const applyThen = (next: () => void | Promise<void>) => () =>
    submit(async () => {
      if (changed) await call('launch.revise', { launchId: card.id, script });
      setEdited(null);
      await next();
    });

  return (
    <Dialog open={open} onClose={applyThen(onClose)} title={`Script of ${card.meta.name}`} wide>
      <ScriptEditor value={script} onChange={setEdited} original={earlier.value?.script} check={checkScript} />
      <Refusal error={error ?? card.editorFault ?? earlier.error} />
      <DialogActions>
        <div className={styles.scriptTools}>
          <Button
            variant="quiet"
            icon={ExternalLink}
            onClick={applyThen(() => call('launch.edit', { launchId: card.id }))}
          >
            Open in my editor
          </Button>
          <Button variant="quiet" icon={Save} onClick={() => setSaving(true)}>
            Save as a workflow
          </Button>
          <EarlierRuns runId={earlierId} onChange={setEarlierId} />
        </div>
        {changed && <Button onClick={() => submit(async () => setEdited(null))}>Discard edits</Button>}
        <Button variant="primary" disabled={busy} onClick={applyThen(onClose)}>
          {changed ? 'Apply edits' : 'Done'}
        </Button>
      </DialogActions>
      <SaveWorkflowDialog script={script} open={saving} onClose={() => setSaving(false)} />
    </Dialog>
  );
}

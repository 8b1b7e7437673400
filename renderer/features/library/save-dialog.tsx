import { useState } from 'react';
import { Problem } from '../../../shared/problem.ts';
import { loadConfig } from '../../state/config-store.ts';
import { call } from '../../state/connection.ts';
import { orToast, showToast } from '../../state/toasts.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';
import { Form } from '../../ui/field.tsx';
import { Notice, Refusal } from '../../ui/notice.tsx';
import styles from './library.module.css';

const PLACES = [
  { id: 'project', label: 'Project', help: 'In .claude/workflows, for everyone who works on this project.' },
  { id: 'personal', label: 'Personal', help: 'In your own workflows folder, for you in every project.' },
] as const;

interface SaveProps {
  script: string;
  onClose: () => void;
}

function SaveForm({ script, onClose }: SaveProps) {
  const [to, setTo] = useState<'project' | 'personal'>('project');
  const [takenIn, setTakenIn] = useState<typeof to | null>(null);
  const { busy, error, submit } = useSubmit();
  const overwrite = takenIn === to;

  async function save() {
    try {
      const { name } = await call('workflow.save', { script, to, overwrite });
      showToast(`Saved. Run it with /${name}`);
      orToast(loadConfig());
      onClose();
    } catch (cause) {
      if (!(cause instanceof Problem) || cause.code !== 'exists') throw cause;
      setTakenIn(to);
    }
  }

  return (
    <Form onSubmit={() => submit(save)}>
      {PLACES.map(({ id, label, help }) => (
        <label key={id} className={styles.place}>
          <input type="radio" name="place" checked={to === id} onChange={() => setTo(id)} data-autofocus />
          <span>
            {label} <small>{help}</small>
          </span>
        </label>
      ))}
      {overwrite && (
        <Notice tone="warning" alert>
          A workflow of this name is already saved there. Replacing it can’t be undone.
        </Notice>
      )}
      <Refusal error={error} />
      <DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" variant={overwrite ? 'danger' : 'primary'} disabled={busy}>
          {overwrite ? 'Replace' : 'Save'}
        </Button>
      </DialogActions>
    </Form>
  );
}

export function SaveWorkflowDialog({ open, ...form }: SaveProps & { open: boolean }) {
  return (
    <Dialog open={open} onClose={form.onClose} title="Save as a workflow">
      <SaveForm {...form} />
    </Dialog>
  );
}

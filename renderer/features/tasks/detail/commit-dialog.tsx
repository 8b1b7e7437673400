import { useState } from 'react';
import { countOf } from '../../../../shared/format.ts';
import { commitText, uncertainPaths } from '../../../../shared/landing.ts';
import type { Change } from '../../../../shared/protocol/change.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { call } from '../../../state/connection.ts';
import { useSubmit } from '../../../state/use-submit.ts';
import { Button } from '../../../ui/button.tsx';
import { Dialog, DialogActions } from '../../../ui/dialog.tsx';
import { Form, TextField } from '../../../ui/field.tsx';
import { Refusal } from '../../../ui/notice.tsx';
import styles from './changes.module.css';
import { FileChoice, filesIn } from './file-choice.tsx';

const EFFECTS = { added: 'new', modified: 'edited', deleted: 'deleted' };

interface CommitProps {
  run: RunRow;
  /** The applied ones. */
  changes: Change[];
  /** Given what happened, in words. */
  onDone: (text: string) => void;
  onClose: () => void;
}

function CommitDialog({ run, changes, onDone, onClose }: CommitProps) {
  const [message, setMessage] = useState(run.description);
  const [branch, setBranch] = useState('');
  const [keep, setKeep] = useState(() => uncertainPaths(changes));
  const { busy, error, submit } = useSubmit();
  const files = filesIn(changes);
  const count = files.length - keep.length;
  async function commit(): Promise<void> {
    const ids = changes.map(({ id }) => id);
    const made = await call('change.commit', { runId: run.id, ids, keep, message, branch: branch.trim() || undefined });
    const leftOut = made?.leftOut.length ? ` It leaves out ${countOf(made.leftOut.length, 'file')}.` : '';
    onDone(commitText(made) + leftOut);
    onClose();
  }
  return (
    <Dialog open onClose={onClose} title="Commit the applied changes">
      <Form onSubmit={() => submit(commit)}>
        <p>Your own edits and staged files stay as they are. Git hooks don’t run.</p>
        <TextField
          label="Commit message"
          value={message}
          onChange={setMessage}
          onFocus={({ target }) => target.select()}
          data-autofocus
        />
        <TextField
          label="New branch"
          help="Leave it empty for the current branch."
          value={branch}
          onChange={setBranch}
        />
        <FileChoice label="Files to commit" files={files} effects={EFFECTS} keep={keep} onChange={setKeep} />
        <Refusal error={error} />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={busy || count === 0 || message.trim() === ''}>
            Commit {countOf(count, 'file')}
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}

export function CommitBar({ run, changes }: { run: RunRow; changes: Change[] }) {
  const [isOpen, setOpen] = useState(false);
  const [said, setSaid] = useState('');
  const applied = changes.filter(({ status, files }) => status === 'applied' && files.length > 0);
  if (applied.length === 0) return null;
  return (
    <div className={styles.commit}>
      <span role="status">{said}</span>
      <Button onClick={() => setOpen(true)}>Commit…</Button>
      {isOpen && <CommitDialog run={run} changes={applied} onDone={setSaid} onClose={() => setOpen(false)} />}
    </div>
  );
}

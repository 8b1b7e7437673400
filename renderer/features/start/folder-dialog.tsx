import { CornerLeftUp, Folder } from 'lucide-react';
import { useState } from 'react';
import { call } from '../../state/connection.ts';
import { useQuery } from '../../state/use-query.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { showDialog, useView } from '../../state/view-store.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';
import { Form, TextField } from '../../ui/field.tsx';
import { Refusal } from '../../ui/notice.tsx';
import styles from './start.module.css';

const close = () => showDialog(null);

function FolderForm() {
  /** `null` until the user types or browses, when it is the home folder. */
  const [typed, setTyped] = useState<string | null>(null);
  const { data: listing } = useQuery('folder.list', { path: typed?.trim() || undefined });
  const { busy, error, submit } = useSubmit();
  const path = typed ?? listing?.path ?? '';
  const up = listing?.parent ? [{ name: 'Parent folder', path: listing.parent }] : [];
  return (
    <Form onSubmit={() => submit(() => call('project.open', { path: path.trim() }).then(close))}>
      <TextField label="Folder" required value={path} onChange={setTyped} data-autofocus />
      <ul className={`${styles.folders} ${styles.browser}`} aria-label="Folders inside it">
        {[...up, ...(listing?.folders ?? [])].map((folder, index) => (
          // Keyed by position, so that the focus stays in the list when a click replaces its rows.
          <li key={index}>
            <button type="button" onClick={() => setTyped(folder.path)}>
              {index < up.length ? <CornerLeftUp size={16} aria-hidden /> : <Folder size={16} aria-hidden />}
              <span>{folder.name}</span>
            </button>
          </li>
        ))}
      </ul>
      <Refusal error={error} />
      <DialogActions>
        <Button onClick={close}>Cancel</Button>
        <Button type="submit" variant="primary" disabled={busy}>
          Open
        </Button>
      </DialogActions>
    </Form>
  );
}

/** For the browser host, which has no native folder dialog. */
export function FolderDialog() {
  const open = useView((state) => state.dialog === 'folder');
  return (
    <Dialog open={open} onClose={close} title="Open a project">
      <FolderForm />
    </Dialog>
  );
}

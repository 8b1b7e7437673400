import { CircleDashed, Ellipsis, Hand, Pencil, Trash2 } from 'lucide-react';
import { memo, useState } from 'react';
import type { ConversationRow } from '../../../shared/protocol/conversation.ts';
import { openConversation, useNeedsUser } from '../../state/chat-store.ts';
import { call } from '../../state/connection.ts';
import { orToast } from '../../state/toasts.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { useView } from '../../state/view-store.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { ConfirmDialog } from '../../ui/confirm-dialog.tsx';
import { Dialog, DialogActions } from '../../ui/dialog.tsx';
import { Form, TextField } from '../../ui/field.tsx';
import { Menu, MenuItem } from '../../ui/menu.tsx';
import styles from './sidebar.module.css';

function RenameDialog({ row, onClose }: { row: ConversationRow; onClose: () => void }) {
  const [title, setTitle] = useState(row.title);
  const { error, submit } = useSubmit();
  const rename = () => call('conversation.rename', { conversationId: row.id, title }).then(onClose);
  return (
    <Dialog open onClose={onClose} title="Rename the conversation">
      <Form onSubmit={() => submit(rename)}>
        <TextField
          label="Title"
          maxLength={200}
          help={error}
          value={title}
          onChange={setTitle}
          onFocus={({ target }) => target.select()}
          data-autofocus
        />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={!title.trim()}>
            Rename
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  );
}

function Activity({ row: { id, replying } }: { row: ConversationRow }) {
  const needsUser = useNeedsUser(id);
  if (needsUser) return <Hand size={14} className={styles.needsUser} role="img" aria-label="Needs you" />;
  return replying && <CircleDashed size={14} className={styles.replying} role="img" aria-label="Replying" />;
}

export const ConversationLine = memo(function ConversationLine({ row }: { row: ConversationRow }) {
  const current = useView((state) => state.screen === 'chat' && state.conversationId === row.id);
  const [dialog, setDialog] = useState<'rename' | 'delete' | null>(null);
  const title = row.title || 'New conversation';
  const close = () => setDialog(null);
  const remove = () => orToast(call('conversation.delete', { conversationId: row.id }));
  return (
    <li className={styles.line}>
      <button
        type="button"
        className={styles.link}
        aria-current={current}
        title={title}
        onClick={() => openConversation(row.id)}
      >
        <span>{title}</span>
        <Activity row={row} />
      </button>
      <Menu trigger={<IconButton className={styles.more} label="Rename or delete" icon={Ellipsis} />}>
        <MenuItem icon={Pencil} onClick={() => setDialog('rename')}>
          Rename
        </MenuItem>
        <MenuItem icon={Trash2} onClick={() => setDialog('delete')}>
          Delete
        </MenuItem>
      </Menu>
      {dialog === 'rename' && <RenameDialog row={row} onClose={close} />}
      {dialog === 'delete' && (
        <ConfirmDialog title="Delete this conversation?" verb="Delete" onClose={close} onConfirm={remove}>
          “{title}” is deleted for good. Its runs stay in Background tasks.
        </ConfirmDialog>
      )}
    </li>
  );
});

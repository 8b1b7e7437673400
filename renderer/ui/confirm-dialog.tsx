import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { Dialog, DialogActions } from './dialog.tsx';

interface ConfirmProps {
  title: string;
  verb: string;
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** Asks before something that can't be undone. */
export function ConfirmDialog({ title, verb, onConfirm, onClose, children }: ConfirmProps) {
  function confirm(): void {
    onClose();
    onConfirm();
  }
  return (
    <Dialog open onClose={onClose} title={title}>
      <p>{children}</p>
      <DialogActions>
        <Button onClick={onClose} data-autofocus>
          Cancel
        </Button>
        <Button variant="danger" onClick={confirm}>
          {verb}
        </Button>
      </DialogActions>
    </Dialog>
  );
}

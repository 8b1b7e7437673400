import { X } from 'lucide-react';
import { useApp } from '../state/app-store.ts';
import { dismissToast, useToasts } from '../state/toasts.ts';
import { IconButton } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import styles from './app.module.css';

export function ConnectionBanner() {
  const lostAt = useApp((state) => state.lostAt);
  const loaded = useApp((state) => state.loaded);
  if (lostAt === null) return null;
  return (
    <div className={styles.banner}>
      <Notice tone="warning" alert>
        <strong>Reconnecting…</strong>{' '}
        {loaded && `Showing how things stood at ${new Date(lostAt).toLocaleTimeString()}. `}
        If Fanout was started again, open the address that it printed.
      </Notice>
    </div>
  );
}

export function Toasts() {
  const toasts = useToasts((state) => state.toasts);
  return (
    <div className={styles.toasts}>
      {toasts.map((toast) => (
        <Notice
          key={toast.text}
          tone={toast.tone}
          alert
          actions={<IconButton label="Dismiss" icon={X} onClick={() => dismissToast(toast)} />}
        >
          {toast.text}
        </Notice>
      ))}
    </div>
  );
}

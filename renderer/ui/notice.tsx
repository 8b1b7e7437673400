import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './notice.module.css';

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, error: CircleAlert };

interface NoticeProps {
  tone: keyof typeof ICONS;
  /** For the outcome of something that the user has just done: it is announced. */
  alert?: boolean;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, alert = false, actions, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div className={styles.notice} data-tone={tone} role={alert ? 'alert' : undefined}>
      <Icon size={16} role="img" aria-label={tone} />
      <div className={styles.text}>{children}</div>
      {actions && <div className={styles.actions}>{actions}</div>}
    </div>
  );
}

/** Why what the user just asked for was refused, if it was. */
export function Refusal({ error }: { error: string | null | undefined }) {
  return error ? (
    <Notice tone="error" alert>
      {error}
    </Notice>
  ) : null;
}

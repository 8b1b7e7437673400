import type { ReactNode } from 'react';
import styles from './pane.module.css';

export function Empty({ title, action, children }: { title?: string; action?: ReactNode; children: ReactNode }) {
  return (
    <div className={styles.empty}>
      {title && <h3>{title}</h3>}
      <p>{children}</p>
      {action}
    </div>
  );
}

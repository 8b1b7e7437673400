import type { ReactNode } from 'react';
import styles from './text.module.css';

export function Hint({ children }: { children: ReactNode }) {
  return <p className={styles.hint}>{children}</p>;
}

export function Badge({ children }: { children: ReactNode }) {
  return <span className={styles.badge}>{children}</span>;
}

/** Shortens in the middle, since the last part says the most. */
export function PathText({ path }: { path: string }) {
  const cut = Math.max(0, path.search(/[\\/][^\\/]*$/));
  return (
    <span className={styles.path} title={path}>
      <span>{path.slice(0, cut)}</span>
      <span>{path.slice(cut)}</span>
    </span>
  );
}

import type { ReactNode } from 'react';
import styles from './page.module.css';

/** A scrolling screen with one readable column. */
export function Page({ children }: { children: ReactNode }) {
  return (
    <div className={styles.page}>
      <div className={styles.column}>{children}</div>
    </div>
  );
}

interface SectionProps {
  title: string;
  help?: ReactNode;
  action?: ReactNode;
  children: ReactNode;
}

export function Section({ title, help, action, children }: SectionProps) {
  return (
    <section className={styles.section}>
      <div className={styles.heading}>
        <div>
          <h2>{title}</h2>
          {help && <p>{help}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

export function Rows({ children }: { children: ReactNode }) {
  return <ul className={styles.rows}>{children}</ul>;
}

/** Words on the left, and their controls on the right. */
export function Row({ controls, children }: { controls?: ReactNode; children: ReactNode }) {
  return (
    <li className={styles.row}>
      <div className={styles.words}>{children}</div>
      {controls && <div className={styles.controls}>{controls}</div>}
    </li>
  );
}

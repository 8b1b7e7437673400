import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import styles from './disclosure.module.css';

interface DisclosureProps {
  summary: ReactNode;
  /** Controls beside the summary. */
  actions?: ReactNode;
  startOpen?: boolean;
  children: ReactNode;
}

/** A row that unfolds. What it holds is mounted, and so loaded, only while it is open. */
export function Disclosure({ summary, actions, startOpen = false, children }: DisclosureProps) {
  const [open, setOpen] = useState(startOpen);
  const Chevron = open ? ChevronDown : ChevronRight;
  return (
    <div>
      <div className={styles.row}>
        <button type="button" className={styles.summary} aria-expanded={open} onClick={() => setOpen(!open)}>
          <Chevron size={14} aria-hidden />
          {summary}
        </button>
        {actions}
      </div>
      {open && <div className={styles.body}>{children}</div>}
    </div>
  );
}

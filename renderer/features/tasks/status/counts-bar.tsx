import type { AgentCounts } from '../../../../shared/protocol/run.ts';
import styles from './status.module.css';

export function CountsBar({ counts }: { counts: AgentCounts }) {
  const segments = Object.entries({
    green: counts.done,
    red: counts.failed,
    muted: counts.stopped,
    amber: counts.needApproval,
    accent: counts.active - counts.needApproval,
  });
  return (
    <span className={styles.bar} aria-hidden>
      {segments.map(
        ([tone, count]) =>
          count > 0 && <span key={tone} data-tone={tone} style={{ width: `${(100 * count) / counts.total}%` }} />,
      )}
    </span>
  );
}

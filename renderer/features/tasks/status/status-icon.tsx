import {
  Check,
  Circle,
  CircleDashed,
  Clock,
  FlaskConical,
  Hand,
  History,
  LoaderCircle,
  type LucideIcon,
  Pause,
  RotateCw,
  Square,
  TriangleAlert,
  X,
} from 'lucide-react';
import { memo } from 'react';
import { type Mark, MARK_TONES } from './state-text.ts';
import styles from './status.module.css';

const ICONS: Record<Mark, LucideIcon> = {
  queued: Circle,
  running: LoaderCircle,
  approval: Hand,
  retrying: RotateCw,
  waiting: Clock,
  paused: Pause,
  stopped: Square,
  done: Check,
  reused: History,
  flagged: TriangleAlert,
  failed: X,
  interrupted: CircleDashed,
  rehearsed: FlaskConical,
};

/** The word for the state always stands beside it, in text or in the row's name. */
export const StatusIcon = memo(function StatusIcon({ mark, spin = false }: { mark: Mark; spin?: boolean }) {
  const Icon = ICONS[mark];
  return (
    <Icon
      size={16}
      className={styles.icon}
      data-mark={mark}
      data-tone={MARK_TONES[mark]}
      data-spin={spin && mark === 'running'}
      aria-hidden
    />
  );
});

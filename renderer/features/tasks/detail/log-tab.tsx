import { memo, useState } from 'react';
import type { LogLine } from '../../../../shared/protocol/run.ts';
import { Button } from '../../../ui/button.tsx';
import { Empty } from '../empty.tsx';
import { useOpenRun } from '../store/open-run.ts';
import styles from './detail.module.css';
import { FollowScroll } from './follow-scroll.tsx';

const PAGE_SIZE = 200;
const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hour12: false });

const Line = memo(function Line({ line: { at, level, text } }: { line: LogLine }) {
  return (
    <p className={styles.logLine}>
      <time>{timeFormat.format(at)}</time>
      <span>
        {level !== 'info' && (
          <b data-tone={level === 'error' ? 'red' : 'amber'}>{level === 'error' ? 'Error' : 'Warning'} </b>
        )}
        {text}
      </span>
    </p>
  );
});

export function LogTab() {
  const log = useOpenRun((state) => state.log);
  const [shown, setShown] = useState(PAGE_SIZE);
  if (log.length === 0) return <Empty>The script has logged nothing.</Empty>;
  return (
    <FollowScroll label="Log lines" count={log.length} startAtEnd>
      {log.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown + PAGE_SIZE)}>
          Show earlier lines ({log.length - shown})
        </Button>
      )}
      <div>
        {log.slice(-shown).map((line) => (
          <Line key={line.id} line={line} />
        ))}
      </div>
    </FollowScroll>
  );
}

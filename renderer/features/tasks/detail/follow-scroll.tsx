import { ArrowDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useStickToBottom } from 'use-stick-to-bottom';
import { Button } from '../../../ui/button.tsx';
import styles from './detail.module.css';

interface FollowScrollProps {
  label: string;
  /** How many entries there are, to count those that came while the user was reading above. */
  count: number;
  startAtEnd: boolean;
  children: ReactNode;
}

/** Follows new output only while the user is at the bottom. */
export function FollowScroll({ label, count, startAtEnd, children }: FollowScrollProps) {
  const { scrollRef, contentRef, isAtBottom, scrollToBottom } = useStickToBottom({
    initial: startAtEnd && 'instant',
    resize: 'instant',
  });
  const [seen, setSeen] = useState(count);
  if (isAtBottom && seen !== count) setSeen(count);
  return (
    <div className={styles.follow}>
      <div ref={scrollRef} className={styles.scroll} role="group" aria-label={label} tabIndex={0}>
        <div ref={contentRef} className={styles.content}>
          {children}
        </div>
      </div>
      {count > seen && (
        <Button className={styles.new} icon={ArrowDown} onClick={() => void scrollToBottom('instant')}>
          {count - seen} new
        </Button>
      )}
    </div>
  );
}

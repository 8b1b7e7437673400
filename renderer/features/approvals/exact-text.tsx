import { useState } from 'react';
import { countOf } from '../../../shared/format.ts';
import { Button } from '../../ui/button.tsx';
import styles from './approval.module.css';
import { exactLines } from './exact-lines.ts';

const PAGE_SIZE = 300;

/** A command or a diff, character for character. Long lines wrap, so that nothing hides off to the side. */
export function ExactText({ text, diff = false }: { text: string; diff?: boolean }) {
  const [shown, setShown] = useState(PAGE_SIZE);
  const lines = exactLines(text, diff);
  return (
    <div className={styles.exact}>
      <pre>
        {lines.slice(0, shown).map((line, index) => (
          <span key={index} data-line={line.kind}>
            {line.text}
            {'\n'}
          </span>
        ))}
      </pre>
      {lines.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown * 4)}>
          {countOf(lines.length - shown, 'more line')}
        </Button>
      )}
    </div>
  );
}

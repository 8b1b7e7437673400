import { useState } from 'react';
import { countOf } from '../../../../shared/format.ts';
import { Button } from '../../../ui/button.tsx';
import { Dialog } from '../../../ui/dialog.tsx';
import { Markdown } from '../../../ui/markdown.tsx';
import styles from './detail.module.css';

/** Laying out a megabyte of text at once would freeze the window; pieces out of view are skipped. */
const PIECE = /[^]{1,8000}(?:\n|$)|[^]{1,8000}/gu;

function FullText({ text }: { text: string }) {
  return (
    <div className={styles.full} tabIndex={0}>
      {text.match(PIECE)?.map((piece, index) => (
        <pre key={index}>{piece}</pre>
      ))}
    </div>
  );
}

interface LongTextProps {
  text: string;
  as: 'markdown' | 'code';
  maxLength?: number;
}

/** Text of any length: its beginning, how much is hidden, and a way to the whole. */
export function LongText({ text, as, maxLength = 3000 }: LongTextProps) {
  const [open, setOpen] = useState(false);
  const lineEnd = text.lastIndexOf('\n', maxLength);
  const shown =
    text.length <= maxLength ? text : text.slice(0, lineEnd > maxLength / 2 ? lineEnd : maxLength).toWellFormed();
  return (
    <>
      {as === 'markdown' ? (
        <div className={styles.prose}>
          <Markdown text={shown} />
        </div>
      ) : (
        <pre className={styles.code}>{shown}</pre>
      )}
      {shown.length < text.length && (
        <p className={styles.cut}>
          {countOf(text.length - shown.length, 'more character')}
          <Button variant="quiet" onClick={() => setOpen(true)}>
            Open full output
          </Button>
          <Dialog open={open} onClose={() => setOpen(false)} title="Full output" wide>
            <FullText text={text} />
          </Dialog>
        </p>
      )}
    </>
  );
}

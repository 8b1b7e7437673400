import { useEffect, useState } from 'react';
import { countOf } from '../../../../shared/format.ts';
import { onEvents } from '../../../state/connection.ts';
import { useQuery } from '../../../state/use-query.ts';
import { Disclosure } from '../../../ui/disclosure.tsx';
import { formatMoment } from '../../../ui/format-moment.ts';
import { Hint } from '../../../ui/text.tsx';
import styles from './note-box.module.css';

/** Every note that the run has had, from the pane, the conversation or the command line, newest first. */
export function SentNotes({ runId }: { runId: string }) {
  const [version, setVersion] = useState(0);
  useEffect(
    () => onEvents((events) => events.some(({ type }) => type === 'notes.updated') && setVersion((last) => last + 1)),
    [],
  );
  const notes = useQuery('run.notes', { runId }, version).data?.toReversed();
  if (!notes?.[0]) return null;
  const summary = (
    <>
      <small>{countOf(notes.length, 'note')} sent</small> <span>{notes[0].text}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      <ol className={styles.sent} aria-label="Notes sent" tabIndex={0}>
        {notes.map(({ id, to, at, text }) => (
          <li key={id}>
            <Hint>
              To {to} · {formatMoment(at)}
            </Hint>
            {text}
          </li>
        ))}
      </ol>
    </Disclosure>
  );
}

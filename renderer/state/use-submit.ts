import { useEffect, useRef, useState } from 'react';
import { messageOf } from '../../shared/problem.ts';
import { showToast } from './toasts.ts';

/** For forms, which show a refusal beside what was typed and keep it. If the form has gone by then, a toast does. */
export function useSubmit() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => void (isShown.current = false);
  }, []);
  const last = useRef<Promise<unknown>>(Promise.resolve());
  function perform(work: () => Promise<unknown>): Promise<unknown> {
    setBusy(true);
    setError(null);
    return work()
      .catch((cause: unknown) => (isShown.current ? setError(messageOf(cause)) : showToast(messageOf(cause), 'error')))
      .finally(() => setBusy(false));
  }
  return {
    busy,
    error,
    /** For a form's one action: pressing it again meanwhile does nothing. */
    submit: (work: () => Promise<unknown>): void => {
      if (!busy) last.current = perform(work);
    },
    /** For separate actions, none of which may be lost: each waits for the one before. */
    enqueue: (work: () => Promise<unknown>): void => {
      last.current = last.current.then(() => perform(work));
    },
  };
}

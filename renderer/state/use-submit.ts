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
  function submit(work: () => Promise<unknown>): void {
    if (busy) return;
    setBusy(true);
    setError(null);
    work()
      .catch((cause: unknown) => (isShown.current ? setError(messageOf(cause)) : showToast(messageOf(cause), 'error')))
      .finally(() => setBusy(false));
  }
  return { busy, error, submit };
}

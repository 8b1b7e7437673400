import { useState } from 'react';
import { messageOf } from '../../shared/problem.ts';

/** For forms, which show a refusal beside what was typed and keep it. */
export function useSubmit() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);
  function submit(work: () => Promise<unknown>): void {
    if (busy) return;
    setBusy(true);
    setError(null);
    work()
      .catch((cause: unknown) => setError(messageOf(cause)))
      .finally(() => setBusy(false));
  }
  return { busy, error, submit };
}

import { useEffect, useEffectEvent, useState } from 'react';
import { messageOf } from '../../shared/problem.ts';

interface Answer<Value> {
  value?: Value;
  error?: string;
}

/** Loads again whenever `key` changes. The last answer stays meanwhile, and a slow old one never replaces a newer. */
export function useQuery<Value>(key: string, load: () => Promise<Value>): Answer<Value> & { reload: () => void } {
  const [answer, setAnswer] = useState<Answer<Value>>({});
  const [reloads, setReloads] = useState(0);
  const start = useEffectEvent(load);
  useEffect(() => {
    let current = true;
    start().then(
      (value) => current && setAnswer({ value }),
      (error: unknown) => current && setAnswer({ error: messageOf(error) }),
    );
    return () => {
      current = false;
    };
  }, [key, reloads]);
  return { ...answer, reload: () => setReloads((count) => count + 1) };
}

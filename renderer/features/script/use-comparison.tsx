import { useState } from 'react';
import type { CommandInput } from '../../../shared/protocol/commands.ts';
import { useQuery } from '../../state/use-query.ts';
import { formatMoment } from '../../ui/format-moment.ts';

/** A picker of the runs that `search` finds, and the script of the one that is picked. */
export function useComparison(search: CommandInput<'run.search'> | null, firstRunId = '') {
  const [runId, setRunId] = useState(firstRunId);
  const { data: runs = [] } = useQuery('run.search', search);
  const { data, error } = useQuery('run.script', runId ? { runId } : null);
  const picker = runs.length > 0 && (
    <select aria-label="Compare with an earlier run" value={runId} onChange={({ target }) => setRunId(target.value)}>
      <option value="">Compare with an earlier run…</option>
      {runs.map(({ id, name, createdAt }) => (
        <option key={id} value={id}>
          {name}, {formatMoment(createdAt)} ({id})
        </option>
      ))}
    </select>
  );
  return { picker, script: data?.script, error };
}

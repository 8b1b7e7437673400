import type { RunRow } from '../../../../shared/protocol/run.ts';
import { applyEvents } from '../../../state/app-store.ts';
import { call } from '../../../state/connection.ts';

/** The newest `count` or more runs that match `text`. They join the app's runs, where the feed keeps them current. */
export async function findRuns(text: string, count: number, signal?: AbortSignal): Promise<RunRow[]> {
  const found: RunRow[] = [];
  while (found.length < count && !signal?.aborted) {
    const page = await call('run.search', { text, before: found.at(-1)?.createdAt });
    if (page.length === 0) break;
    applyEvents(page.map((run) => ({ type: 'run.updated', run })));
    found.push(...page);
  }
  return found;
}

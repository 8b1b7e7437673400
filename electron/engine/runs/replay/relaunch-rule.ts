import { wasStoppedAtDenial } from '../../agents/denials.ts';
import { type AgentRecord, type StoredCall, hasRow, isAgent, reopen } from '../../store/call-record.ts';
import { CALL_KINDS } from '../calls/kinds.ts';

export interface RelaunchChoice {
  force: readonly number[];
  /** Also takes in agents that finished although a tool was denied to them. */
  retryFailed: boolean;
}

/** The denied agents that keep their work, if the relaunch runs them again. */
export function deniedToRetry(records: StoredCall[], choice: RelaunchChoice): AgentRecord[] {
  const denied = records.filter(isAgent).filter(({ id, denials }) => denials.length > 0 && !choice.force.includes(id));
  return denied.filter(({ state }) => choice.retryFailed || wasStoppedAtDenial(state));
}

/** Changes `records`, which are in creation order, as any relaunch but a plain resume must. */
export function applyRelaunchRule(
  records: StoredCall[],
  choice: RelaunchChoice,
): { changed: StoredCall[]; restarted: AgentRecord[] } {
  const usable = records.filter((record) => !record.stale);
  const byCause = Map.groupBy(usable, (record) => `${record.causedBy} ${record.key}`);
  const changed = new Set<StoredCall>();
  const restarted: AgentRecord[] = [];

  for (const record of usable) {
    const retry = byCause.get(`${record.id} ${record.key}`)?.[0];
    const action = CALL_KINDS[record.kind].onRelaunch(record, choice, retry);
    if (action === 'discard' || action === 'useRetry') changed.add(Object.assign(record, { stale: true }));
    if (action === 'useRetry' && retry)
      changed.add(Object.assign(retry, { causedBy: record.causedBy, occurrence: record.occurrence }));
    if (action === 'runAgain' && hasRow(record)) {
      changed.add(reopen(record));
      if (isAgent(record)) restarted.push(record);
    }
  }
  return { changed: [...changed], restarted };
}

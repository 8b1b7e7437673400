import { create } from 'zustand';
import { messageOf } from '../../../../shared/problem.ts';
import type { FeedEvent } from '../../../../shared/protocol/events.ts';
import type { LogLine } from '../../../../shared/protocol/run.ts';
import { call, onEvents, onSnapshot } from '../../../state/connection.ts';
import { type AgentList, mergeAgents } from './agent-list.ts';

interface OpenRun {
  /** `null` until the rows have loaded. */
  runId: string | null;
  agents: AgentList;
  log: LogLine[];
  error: string | null;
}
const NOTHING_OPEN: OpenRun = { runId: null, agents: [], log: [], error: null };

/** The agents and log of the run that the pane shows. No other run's are kept. */
export const useOpenRun = create<OpenRun>(() => NOTHING_OPEN);

function applyEvents(state: OpenRun, events: FeedEvent[], launch: number): OpenRun {
  let next = state;
  for (const event of events) {
    if (!('launch' in event) || event.runId !== state.runId || event.launch !== launch) continue;
    if (event.type === 'agents.updated') next = { ...next, agents: mergeAgents(next.agents, event.agents) };
    else {
      const lastId = next.log.at(-1)?.id ?? -Infinity;
      next = { ...next, log: next.log.concat(event.lines.filter(({ id }) => id > lastId)) };
    }
  }
  return next;
}

/** Loads one launch of a run and keeps it current, until the returned function is called. */
export function followRun(runId: string, launch: number): () => void {
  let following = true;
  const show = (state: Partial<OpenRun>) => {
    if (following) useOpenRun.setState(state);
  };
  // Events that come before the reply are already in it.
  const load = () => {
    call('run.open', { runId }).then(
      ({ agents, log }) => show({ runId, agents: mergeAgents([], agents), log, error: null }),
      (error: unknown) => show({ error: messageOf(error) }),
    );
  };
  const subscriptions = [
    onEvents((events) => useOpenRun.setState((state) => applyEvents(state, events, launch))),
    onSnapshot(load),
  ];
  load();
  return () => {
    following = false;
    for (const unsubscribe of subscriptions) unsubscribe();
    useOpenRun.setState(NOTHING_OPEN);
  };
}

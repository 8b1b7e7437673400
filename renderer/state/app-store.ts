import { create } from 'zustand';
import { applyEvent, type AppView, viewOf } from '../../shared/projection.ts';
import type { FeedEvent } from '../../shared/protocol/events.ts';
import { NO_USAGE } from '../../shared/usage.ts';
import { onEvents, onLost, onSnapshot } from './connection.ts';

interface AppState extends AppView {
  /** The first snapshot has arrived. */
  loaded: boolean;
  connected: boolean;
  /** When the connection was lost, which is the age of everything else here. */
  lostAt: number | null;
}

export const useApp = create<AppState>(() => ({
  loaded: false,
  connected: false,
  lostAt: null,
  host: 'browser',
  project: null,
  recentProjects: [],
  accounts: [],
  conversations: [],
  runs: new Map(),
  launches: [],
  approvals: [],
  day: { usage: NO_USAGE, capUsd: 0 },
}));

/** Also for rows that a command has just returned, which the feed repeats a moment later. */
export function applyEvents(events: FeedEvent[]): void {
  useApp.setState((state) => events.reduce<AppView>(applyEvent, state));
}

onEvents(applyEvents);
onSnapshot((snapshot) => useApp.setState({ ...viewOf(snapshot), loaded: true, connected: true, lostAt: null }));
onLost(() => useApp.setState(({ lostAt }) => ({ connected: false, lostAt: lostAt ?? Date.now() })));

import { inspect } from 'node:util';
import type { Publish } from '../../../shared/protocol/events.ts';
import { findPlaces } from '../config/places.ts';
import { createModels } from '../models/models.ts';
import { createApprovals } from '../permissions/approvals/approvals.ts';
import type { RunPorts } from '../runs/ports.ts';
import { createRuns } from '../runs/runs.ts';
import { createCallStore } from '../store/calls.ts';
import { createChangeStore } from '../store/changes.ts';
import { createConversationStore } from '../store/conversations.ts';
import { openDatabase } from '../store/database.ts';
import { createRunGrantStore } from '../store/grants.ts';
import { createNoteStore } from '../store/notes.ts';
import { createOwner } from '../store/owner.ts';
import { createRunModeStore } from '../store/run-modes.ts';
import { createRunStore } from '../store/runs.ts';
import { createTranscriptStore } from '../store/transcripts.ts';
import { systemClock } from '../system/clock.ts';
import { createChanges } from '../tools/changes/changes.ts';
import { createConfigs } from './configs.ts';
import type { EngineOptions } from './door.ts';
import { createFeed } from './feed.ts';
import { createProjects } from './projects.ts';
import type { Session } from './session.ts';
import { createTraceStore } from '../store/traces.ts';
import { withUsualPath } from '../system/platform/environment.ts';

const NO_FLAGS = {};

export type Services = ReturnType<typeof createServices>;

/** The one place where the real parts are chosen and joined. */
export function createServices(options: EngineOptions) {
  const { cipher, clock = systemClock } = options;
  const env = withUsualPath(options.env);
  const onFault = (error: unknown): void => options.log?.(models.redact(inspect(error)));
  const sessions = new Set<Session>();
  const sessionsIn = (root: string | null) => [...sessions].filter(({ roots }) => root === null || roots.has(root));
  const feed = createFeed(clock, onFault);
  const publish: Publish = (key, build) => {
    feed.publish(key, build);
    // A waiting card names the account that pays.
    if (key === 'accounts') for (const { chat } of sessions) void chat.cards.refresh();
  };
  const places = findPlaces(env, options.appRoot);
  const db = openDatabase(places.home);
  const configs = createConfigs({ places, env, clock });
  const models = createModels({
    clock,
    fetch: options.fetch,
    db,
    places,
    env,
    flags: { account: options.account },
    cipher,
    publish,
    settingsFor: (root) => configs.get(root, sessionsIn(root)[0]?.flags ?? NO_FLAGS).settings(),
  });
  if (options.usageLimitWaitMs !== undefined) models.setUsageLimitWaitMs(options.usageLimitWaitMs);
  const approvals = createApprovals({ clock, publish, runGrants: createRunGrantStore(db) });
  const canAsk = (root: string) => sessionsIn(root).some((session) => session.canAsk);
  const projects = createProjects({
    db,
    clock,
    places,
    env,
    models,
    approvals,
    configs,
    canAsk,
    onNotice: noteConfigChange,
  });
  const inTransaction = db.transaction((work: () => unknown) => work());
  const changes = createChanges({ db, places, env });
  const runPorts: RunPorts = {
    clock,
    places,
    models,
    publish,
    get interactive() {
      return sessions.values().some(({ isWindow }) => isWindow);
    },
    projectFor: ({ project, flags }) => projects.get(project, flags ?? sessionsIn(project)[0]?.flags ?? NO_FLAGS),
    runs: createRunStore(db),
    modes: createRunModeStore(db),
    calls: createCallStore(db),
    notes: createNoteStore(db),
    traces: createTraceStore(db),
    changes: createChangeStore(db),
    review: changes,
    transcripts: createTranscriptStore(db),
    owner: createOwner(places.home),
    commit: <T>(work: () => T) => inTransaction.immediate(work) as T,
    onSpend: (conversationId) => sessions.forEach(({ chat }) => chat.noteSpend(conversationId)),
  };
  const runs = createRuns(runPorts, NO_FLAGS);
  runs.onSettled(({ id, status }) => {
    if (status !== 'paused') approvals.forgetRun(id);
  });
  const conversations = createConversationStore(db);

  /** The project of a run or a conversation, unless it has been deleted. */
  function rootOf({ runId, conversationId }: { runId?: string; conversationId?: string }): string | undefined {
    if (runId !== undefined) return runPorts.runs.find(runId)?.project;
    return conversationId === undefined ? undefined : conversations.find(conversationId)?.project;
  }

  function noteConfigChange(): void {
    configs.reload();
    approvals.recheck();
    publish('day', () => ({ type: 'day.updated', day: models.dayView() }));
    for (const session of sessions) session.publishConfig();
  }

  const parts = { db, env, clock, places, feed, configs, models, approvals, projects, runPorts, runs, changes };
  return { ...parts, options, sessions, rootOf, noteConfigChange, onFault };
}

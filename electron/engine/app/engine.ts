import { Problem } from '../../../shared/problem.ts';
import { createDispatch } from './dispatch.ts';
import type { EngineOptions, SessionOptions } from './door.ts';
import { createEviction } from './eviction.ts';
import { followOtherProcesses } from './follow.ts';
import { createHandlers } from './handlers.ts';
import { tuneV8 } from './v8-flags.ts';
import { createServices } from './services.ts';
import { Session } from './session.ts';

/** Hosts see this as the `Engine` of door.ts. `services` and `session` are for tests. */
export function startEngine(options: EngineOptions) {
  if (options.ownsProcess) tuneV8();
  const services = createServices(options);
  const { db, models, projects, runPorts, runs, sessions, feed, onFault } = services;
  const evictIdle = createEviction(services);
  let unfollow: (() => void) | undefined;
  let closed: Promise<void> | undefined;

  function openSession(wanted: SessionOptions) {
    if (wanted.flags?.account !== undefined && wanted.flags.account !== options.account) {
      throw new Problem('bad-input', 'All sessions share one account. Name it when opening the engine.');
    }
    const session = new Session(services, wanted);
    if (session.isWindow) unfollow ??= followOtherProcesses(db, runPorts, runs.registry, onFault);
    const { subscribe } = session.channel;
    const dispatch = createDispatch(createHandlers(session), session, evictIdle);
    return { ...dispatch, subscribe, flush: feed.flush, close: () => session.close(), session };
  }

  async function halt(stopRuns = false): Promise<void> {
    // Conversations first, or a run's ending would start a reply.
    await Promise.all(Array.from(sessions, ({ chat }) => chat.close()));
    await runs.close(stopRuns);
  }

  async function close(stopRuns: boolean): Promise<void> {
    unfollow?.();
    await halt(stopRuns);
    await Promise.all(Array.from(sessions, (session) => session.close()));
    await projects.close();
    await models.batches.close();
    models.close();
    feed.flush();
    runPorts.owner.release();
    db.close();
  }

  return {
    services,
    openSession,
    secrets: models.secrets,
    halt,
    close: ({ stopRuns = false }: { stopRuns?: boolean } = {}) => (closed ??= close(stopRuns)),
  };
}

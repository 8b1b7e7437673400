import type { Services } from './services.ts';

const IDLE_MS = 30 * 60_000;
const SWEEP_EVERY_MS = 60_000;

/**
 * Returns the function that frees idle conversations and projects. Commands call it, since only they load more, and a
 * timer would keep a program that uses the library from exiting.
 */
export function createEviction({ clock, sessions, runs, runPorts, configs, projects, onFault }: Services): () => void {
  let sweptAt = clock.steadyNow();
  return () => {
    const now = clock.steadyNow();
    if (now - sweptAt < SWEEP_EVERY_MS) return;
    sweptAt = now;
    const live = runs.live();
    const hasLiveRun = new Set(live.map(({ conversationId }) => conversationId));
    // A folder has a project for each set of flags, and a program may give every run its own.
    const inUse = new Set(live.map(({ id }) => runPorts.projectFor(runs.plan(id)).config));
    for (const { chat, root, flags } of sessions) {
      chat.evict((id, usedAt) => now - usedAt > IDLE_MS && !hasLiveRun.has(id));
      for (const used of [root, ...chat.loadedRoots()]) inUse.add(configs.get(used, flags));
    }
    projects.evict(inUse, now - IDLE_MS).catch(onFault);
  };
}

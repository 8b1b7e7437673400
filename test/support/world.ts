import { onTestFinished } from 'vitest';
import { createEngine } from './engine.ts';
import { inlineSource, defaultOptions, newPlan } from '../../electron/engine/chat/launches/launch-plan.ts';
import { recheckFiles } from '../../electron/engine/config/fresh.ts';
import type { Env } from '../../electron/engine/config/places.ts';
import type { Flags } from '../../electron/engine/config/settings/settings-shape.ts';
import { argsToJson } from '../../electron/engine/script/args.ts';
import type { Clock } from '../../electron/engine/system/clock.ts';
import type { Snapshot } from '../../shared/protocol/events.ts';
import { freezeDisk } from './crash.ts';
import { startFakeModel } from './fake-model/anthropic.ts';
import { createTempProject } from './temp-project.ts';
import { APP_ROOT } from './workspace.ts';

interface WorldOptions {
  files?: Record<string, string>;
  flags?: Flags;
  env?: Env;
  /** For the engine and the fake model alike. */
  clock?: Clock;
  host?: Snapshot['host'];
  model?: Parameters<typeof startFakeModel>[0];
}

export type World = Awaited<ReturnType<typeof createWorld>>;

/** A whole engine on a throw-away home and project, with the fake model. It is closed when the test ends. */
export async function createWorld({ files = {}, flags = {}, host = 'browser', ...options }: WorldOptions = {}) {
  const { project, userHome, home, env: homes, write, commitAll, remove } = createTempProject(files);
  const model = await startFakeModel({ clock: options.clock, ...options.model });
  const env = { ...homes, ANTHROPIC_API_KEY: model.key, ANTHROPIC_BASE_URL: model.url, ...options.env };
  const faults: string[] = [];
  let thaw: (() => void) | undefined;
  const engines: ReturnType<typeof createEngine>[] = [];

  /** Another engine on the same store, as a second process would have. */
  function open(other: Pick<WorldOptions, 'flags' | 'host'> = {}) {
    const engine = createEngine({
      appRoot: APP_ROOT,
      env,
      flags,
      host,
      project,
      clock: options.clock,
      log: (text) => faults.push(text),
      ...other,
    });
    engines.push(engine);
    return engine;
  }

  const world = {
    engine: open(),
    model,
    project,
    home,
    userHome,
    env,
    write(name: string, text: string): string {
      // A test may go on without a command, which is what makes the engine look at the disk.
      recheckFiles();
      return write(name, text);
    },
    commitAll,
    open,
    plan(script: string, { args }: { args?: unknown } = {}) {
      const current = { ...world.engine.project(), places: world.engine.places };
      const plan = newPlan(current, inlineSource(script), defaultOptions(current.config.settings()));
      return world.engine.runs.pin({ ...plan, argsJson: argsToJson(args) }).plan;
    },
    async start(script: string, launch?: { args?: unknown }) {
      return (await world.engine.runs.start(world.plan(script, launch))).runId;
    },
    async finish(runId: string) {
      await world.engine.runs.settled(runId);
      return world.engine.runs.report(runId);
    },
    run: async (script: string, launch?: { args?: unknown }) => world.finish(await world.start(script, launch)),
    /** Resolves with the first snapshot that passes, looking again after each batch. */
    async until(passes: (snapshot: Snapshot) => unknown): Promise<Snapshot> {
      for (;;) {
        const changed = Promise.withResolvers<unknown>();
        const unsubscribe = world.engine.subscribe(changed.resolve);
        const snapshot = await world.engine.call('app.snapshot', {});
        const passed = passes(snapshot);
        if (!passed) await changed.promise;
        unsubscribe();
        if (passed) return snapshot;
      }
    },
    /** Stops the disk at this instant. Once `restart` is called, nothing that the engine does from now on is left. */
    crash(): void {
      thaw ??= freezeDisk([home, project]);
    },
    async restart() {
      await world.engine.close();
      thaw?.();
      thaw = undefined;
      world.engine = open();
      return world.engine;
    },
  };

  onTestFinished(async () => {
    for (const engine of engines) await engine.close();
    await model.close();
    remove();
    if (faults.length > 0) throw new Error(`The engine logged a fault: ${faults.join('\n')}`);
  });
  return world;
}

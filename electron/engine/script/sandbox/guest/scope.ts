import type { Bridge } from './bridge.ts';
import type { CopyOf } from './copying.ts';
import type { Items } from './items.ts';
import type { Waiting } from './waiting.ts';
import type { RequestKind } from '../requests/request-kind.ts';

/** A child workflow, compiled. It runs with `this` as its global object. */
type Child = (this: object) => Promise<unknown>;

/** The globals that a script and each of its children have their own copy of. `installers` add each kind of call's. */
export function createScope(
  bridge: Bridge,
  waiting: Waiting,
  { currentStages }: Items,
  copyOf: CopyOf,
  installers: RequestKind<unknown>['install'][],
  args: unknown,
): object {
  const { ask, here, errorFor, reword, show, originOf } = bridge;
  const provided = Object.getOwnPropertyNames(globalThis);

  /** A child's global object. It leaves out any global that the parent script has added. */
  function globalsFor(scope: object): object {
    const globals = Object.fromEntries(provided.map((name) => [name, Reflect.get(globalThis, name)]));
    return Object.assign(globals, scope, { globalThis: globals });
  }

  function scopeOf(args: unknown, startPhase: string | null, isChild: boolean): object {
    let currentPhase = startPhase;

    function phase(title: unknown): void {
      currentPhase = ask('phase', show(title));
    }

    async function workflow(ref: unknown, given?: unknown): Promise<unknown> {
      const stack = here();
      if (isChild)
        throw errorFor('workflow() nests one level only: a workflow that another one runs cannot run a third.');
      // Text stays text: a child that is handed JSON text parses it itself.
      const childArgs = copyOf(given, "workflow()'s args");
      const loadId = ask<number>('load', ref);
      const phaseAtCall = currentPhase;
      try {
        const child = (await waiting.answerTo(loadId, stack)) as Child;
        return copyOf(await child.call(globalsFor(scopeOf(childArgs, phaseAtCall, true))), "workflow()'s result");
      } catch (error) {
        const { name = 'Error', message = show(error) } = Object(reword(error));
        throw errorFor(String(message), String(name), { ...originOf(error), stack });
      }
    }

    const globals = { phase, workflow, args };
    for (const install of installers)
      install(globals, { ...bridge, ...waiting, currentStages, currentPhase: () => currentPhase });
    return globals;
  }

  return scopeOf(args, null, false);
}

import type { Bridge } from './bridge.ts';
import type { createWaiting } from './waiting.ts';

/** A script, compiled. Its argument holds the globals that differ between a script and the workflows that it runs. */
export type Body = (scope: object) => Promise<unknown>;

/** `agent`, `phase`, `args` and `workflow`, for the run's own script. */
export function createScope(
  { ask, show, origins, originOf }: Bridge,
  { answerTo }: ReturnType<typeof createWaiting>,
  args: unknown,
): object {
  function scopeOf(args: unknown, startPhase: string | null, isChild: boolean): object {
    let currentPhase = startPhase;

    async function agent(prompt: unknown, options?: unknown): Promise<unknown> {
      const { stack } = new Error();
      if (typeof prompt !== 'string')
        ask('warn', `agent() was given a prompt that is not text: ${show(prompt).slice(0, 80)}`);
      return answerTo(ask('agent', show(prompt), options, currentPhase, stack), stack);
    }

    function phase(title: unknown): void {
      currentPhase = ask('phase', show(title));
    }

    async function workflow(ref: unknown, given?: unknown): Promise<unknown> {
      const { stack } = new Error();
      if (isChild)
        throw new Error('workflow() nests one level only: a workflow that another one runs cannot run a third.');
      // A copy, in which text stays text: a child that is handed JSON text parses it itself.
      const copy: { args?: unknown } = JSON.parse(JSON.stringify({ args: given }));
      const loadId = ask<number>('load', ref);
      const phaseAtCall = currentPhase;
      try {
        const body = (await answerTo(loadId, stack)) as Body;
        return await body(scopeOf(copy.args, phaseAtCall, true));
      } catch (error) {
        if (error instanceof Error) origins.set(error, { ...originOf(error), stack });
        throw error;
      }
    }

    return { agent, phase, workflow, args };
  }

  return scopeOf(args, null, false);
}

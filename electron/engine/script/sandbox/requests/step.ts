import { formatCount } from '../../../../../shared/format.ts';
import type { ItemPlace } from '../item-places.ts';
import { MAX_STEPS } from '../../limits.ts';
import { displayName } from './agent-options.ts';
import type { Guest, ReaderHost, RequestKind } from './request-kind.ts';
import { readStep, type StepInput } from './step-input.ts';

export interface StepRequest {
  kind: 'step';
  id: number;
  input: StepInput;
  label?: string;
  phase: string | null;
  /** As in an agent's request. */
  items?: ItemPlace[];
}

export const stepRequests: RequestKind<StepRequest> = { install, createReader, inRace: 'entrant' };

function install(globals: Record<string, unknown>, { ask, here, answerTo, currentPhase, currentStages }: Guest): void {
  const step =
    (name: string) =>
    (...values: unknown[]) =>
      // A bad argument throws, where `agent()` would reject, so that it is noticed even in a call that nothing awaits.
      answerTo(ask<number>('request', 'step', name, currentPhase(), currentStages(), ...values), here());
  const names = ['files', 'read', 'fetch', 'shell', 'ask', 'apply', 'fail'];
  globals.fanout = Object.fromEntries(names.map((name) => [name, step(name)]));
}

function createReader(host: ReaderHost) {
  let calls = 0;
  return (id: number, [name, currentPhase, stages, first, second]: unknown[]): StepRequest => {
    if (calls >= MAX_STEPS)
      throw new RangeError(`The script reached its limit of ${formatCount(MAX_STEPS)} steps. Do more in each.`);
    const { input, label, phase = displayName(currentPhase) ?? null } = readStep(String(name), first, second);
    host.countBytes(JSON.stringify(input).length);
    if (phase !== null) host.notes.countPhase(phase);
    calls += 1;
    return { kind: 'step', id, input, label, phase, ...host.places.of(stages) };
  };
}

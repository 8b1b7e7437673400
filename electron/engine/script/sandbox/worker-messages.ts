import type { Delivery, ScriptTick, WorkflowRef } from '../contract.ts';

export interface ScriptLaunch {
  body: string;
  argsJson: string | undefined;
  budgetTokens: number | null;
  maxAgents: number;
  followsItems: boolean;
}

export interface Load {
  id: number;
  ref: WorkflowRef;
}

export type Loaded = { id: number; body: string } | { id: number; error: string };

export type ToWorker =
  | { kind: 'start'; launch: ScriptLaunch }
  | { kind: 'deliver'; delivery: Delivery; ahead?: Delivery[] }
  | { kind: 'loaded'; loaded: Loaded };

/** A tick that calls `workflow()` asks for each script in turn, and ends only when none is missing. */
export type FromWorker = { kind: 'tick'; tick: ScriptTick } | { kind: 'load'; load: Load };

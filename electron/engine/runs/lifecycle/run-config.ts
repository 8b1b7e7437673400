import { z } from 'zod';
import { PermissionMode } from '../../../../shared/protocol/approval.ts';
import { Effort, ModelChoice } from '../../../../shared/protocol/model.ts';
import type { ParsedScript, ParseResult } from '../../script/contract.ts';
import { parseScript, scriptErrorText } from '../../script/parse/parse.ts';
import { FromFolder } from '../../store/run-modes.ts';
import { Problem } from '../../../../shared/problem.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunPorts } from '../ports.ts';
import { RunFlags } from './run-flags.ts';
import { noSuchRun } from '../steering/names.ts';

/** What the user has decided since the run was approved. */
export const Overrides = z.object({
  /** For agents that have had no reply yet. */
  model: ModelChoice.optional(),
  skipPhases: z.array(z.string()),
  /** Phases that the user chose to go on with although they would pass the cap. */
  waivedPhases: z.array(z.string()),
  /** The size of a pilot that has yet to pause the run. */
  pilot: z.number().optional(),
  /** This launch reuses results even if what they depend on has changed. */
  keepStale: z.boolean().optional(),
});
export type Overrides = z.infer<typeof Overrides>;

export const NO_OVERRIDES: Overrides = { skipPhases: [], waivedPhases: [] };

export interface RunConfig {
  plan: LaunchPlan;
  overrides: Overrides;
}

export function scriptOf(parsed: ParseResult): ParsedScript {
  if (parsed.ok) return parsed.script;
  throw new Problem('script', scriptErrorText(parsed.error));
}

// Only a script's text is stored, so the parser's output can change between versions.
const StoredScript = z.string().transform((source) => scriptOf(parseScript(source)));
export const StoredPlan = z.object({
  project: z.string(),
  conversationId: z.string().nullable(),
  script: StoredScript,
  plugin: z.string().optional(),
  children: z.record(z.string(), StoredScript),
  argsJson: z.string().optional(),
  budgetTokens: z.number().nullable(),
  model: ModelChoice,
  modelChosen: z.boolean().optional(),
  effort: Effort.nullable(),
  phaseModels: z.record(z.string(), ModelChoice),
  mode: PermissionMode,
  ultracode: z.boolean(),
  fromFolder: FromFolder.optional(),
  flags: RunFlags.default({}),
  capUsd: z.number(),
  economy: z.boolean().optional(),
  runRules: z.array(z.string()),
  extraDirs: z.array(z.string()),
  userRequest: z.string(),
  reuse: z.object({ cache: z.string().optional(), updates: z.string().optional() }).optional(),
});

export function storedPlan(plan: LaunchPlan): z.input<typeof StoredPlan> {
  const children = Object.entries(plan.children).map(([ref, child]) => [ref, child.source] as const);
  return { ...plan, script: plan.script.source, children: Object.fromEntries(children) };
}

export function loadRunConfig({ runs, modes }: RunPorts, runId: string): RunConfig {
  const stored = runs.lastConfig(runId);
  const current = modes.get(runId);
  if (!stored || !current) throw noSuchRun(runs, runId);
  const launched = StoredPlan.parse(JSON.parse(stored.plan));
  const plan = { ...launched, mode: current.mode, fromFolder: { ...launched.fromFolder, mode: current.fromFolder } };
  return { plan, overrides: Overrides.parse(JSON.parse(stored.overrides)) };
}

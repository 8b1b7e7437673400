import type { PermissionMode } from '../../../shared/protocol/approval.ts';
import type { Forecast } from '../../../shared/protocol/launch.ts';
import type { Effort, ModelChoice } from '../../../shared/protocol/model.ts';
import type { Relaunch, RelaunchPreview, Resume, RunReport, RunRow } from '../../../shared/protocol/run.ts';
import type { ParsedScript } from '../script/contract.ts';
import type { FromFolder } from '../store/run-modes.ts';
import type { RunFlags } from './lifecycle/run-flags.ts';
import type { ReuseOffer } from '../../../shared/protocol/reuse.ts';

/** All that a launch is approved with. It is stored, so that any process can resume the run. */
export interface LaunchPlan {
  project: string;
  conversationId: string | null;
  script: ParsedScript;
  /** The plugin that the script belongs to, where a bare `workflow()` name looks first. */
  plugin?: string;
  /** The children as they were when approved, by name or `path:` and path. Others are looked up when called. */
  children: Record<string, ParsedScript>;
  argsJson?: string;
  budgetTokens: number | null;
  /** The conversation's, which agents inherit. */
  model: ModelChoice;
  /** The user chose `model` for this run, so it outranks the default model for agents. */
  modelChosen?: boolean;
  effort: Effort | null;
  phaseModels: Record<string, ModelChoice>;
  mode: PermissionMode;
  ultracode: boolean;
  fromFolder?: FromFolder;
  /** Missing until the run starts, when it takes those of the process that starts it. */
  flags?: RunFlags;
  capUsd: number;
  /** The size of a pilot to begin with. The run keeps it among its overrides, since it lasts for one pause. */
  pilot?: number;
  /** Agents' requests go through the provider's batch API. */
  economy?: boolean;
  runRules: string[];
  extraDirs: string[];
  userRequest: string;
  /** Set if it takes earlier runs' results. `cache` is an absolute folder, and `updates` the run that it follows on from. */
  reuse?: { cache?: string; updates?: string };
}

/** Each method throws a `Problem` for what the user can mend. */
export interface Runs {
  /** Fills in `children`, and gives the hash that an Always grant is kept under. */
  pin(plan: LaunchPlan): { plan: LaunchPlan; hash: string };
  forecast(plan: LaunchPlan): Promise<Forecast>;
  /** What a new run with this plan could take from earlier runs, if the project has had any. */
  offer(plan: LaunchPlan): Promise<ReuseOffer | undefined>;
  /** With `from`, relaunches that run under this plan; an unknown id is `nothing to resume`. */
  start(
    plan: LaunchPlan,
    options?: { rehearsal?: boolean; from?: string },
  ): Promise<{ runId: string; scriptPath: string }>;
  preview(relaunch: Relaunch, plan?: LaunchPlan): Promise<RelaunchPreview>;
  relaunch(relaunch: Relaunch & { capUsd?: number }): Promise<void>;
  resume(resume: Resume): Promise<void>;
  /** Passes the user's change of a conversation's mode on to its runs. */
  followMode(conversationId: string, from: PermissionMode, to: PermissionMode): void;
  pause(runId: string): void;
  stop(runId: string): Promise<void>;
  /** Resolves once the run is no longer `running`. */
  settled(runId: string): Promise<RunRow>;
  /** False once it has been deleted. */
  exists(runId: string): boolean;
  /** The runs that this process is executing. */
  live(): RunRow[];
  row(runId: string): RunRow;
  /** The plan of its last launch. */
  plan(runId: string): LaunchPlan;
  report(runId: string): RunReport;
  /** Holds `<runId>/script.js` and `<runId>/result.json` for each of the project's runs. */
  filesDir(project: string): string;
  /** The conversation's completed, failed or stopped runs that it has not been told of. Rehearsals are left out. */
  untold(conversationId: string): string[];
  markTold(runId: string): void;
  /** Called when a run of this process stops `running`. Returns the function that unsubscribes. */
  onSettled(listener: (run: RunRow) => void): () => void;
}

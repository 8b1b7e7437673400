import { z } from 'zod';
import { ChangeSummary } from './change.ts';
import { Usage } from './usage.ts';
import { AgentRow } from './agent.ts';
import { ModelChoice, Pause } from './model.ts';
import { Question, QuestionAnswer } from './question.ts';
import { ScriptError } from './workflow.ts';
import { ChangeReasons, ReuseOffer, ReuseTotals } from './reuse.ts';

export const RunStatus = z.enum(['running', 'paused', 'completed', 'failed', 'stopped', 'interrupted']);
export type RunStatus = z.infer<typeof RunStatus>;

/** `done` includes `reused`; `active` includes `needApproval`. The rest of `total` is queued or paused. */
export const AgentCounts = z.object({
  total: z.number(),
  done: z.number(),
  reused: z.number(),
  failed: z.number(),
  stopped: z.number(),
  active: z.number(),
  needApproval: z.number(),
});
export type AgentCounts = z.infer<typeof AgentCounts>;

export const PhaseRow = z.object({
  title: z.string(),
  detail: z.string().optional(),
  counts: AgentCounts,
  /** How many steps it has. Of `counts`, only `needApproval` includes them. */
  steps: z.number().optional(),
  usage: Usage,
});
export type PhaseRow = z.infer<typeof PhaseRow>;

export const RunRow = z.object({
  id: z.string(),
  project: z.string(),
  conversationId: z.string().nullable(),
  name: z.string(),
  description: z.string(),
  /** Counts from 1. When it changes, the run's agent rows and log start afresh. */
  launch: z.number(),
  status: RunStatus,
  /** Asked for, and not yet true. */
  pending: z.enum(['pausing', 'stopping']).nullable(),
  pause: Pause.nullable(),
  error: ScriptError.nullable(),
  /** Placeholder answers: never a real result. */
  rehearsal: z.boolean(),
  /** The user skipped the rest of a phase. */
  partial: z.boolean(),
  large: z.boolean(),
  createdAt: z.number(),
  endedAt: z.number().nullable(),
  /** Time worked before `runningSince`, which is `null` while the clock is frozen. */
  elapsedMs: z.number(),
  runningSince: z.number().nullable(),
  /** Set while agents wait for a usage limit to reset. */
  waitingUntil: z.number().nullable(),
  /** Set while agents wait in batches. `since` is when the oldest of those was sent. */
  inBatch: z.object({ agents: z.number(), since: z.number() }).optional(),
  counts: AgentCounts,
  /** Failed agents, plus errors that `pipeline` or `parallel` turned into `null`. */
  failureCount: z.number(),
  denialCount: z.number(),
  /** How many of the stopped agents had lost a race to another agent, and so leave no gap in the result. */
  raceLosers: z.number().optional(),
  /** Set once a result has been reused. */
  reuse: ReuseTotals.optional(),
  /** The earlier run whose result this one brings up to date. It may have been deleted. */
  updates: z.string().optional(),
  /** The oldest of those that wait for an answer. */
  questions: z.array(Question).optional(),
  /** The reasons that the script gave to `fanout.fail()`. */
  notPassing: z.array(z.string()).optional(),
  phases: z.array(PhaseRow),
  /** Over all launches. */
  usage: Usage,
  capUsd: z.number(),
  /** Spend so far, plus the unfinished agents at the mean of those that have finished. */
  projectedUsd: z.number().nullable(),
});
export type RunRow = z.infer<typeof RunRow>;

export const LogLine = z.object({
  id: z.number(),
  at: z.number(),
  level: z.enum(['info', 'warning', 'error']),
  text: z.string(),
});
export type LogLine = z.infer<typeof LogLine>;

/** What `--json` prints, and what the conversation is told. */
export const RunReport = z.object({
  runId: z.string(),
  name: z.string(),
  status: RunStatus,
  result: z.unknown(),
  error: z.string().nullable(),
  agents: z.object({ total: z.number(), done: z.number(), reused: z.number(), failed: z.number() }),
  failures: z.array(z.object({ label: z.string(), message: z.string() })),
  denials: z.array(z.object({ label: z.string(), rule: z.string() })),
  changes: ChangeSummary,
  /** Set if any result was reused. */
  reuse: ReuseTotals.optional(),
  /** `costUsd` is `null` where a price is unknown. */
  usage: Usage.omit({ savedUsd: true, unpricedTokens: true }).extend({ costUsd: z.number().nullable() }),
  pause: Pause.optional(),
  /** While a pilot has paused the run, the answers so far. */
  pilot: z.array(z.object({ label: z.string(), phase: z.string(), answer: z.unknown() })).optional(),
  /** Requests that are with the provider, and are not in `usage` yet. A pause or a kill leaves them there. */
  inBatch: RunRow.shape.inBatch,
  questions: RunRow.shape.questions,
  notPassing: RunRow.shape.notPassing,
  rehearsal: z.literal(true).optional(),
  partial: z.literal(true).optional(),
});
export type RunReport = z.infer<typeof RunReport>;

export const RelaunchPreview = z.object({
  reused: z.number(),
  /** Agents that run again or for the first time. With `atLeast`, more may follow from their answers. */
  again: z.number(),
  /** Those of them that were denied something, and go on with their work kept. */
  fromDenial: z.number().optional(),
  atLeast: z.boolean(),
  /** Set where a change to the project makes agents run again, or leaves reused results out of date. */
  reasons: ChangeReasons.optional(),
  outOfDate: z.number().optional(),
  stepsOutOfDate: z.number().optional(),
});
export type RelaunchPreview = z.infer<typeof RelaunchPreview>;

/** One way for a paused run to reach its end. */
const CapChoice = z.object({
  /** The estimate of what the rest costs. */
  usd: z.number(),
  /** What to leave for it under a cap: `usd` with a margin, and one request's reservation. */
  roomUsd: z.number(),
  /** The run's cap, or a higher one where that leaves too little. */
  capUsd: z.number(),
});
export type CapChoice = z.infer<typeof CapChoice>;

export const CapChoices = z.object({
  finish: CapChoice,
  /** No agent has finished, or the rest of the script could not be played to its end. */
  isRough: z.boolean(),
  /** Unfinished agents that have had a reply. Every choice keeps them, on their own model. */
  begun: z.number(),
  /** `null` unless the model that was asked about would save something. */
  onModel: CapChoice.nullable(),
  /** `null` where every agent that the script has called has begun. */
  skip: CapChoice.extend({ phase: z.string(), skipped: z.number() }).nullable(),
});
export type CapChoices = z.infer<typeof CapChoices>;

const OneRun = z.object({ runId: z.string() });

/** Runs only this many items of the first larger fan-out, and then pauses. */
export const PilotSize = z.int().positive();

export const Relaunch = OneRun.extend({
  /** Replaces the run's arguments. Text that is a JSON object or array is parsed. */
  args: z.unknown().optional(),
  pilot: PilotSize.optional(),
  script: z.string().optional(),
  /** Agents that run again although they finished. */
  force: z.array(z.number()).default([]),
  retryFailed: z.boolean().default(false),
  /** Reuses results even if what they depend on has changed. */
  keepStale: z.boolean().optional(),
});
export type Relaunch = z.infer<typeof Relaunch>;

/** Also the answers to a cap or a pause ahead of the cap. */
export const Resume = OneRun.extend({
  capUsd: z.number().positive().optional(),
  /** For all agents that have not started. */
  model: ModelChoice.optional(),
  skipPhase: z.string().optional(),
  pilot: PilotSize.optional(),
  keepStale: z.boolean().optional(),
});
export type Resume = z.infer<typeof Resume>;

export const runCommands = {
  /** From here on, `agents.updated` and `run.logged` keep the answer current. */
  'run.open': {
    input: OneRun,
    output: z.object({ run: RunRow, agents: z.array(AgentRow), log: z.array(LogLine) }),
  },
  'run.report': { input: OneRun, output: RunReport },
  /** `script` is the last launch's. `onDisk` is the editable copy at `path`, where it now differs. */
  'run.script': {
    input: OneRun,
    output: z.object({
      script: z.string(),
      path: z.string(),
      onDisk: z.string().nullable(),
      args: z.string().nullable(),
    }),
  },
  /** Newest first. `text` matches the id, name, description and result. */
  'run.search': {
    input: z.object({ text: z.string().default(''), workflow: z.string().optional(), before: z.number().optional() }),
    output: z.array(RunRow),
  },
  'run.pause': { input: OneRun, output: z.void() },
  'run.resume': { input: Resume, output: z.void() },
  'run.answer': { input: QuestionAnswer, output: z.void() },
  'run.capChoices': { input: OneRun.extend({ model: ModelChoice.optional() }), output: CapChoices },
  'run.stop': { input: OneRun, output: z.void() },
  'run.preview': { input: Relaunch, output: RelaunchPreview },
  'run.relaunch': { input: Relaunch.extend({ capUsd: z.number().positive().optional() }), output: z.void() },
  /** Starts a new run with this one's script and terms, which reuses every result that still holds. */
  'run.update': { input: OneRun.extend({ capUsd: z.number().positive().optional() }), output: OneRun },
  /** `grants` are the rules that the new run would be given. */
  'run.previewUpdate': { input: OneRun, output: ReuseOffer.extend({ grants: z.array(z.string()) }) },
  /** Fails with the code `has-changes` while a worktree holds work, unless `dropChanges` is set. */
  'run.delete': { input: OneRun.extend({ dropChanges: z.boolean().default(false) }), output: z.void() },
} as const;

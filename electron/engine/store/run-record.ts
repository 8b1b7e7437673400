import { z } from 'zod';
import { Pause } from '../../../shared/protocol/model.ts';
import { Question } from '../../../shared/protocol/question.ts';
import { AgentCounts, type RunStatus } from '../../../shared/protocol/run.ts';
import { Usage } from '../../../shared/protocol/usage.ts';
import { ScriptError } from '../../../shared/protocol/workflow.ts';
import { ReuseTotals } from '../../../shared/protocol/reuse.ts';

/** The states in which no process is executing the run. */
const RestingState = z.discriminatedUnion('status', [
  z.object({ status: z.literal('paused'), pause: Pause }),
  z.object({ status: z.literal('failed'), error: ScriptError }),
  z.object({ status: z.enum(['completed', 'stopped', 'interrupted']) }),
]);
export type RestingState = z.infer<typeof RestingState>;

const RunState = z.discriminatedUnion('status', [
  z.object({ status: z.literal('running') }),
  /** Nothing new starts, and agents are finishing their turns. */
  z.object({ status: z.literal('pausing'), pause: Pause }),
  /** The launch's outcome is decided, and its agents are being cut off. `pause` is set if it had been pausing. */
  z.object({ status: z.literal('ending'), next: RestingState, pause: Pause.optional() }),
  RestingState,
]);
export type RunState = z.infer<typeof RunState>;

/** A run as it is stored. */
export const RunRecord = z.object({
  id: z.string(),
  project: z.string(),
  conversationId: z.string().nullable(),
  name: z.string(),
  description: z.string(),
  launch: z.number(),
  state: RunState,
  rehearsal: z.boolean(),
  partial: z.boolean(),
  updates: z.string().optional(),
  createdAt: z.number(),
  endedAt: z.number().nullable(),
  elapsedMs: z.number(),
  runningSince: z.number().nullable(),
  capUsd: z.number(),
  // The rest are totals, stored so that listing runs never reads their agents.
  large: z.boolean(),
  waitingUntil: z.number().nullable(),
  inBatch: z.object({ agents: z.number(), since: z.number() }).optional(),
  counts: AgentCounts,
  failureCount: z.number(),
  denialCount: z.number(),
  raceLosers: z.number().optional(),
  reuse: ReuseTotals.optional(),
  questions: z.array(Question).optional(),
  notPassing: z.array(z.string()).optional(),
  phases: z.array(
    z.object({
      title: z.string(),
      detail: z.string().optional(),
      counts: AgentCounts,
      steps: z.number().optional(),
      usage: Usage,
    }),
  ),
  usage: Usage,
  projectedUsd: z.number().nullable(),
});
export type RunRecord = z.infer<typeof RunRecord>;

/** To users and other processes, a run is running until its launch has come to rest. */
export const statusOf = ({ status }: RunState): RunStatus =>
  status === 'pausing' || status === 'ending' ? 'running' : status;

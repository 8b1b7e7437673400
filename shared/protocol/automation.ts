import { z } from 'zod';
import { Account, AccountRow } from './account.ts';
import { PermissionMode } from './approval.ts';
import { Forecast } from './launch.ts';
import { Effort } from './model.ts';
import { PilotSize, RunReport, RunRow } from './run.ts';
import { ReuseOffer } from './reuse.ts';

const OneRun = z.object({ runId: z.string() });
const OneConversation = z.object({ conversationId: z.string() });

export const RunRequest = z.object({
  /** A relative path starts at the project's root. A window may not name a path. */
  workflow: z.union([z.object({ name: z.string() }), z.object({ path: z.string() }), z.object({ script: z.string() })]),
  /** Any value that JSON can hold. Text that is a JSON object or array is parsed. */
  args: z.unknown().optional(),
  /** Takes the results of earlier runs' readers, where they still hold. */
  reuse: z.boolean().optional(),
  /** A folder in which such results are also found and saved. It implies `reuse`. A window may not name one. */
  cache: z.string().min(1).optional(),
  capUsd: z.number().positive().optional(),
  pilot: PilotSize.optional(),
});
export type RunRequest = z.infer<typeof RunRequest>;

/** What a run keeps from one launch to the next, as it counts now. */
export const RunTerms = z.object({
  model: z.string(),
  effort: Effort.nullable(),
  capUsd: z.number(),
  mode: PermissionMode,
  economy: z.boolean().optional(),
  concurrency: z.number().optional(),
  maxAgents: z.number().optional(),
  dailyCapUsd: z.number().optional(),
  allow: z.array(z.string()).optional(),
  addDirs: z.array(z.string()),
  trust: z.literal(true).optional(),
  sandbox: z.boolean().optional(),
});
export type RunTerms = z.infer<typeof RunTerms>;

/** Commands for programs, such as the command line, which start work with no card and wait for its end. */
export const automationCommands = {
  'account.list': { input: z.object({}), output: z.array(AccountRow) },
  'account.get': { input: z.object({ name: z.string() }), output: Account },
  /** Call it before spending: it says who will pay and which settings are ignored. With `runId`, for that run's resume. */
  'run.prepare': {
    /** A run that `reuses` results may never ask the model, so nothing is loaded ahead for that. */
    input: OneRun.partial().extend({ reuses: z.boolean().optional() }),
    output: z.object({
      account: Account.nullable(),
      awaitingTrust: z.array(z.string()),
      unsupported: z.array(z.string()),
    }),
  },
  /** `args` is JSON text. */
  'run.forecast': {
    input: RunRequest,
    output: z.object({
      forecast: Forecast,
      capUsd: z.number(),
      args: z.string().nullable(),
      reuse: ReuseOffer.optional(),
    }),
  },
  /** Starts a run that belongs to no conversation. A dry run uses placeholder answers, and costs nothing. */
  'run.start': { input: RunRequest.extend({ dryRun: z.boolean().default(false) }), output: OneRun },
  /** One call of the Workflow tool, by a model that is not Fanout's. Nobody is asked: the session's rules decide. */
  'workflow.callTool': { input: z.object({ input: z.unknown() }), output: OneRun },
  /** What that model needs to know: the tool's parameters, and the guide to scripts with the saved workflows. */
  'workflow.describeTool': {
    input: z.object({}),
    output: z.object({ inputSchema: z.record(z.string(), z.unknown()), guide: z.string() }),
  },
  /** The runs under way in this process, in any project, which closing the engine would end. */
  'run.live': { input: z.object({}), output: z.array(RunRow) },
  'run.get': { input: OneRun, output: RunRow },
  /** Answers once the run is no longer running, and after the last of its events. */
  'run.wait': { input: OneRun, output: RunRow },
  'run.terms': { input: OneRun, output: RunTerms },
  /** The text of a script file. Fails if it has an error, and in a window. */
  'script.read': { input: z.object({ path: z.string() }), output: z.string() },
  /** Answers once no reply is under way and none of its runs is running, and after the last of their events. */
  'conversation.wait': { input: OneConversation, output: z.void() },
  /** Ends its reply and stops its runs, without paying for a reply about them. */
  'conversation.stop': { input: OneConversation, output: z.void() },
  'conversation.report': {
    input: OneConversation,
    output: z.object({ runs: z.array(RunReport), denials: RunReport.shape.denials, usage: RunReport.shape.usage }),
  },
} as const;

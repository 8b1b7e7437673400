import { z } from 'zod';
import { ModelChoice } from './model.ts';
import { PilotSize, RelaunchPreview } from './run.ts';
import { WorkflowMeta, WorkflowSource } from './workflow.ts';
import { ReuseOffer } from './reuse.ts';

const Range = z.object({ low: z.number(), high: z.number() });

export const PhaseForecast = z.object({
  title: z.string(),
  detail: z.string().optional(),
  agents: z.number(),
  /** The count in words: "12", "0 to 5", "3 per finding", "at least 4" or "not known yet". */
  count: z.string(),
  exact: z.boolean(),
  models: z.array(z.string()),
  /** The price of one agent, where their number has no upper end. */
  usdEach: Range.optional(),
});
export type PhaseForecast = z.infer<typeof PhaseForecast>;

export const Forecast = z.object({
  phases: z.array(PhaseForecast),
  agents: z.number(),
  exact: z.boolean(),
  /** Some count has no upper end, so each `high` covers only the agents that were counted. */
  isOpenEnded: z.boolean(),
  tokens: Range,
  /** `null` where a price is unknown. */
  usd: Range.nullable(),
  /** Where the range comes from, in a sentence. */
  basis: z.string(),
  /** The accounts that pay. */
  accounts: z.array(z.string()),
  large: z.boolean(),
  /** No agent or step that the rehearsal met can change a file. A real answer may still lead to one that can. */
  onlyReads: z.boolean(),
  /** The rules that the script declares, and any more that `commands` need. */
  permissions: z.array(z.string()),
  /** Those of the steps and checks that the rehearsal met. */
  commands: z.array(z.string()),
  /** Ignored options, substituted models, "rehearsal stopped at line N", and what Fanout doesn't honour. */
  warnings: z.array(z.string()),
});
export type Forecast = z.infer<typeof Forecast>;

/** A workflow that waits for Once, Always or Deny. */
export const LaunchCard = z.object({
  id: z.string(),
  conversationId: z.string(),
  meta: WorkflowMeta,
  script: z.string(),
  /** `null` for a script that is not saved. */
  file: z.object({ source: WorkflowSource.or(z.literal('file')), path: z.string() }).nullable(),
  /** JSON text. */
  args: z.string().nullable(),
  forecast: Forecast,
  capUsd: z.number(),
  phaseModels: z.record(z.string(), ModelChoice),
  /** Rules that approving grants for this run. */
  grants: z.array(z.string()),
  /** The script's `budget.total`, in output tokens. */
  budgetTokens: z.number().nullable(),
  /** In auto mode, approving it also lets every later workflow in the project start unasked. */
  grantsAll: z.boolean(),
  /** Whether the script differs from the one proposed. */
  edited: z.boolean(),
  /** Starts the keys of the text typed on it. A card that comes back after being withdrawn has the same one. */
  keptKey: z.string(),
  /** Invisible or direction-changing characters in the script. */
  hiddenCharacters: z.array(z.object({ line: z.number(), codePoint: z.string() })),
  relaunch: RelaunchPreview.extend({ runId: z.string() }).nullable(),
  /** Set if earlier runs have results that this one could take. */
  reuse: ReuseOffer.optional(),
  /** Why the last save from the user's own editor is not on the card. */
  editorFault: z.string().optional(),
});
export type LaunchCard = z.infer<typeof LaunchCard>;

export const LaunchAnswer = z.object({
  launchId: z.string(),
  answer: z.enum(['once', 'always', 'deny']),
  comment: z.string().optional(),
  capUsd: z.number().positive().optional(),
  /** Lets this run's agents edit the project without asking. */
  allowEdits: z.boolean().default(false),
  pilot: PilotSize.optional(),
  /** Those of the forecast's `permissions` that are granted, for this run. */
  permissions: z.array(z.string()).optional(),
  /** Sends this run's requests through the provider's batch API. */
  economy: z.boolean().optional(),
  /** Takes the card's offer of earlier runs' results. */
  reuse: z.boolean().optional(),
  /** With Always on an unsaved script. */
  saveTo: z.enum(['project', 'personal']).optional(),
});
export type LaunchAnswer = z.infer<typeof LaunchAnswer>;

/** A saved workflow that the user starts themselves. */
export const LaunchRequest = z.object({
  name: z.string(),
  args: z.string().optional(),
  model: ModelChoice.optional(),
  capUsd: z.number().positive().optional(),
  budgetTokens: z.number().positive().optional(),
});
export type LaunchRequest = z.infer<typeof LaunchRequest>;

export const launchCommands = {
  /** Starts a saved workflow with no help from the model. Its card or run appears in the conversation. */
  'launch.start': {
    input: LaunchRequest.extend({ conversationId: z.string(), rehearse: z.boolean().default(false) }),
    output: z.void(),
  },
  /** Changes a waiting card, which is rehearsed again. A script with an error is refused, and the card stays. */
  'launch.revise': {
    input: z.object({
      launchId: z.string(),
      script: z.string().optional(),
      phaseModels: z.record(z.string(), ModelChoice).optional(),
    }),
    output: LaunchCard,
  },
  /** Writes the card's script to a file and opens it in the user's editor. Saving it there revises the card. */
  'launch.edit': { input: z.object({ launchId: z.string() }), output: z.void() },
  'launch.answer': { input: LaunchAnswer, output: z.void() },
} as const;

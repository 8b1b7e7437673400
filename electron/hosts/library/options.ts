import { z } from 'zod';
import { PermissionMode } from '../../../shared/protocol/approval.ts';
import type { FeedEvent } from '../../../shared/protocol/events.ts';
import { Effort } from '../../../shared/protocol/model.ts';
import { PilotSize } from '../../../shared/protocol/run.ts';

export const Text = z.string().regex(/\S/, 'must not be blank');

/**
 * What the command line's options set. Given to one call, they are laid over the instance's. An unknown option is
 * refused, since a misspelt `maxCost` must not leave a run without its cap.
 */
export const Settings = z
  .strictObject({
    account: Text,
    model: Text,
    effort: z.enum([...Effort.options, 'ultracode']),
    concurrency: z.int().min(1).max(256),
    maxAgents: z.int().min(1).max(10_000),
    maxCost: z.number().positive(),
    maxDailyCost: z.number().positive(),
    economy: z.boolean(),
    permissionMode: PermissionMode,
    allow: z.array(z.string()),
    addDirs: z.array(Text),
    sandbox: z.boolean(),
    trust: z.boolean(),
    dropFlags: z.boolean(),
  })
  .partial();
export type Settings = z.infer<typeof Settings>;

const Script = z.union([z.strictObject({ script: Text }), z.strictObject({ path: Text })], {
  error: 'must be { script } or { path }',
});

export const Workflow = z.union([Text, Script], {
  error: 'must be a saved workflow’s name, { script } or { path }',
});
export type Workflow = z.infer<typeof Workflow>;

const InstanceOnly = z.undefined('must be given to createFanout, since it holds for the whole instance');
const CallSettings = Settings.extend({ account: InstanceOnly });

const callback = <Type>() => z.custom<Type>((value) => typeof value === 'function', 'must be a function');

function fitsJson(value: unknown): boolean {
  try {
    return JSON.stringify(value) !== undefined;
  } catch {
    return false;
  }
}

const Args = z.unknown().refine(fitsJson, 'must be a value that JSON can hold');

export const RunOptions = CallSettings.extend({
  args: Args,
  dryRun: z.boolean(),
  reuse: z.boolean(),
  cache: Text,
  pilot: PilotSize,
}).partial();
export type RunOptions = z.infer<typeof RunOptions>;

export const ResumeOptions = CallSettings.extend({
  workflow: Script,
  answer: z.string(),
  args: Args,
  /** The labels of agents that run again although they finished. */
  force: z.array(Text),
  pilot: PilotSize,
  retryFailed: z.boolean(),
  retryStopped: z.boolean(),
  keepStale: z.boolean(),
}).partial();
export type ResumeOptions = z.infer<typeof ResumeOptions>;

export const NoteOptions = CallSettings.extend({
  phase: Text,
  agent: Text,
  finished: z.boolean(),
  pilot: PilotSize,
}).partial();
export type NoteOptions = z.infer<typeof NoteOptions>;

/** An item of the conversation, or an event of a run that it launched. */
export type AskEvent = Extract<FeedEvent, { type: 'item.saved' | 'run.updated' | 'agents.updated' | 'run.logged' }>;

export const AskOptions = CallSettings.extend({
  /** Goes on with the project's latest conversation. */
  continue: z.boolean(),
  conversationId: Text,
  onEvent: callback<(event: AskEvent) => void>(),
  maxDailyCost: InstanceOnly,
  signal: z.custom<AbortSignal>((value) => value instanceof AbortSignal, 'must be an AbortSignal'),
}).partial();
export type AskOptions = z.infer<typeof AskOptions>;

/** `agent` is a label. */
export const ChangeOptions = z.strictObject({ agent: z.string() }).partial();
export type ChangeOptions = z.infer<typeof ChangeOptions>;

/** `files` are paths as the run's changes list them. */
export const FileOptions = ChangeOptions.extend({ files: z.array(Text) }).partial();
export type FileOptions = z.infer<typeof FileOptions>;

/** `commit` is a commit message, and `branch` a new branch for that commit. */
export const ApplyOptions = FileOptions.extend({ commit: Text, branch: Text }).partial();
export type ApplyOptions = z.infer<typeof ApplyOptions>;

export const ReportFormat = z.enum(['sarif', 'markdown']);
export type ReportFormat = z.infer<typeof ReportFormat>;

export const InstanceOptions = Settings.extend({
  project: Text,
  // Not a record, which would refuse `process.env` for not being a plain object.
  env: z.object({}).catchall(z.string().optional()),
  approve: callback(),
  log: callback(),
}).partial();

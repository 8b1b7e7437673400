import { z } from 'zod';
import { AgentRow } from './agent.ts';
import { Resume } from './run.ts';

const MAX_NOTE_LENGTH = 20_000;

export const NoteText = z
  .string()
  .trim()
  .min(1, 'A note needs some text.')
  .max(MAX_NOTE_LENGTH, 'A note can have 20,000 characters. Put the rest in a file, and name that.');

/** With no `phase`, `agent` or `agentId`, a note is for every agent of the run. */
export const NoteTarget = z.object({
  runId: z.string(),
  phase: z.string().optional(),
  /** A label, which several agents may share. */
  agent: z.string().optional(),
  agentId: z.number().optional(),
  /** Agents that have answered go on from their transcripts, and their new answers replace the old. */
  finished: z.boolean().default(false),
});
export type NoteTarget = z.infer<typeof NoteTarget>;

/** A run that is not running is resumed in the same commit, unless `resume` is false. */
export const NoteRequest = NoteTarget.extend({
  text: NoteText,
  resume: z.boolean().default(true),
  ...Resume.pick({ capUsd: true, pilot: true }).shape,
});
export type NoteRequest = z.infer<typeof NoteRequest>;

export const NotePreview = z.object({
  /** Running or queued agents that get it. So do any that the script calls later. */
  unfinished: z.number(),
  /** Agents that have answered, and go on. */
  goingOn: z.number(),
  /** Those of them that begin again from their prompts, being outside agents that can't load a session. */
  startingOver: z.number().optional(),
  /** Agents that have answered, and are left as they are. */
  leftOut: z.number(),
  /** Agents that failed or were stopped, and get it only if they are run again. */
  failed: z.number().optional(),
  /** What the note itself adds, or `null` where a price is unknown. Work that it asks for is extra. */
  usd: z.number().nullable(),
  /** Agents that followed those that go on, and may run again, with what they cost before. */
  dependents: z.object({ agents: z.number(), usd: z.number() }),
});
export type NotePreview = z.infer<typeof NotePreview>;

export const noteCommands = {
  'run.note': { input: NoteRequest, output: z.object({ resumed: z.boolean() }) },
  'run.previewNote': { input: NoteTarget.extend({ text: NoteText.optional() }), output: NotePreview },
  /** Oldest first. `to` says in words whom each is for. */
  'run.notes': {
    input: z.object({ runId: z.string() }),
    output: z.array(z.object({ id: z.number(), text: z.string(), at: z.number(), to: z.string() })),
  },
  /** The agents with this label. If there is none, the refusal lists the near ones. */
  'agent.find': { input: z.object({ runId: z.string(), label: z.string() }), output: z.array(AgentRow) },
} as const;

import { z } from 'zod';
import { TranscriptEntry } from '../../../shared/protocol/agent.ts';
import { Media } from '../../../shared/protocol/media.ts';

/** Version 0.1.0 stored these just as a provider sent them, whatever their type. */
const Sent = z.coerce.string().catch('');

const Block = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('text'),
    text: z.string(),
    shared: z.literal(true).optional(),
    phase: z.enum(['commentary', 'final_answer']).optional().catch(undefined),
  }),
  z.object({ type: z.literal('tool_use'), id: Sent, name: Sent, input: z.unknown() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: Sent,
    content: z.string(),
    is_error: z.boolean().optional(),
  }),
  z.object({ type: z.literal('opaque'), format: z.string(), raw: z.unknown(), text: Sent.optional() }),
]);

/** What precedes the messages of every request. Thinking is bound to it, so it is frozen with the transcript. */
export const Preamble = z.object({
  system: z.array(z.string()),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), inputSchema: z.record(z.string(), z.unknown()) }),
  ),
});
export type Preamble = z.infer<typeof Preamble>;

/** JSON has no infinity, so the line at which a file ends comes back as `null`. */
const Position = z.object({ line: z.number().catch(Infinity), column: z.number() });

/** The parts of one version of a file that an agent has seen. With no `hash`, what it saw before no longer counts. */
const Sighting = z.object({
  file: z.string(),
  hash: z.string().nullable(),
  spans: z.array(z.tuple([Position, Position])),
});
export type Sighting = z.infer<typeof Sighting>;

export const Entry = z.discriminatedUnion('kind', [
  /** `reminder` is set on what the loop itself says, when a reply was not an answer. */
  z.object({
    kind: z.literal('user'),
    content: z.array(Block),
    reminder: z.enum(['empty', 'prose', 'length', 'hook']).optional(),
    /** Set on the user's notes, a request to try denied calls again, a failed check and a hook's objection. Earlier answers then no longer count. */
    followUp: z.enum(['note', 'retry', 'check', 'hook']).optional(),
    /** For an outside agent's retry, the rules that it lacked. Its transcript has no denied results to give them. */
    rules: z.array(z.string()).optional(),
    /** The newest of the notes that it gives. */
    lastNote: z.number().optional(),
  }),
  /** `tokens` is the size of the context, this reply included. */
  z.object({
    kind: z.literal('reply'),
    content: z.array(Block),
    stop: z.enum(['end', 'tools', 'pause', 'length']),
    tokens: z.number().catch(0),
  }),
  /** `call` is a place among the last reply's tool calls. It began, and may have changed something, unless `undone`. */
  z.object({ kind: z.literal('began'), call: z.number(), undone: z.literal(true).optional() }),
  z.object({
    kind: z.literal('result'),
    call: z.number(),
    content: z.string(),
    isError: z.boolean(),
    denied: z.literal(true).optional(),
    /** What the report names for a denied call. */
    rules: z.array(z.string()).optional(),
    seen: z.array(Sighting).optional(),
    media: z.array(Media).optional(),
  }),
  /** The provider refused these results' pictures or PDFs. Each is named by its place in the messages at that time. */
  z.object({
    kind: z.literal('withdrawn'),
    results: z.array(z.object({ message: z.number(), block: z.number() })),
    why: z.string(),
  }),
  /** The denied call that came next is made again. `gaveUp` says that the agent had answered with no further call. */
  z.object({ kind: z.literal('retried'), gaveUp: z.boolean() }),
  /** An outside agent has answered, in a session that it can load again. `costUsd` is the session's total so far. */
  z.object({ kind: z.literal('session'), id: z.string(), lastNote: z.number(), costUsd: z.number() }),
  /** Stands in for all before it. */
  z.object({ kind: z.literal('summary'), content: z.array(Block) }),
  /** The preamble or the model changed here, so earlier thinking can't be sent again. */
  z.object({ kind: z.literal('rebased') }),
  /** For the reader alone: a note, or what an outside agent did. */
  z.object({ kind: z.literal('shown'), entry: TranscriptEntry }),
]);
export type Entry = z.infer<typeof Entry>;

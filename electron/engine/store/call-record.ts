import { z } from 'zod';
import { AgentState, StepName } from '../../../shared/protocol/agent.ts';
import { Question } from '../../../shared/protocol/question.ts';
import { Usage } from '../../../shared/protocol/usage.ts';
import { NO_USAGE } from '../../../shared/usage.ts';
import { ReuseNote } from '../../../shared/protocol/reuse.ts';
import type { ScriptRequest } from '../script/sandbox/requests/kinds.ts';

/** What the replay rule needs to know of a call of any kind. */
const Common = z.object({
  /** Its number on the run's counter when it was created, which is also the agent's id. */
  id: z.number(),
  key: z.string(),
  /** The agent whose delivery led to it, or 0 for the script's start. */
  causedBy: z.number(),
  /** Its place among the equal calls with that cause. */
  occurrence: z.number(),
  /** Its ending's number on the same counter. */
  ended: z.number().nullable(),
  /** It may have changed files. */
  effects: z.boolean(),
  /** No later launch may reuse it. */
  stale: z.boolean(),
  /** The last launch that claimed it. */
  launch: z.number(),
});

const AgentRecord = Common.extend({
  kind: z.literal('agent'),
  /** Its place among the agents of the last launch that claimed it. */
  order: z.number(),
  label: z.string(),
  phase: z.string(),
  model: z.string(),
  /** The account that serves it. */
  account: z.string().optional(),
  state: AgentState,
  lostAttempts: z.array(z.enum(['stalled', 'lost', 'restarted'])).readonly(),
  denials: z.array(z.string()).readonly(),
  /** The newest of the user's notes that its answer took in. */
  lastNote: z.number().optional(),
  /** The limit at which its latest reply was cut off and discarded. The next request for it needs more room. */
  cutAtTokens: z.number().optional(),
  usage: Usage,
  startedAt: z.number().nullable(),
  endedAt: z.number().nullable(),
  activeAt: z.number().nullable(),
  reuse: ReuseNote.optional(),
});
/** Read-only, because `RunProgress` makes every change to it, and so can keep the totals and the pane in step. */
export type AgentRecord = z.infer<typeof Common> &
  Readonly<Omit<z.infer<typeof AgentRecord>, keyof z.infer<typeof Common>>>;

const StepFields = z.object({
  kind: z.literal('step'),
  step: StepName,
  /** It may have changed something. A command that has begun and not ended was cut off. */
  hasBegun: z.boolean().optional(),
  /** Set while it waits for the user. */
  question: Question.omit({ id: true }).optional(),
  answer: z.string().optional(),
});
/** A call of `fanout.*`. It has a row as an agent does, but no model, and is never counted as one. */
export type StepRecord = Omit<AgentRecord, 'kind'> & Readonly<z.infer<typeof StepFields>>;
export type RowRecord = AgentRecord | StepRecord;

/** Every other kind, such as a timer, has no row, and so needs no fields of its own. */
type PlainKind = Exclude<ScriptRequest['kind'], RowRecord['kind']>;
const isRowKind = (kind: string): kind is RowRecord['kind'] => kind === 'agent' || kind === 'step';
const PlainRecord = Common.extend({ kind: z.string().refine((kind) => !isRowKind(kind)) as z.ZodType<PlainKind> });

/** One call of a script, as it is stored, across the launches that have claimed it. */
export const StoredCall = z.union([
  z.discriminatedUnion('kind', [AgentRecord, AgentRecord.extend(StepFields.shape)]),
  PlainRecord,
]);
export type StoredCall = RowRecord | z.infer<typeof PlainRecord>;

export const hasRow = (record: StoredCall): record is RowRecord => isRowKind(record.kind);

export const isAgent = (record: StoredCall): record is AgentRecord => record.kind === 'agent';

/** Whether it is an agent that finished with an answer. */
export const isAnswered = (record: StoredCall) => isAgent(record) && record.state.status === 'done';

type Identity = Pick<StoredCall, 'id' | 'key' | 'causedBy' | 'occurrence' | 'launch'>;

const UNSTARTED = {
  state: { status: 'queued' },
  lostAttempts: [],
  denials: [],
  startedAt: null,
  endedAt: null,
} as const;

/** Between launches, makes an agent run again from its prompt. What it has cost stays on its record. */
export function reopen<Row extends RowRecord>(row: Row): Row {
  // A command that failed because it was cut off is still in doubt, so the user is asked about it again.
  const step = row.kind === 'step' && {
    question: undefined,
    answer: undefined,
    hasBegun: row.hasBegun && row.state.status === 'failed',
  };
  return Object.assign(row, UNSTARTED, { ended: null, reuse: undefined }, step);
}

/** The record of a call that no launch has made before. A row gets its names when it is queued. */
export function newRecord(kind: StoredCall['kind'], identity: Identity): StoredCall {
  const common = { ...identity, ended: null, effects: false, stale: false };
  if (!isRowKind(kind)) return { kind, ...common };
  const unnamed = { order: 0, label: '', phase: '', model: '' };
  const row = { ...common, ...unnamed, ...UNSTARTED, usage: NO_USAGE, activeAt: null };
  return kind === 'step' ? { kind, step: 'fail', ...row } : { kind, ...row };
}

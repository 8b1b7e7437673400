import { BROKEN_INPUT } from '../models/contract.ts';
import { isRecord } from '../../../shared/json.ts';
import type { Sighting } from '../store/transcripts-shape.ts';
import type { ToolResult } from '../tools/contract.ts';
import type { ToolCallState, ToolCall, Transcript } from './transcript.ts';

export interface LoopTools {
  /** Called when a summary has replaced the results of earlier calls. */
  forgetReads(): void;
  /** Called before the calls of each reply. */
  beginReply(): void;
  isParallel(name: string): boolean;
  /** What has been seen of files since this was last called. It is stored with the next result. */
  takeSightings?(): Sighting[] | undefined;
  /** `onEffect` must be called before the tool changes anything. A rejection leaves the call without a result. */
  call(use: ToolCall, onEffect: () => void): Promise<ToolResult>;
}

/** The call changed nothing, and is to be made again when the agent goes on. */
export class CallPutOff extends Error {}

const MAX_PARALLEL_CALLS = 10;

const UNKNOWN_OUTCOME =
  'This call was interrupted after it began, so its outcome is unknown. Check what it did before you repeat it.';
const CUT_OFF = 'Not run: your reply was cut off at the output limit. Make the call again, in smaller parts.';
const BROKEN =
  'Not run: the arguments were not a valid JSON object. Check the quotes, escapes and commas, and call again.';
const NOT_RUN = 'Not run: the reply was interrupted.';

/** Gives each of the last reply's calls a result. Neighbours that only read run together; the rest run in order. */
export async function runCalls(transcript: Transcript, tools: LoopTools): Promise<void> {
  const isCutOff = transcript.openReply?.stop === 'length';
  const run = async (call: ToolCallState): Promise<void> => {
    if (call.began || isCutOff) return fail(transcript, call, call.began ? UNKNOWN_OUTCOME : CUT_OFF);
    if (isRecord(call.use.input) && BROKEN_INPUT in call.use.input) return fail(transcript, call, BROKEN);
    const onEffect = () => transcript.append({ kind: 'began', call: call.index });
    const result = await tools.call(call.use, onEffect).catch((error: unknown) => {
      if (error instanceof CallPutOff && call.began)
        transcript.append({ kind: 'began', call: call.index, undone: true });
      throw error;
    });
    const { content, isError, deniedRule, media } = result;
    await transcript.appendWithOthers({
      kind: 'result',
      call: call.index,
      content: content.toWellFormed(),
      isError,
      media,
      ...(deniedRule !== undefined && { denied: true, rules: rulesLacking(result) }),
      seen: tools.takeSightings?.(),
    });
  };
  for (const batch of inBatches(unanswered(transcript), tools)) {
    // Wait for all, so that nothing is still running once a failure is reported.
    for (const outcome of await Promise.allSettled(batch.map(run))) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
  }
}

export const rulesLacking = ({ deniedParts, deniedRule }: ToolResult): string[] =>
  deniedParts ?? (deniedRule === undefined ? [] : [deniedRule]);

/** Answers the calls that an interrupted reply left, without running them. */
export function dropCalls(transcript: Transcript): void {
  for (const call of unanswered(transcript)) fail(transcript, call, call.began ? UNKNOWN_OUTCOME : NOT_RUN);
}

function unanswered(transcript: Transcript): ToolCallState[] {
  return transcript.lastCalls.filter((call) => !call.result);
}

function fail(transcript: Transcript, call: ToolCallState, content: string): void {
  transcript.append({ kind: 'result', call: call.index, content, isError: true });
}

function inBatches(calls: ToolCallState[], tools: LoopTools): ToolCallState[][] {
  const batches: ToolCallState[][] = [];
  let open: ToolCallState[] | undefined;
  for (const call of calls) {
    const isParallel = tools.isParallel(call.use.name);
    if (!isParallel || !open || open.length === MAX_PARALLEL_CALLS) batches.push((open = []));
    open.push(call);
    if (!isParallel) open = undefined;
  }
  return batches;
}

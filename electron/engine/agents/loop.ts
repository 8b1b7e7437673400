import { totalTokens } from '../../../shared/usage.ts';
import type { StopWarming } from '../models/cache/keep-warm.ts';
import { type Block, ModelError, type ModelReply, type ModelRequest } from '../models/contract.ts';
import { crashPoint } from '../system/crash-points.ts';
import { type Compactor, compact, compactIfDue } from './compaction.ts';
import { type LoopTools, runCalls } from './tool-calls.ts';
import { type Transcript, textBlock } from './transcript.ts';
import { refusedMedia } from './refused-media.ts';

/** What differs between an agent and a conversation. */
export interface Loop<Ending> extends Compactor {
  tools: LoopTools;
  send(request: ModelRequest): Promise<ModelReply>;
  keepWarm?(request: ModelRequest): StopWarming;
  onReply?(content: Block[]): void;
  /** Asked before each request, once every tool call has its result. It may add to the transcript, or throw. */
  ending(): Ending | undefined;
}

const MAX_DISCARDS = 3;
const MAX_UNFINISHED_REPLIES = 5;

const CONTINUE = 'Your reply was cut off at the output limit. Go on from exactly where it stopped, repeating nothing.';
const REFUSED = 'The model declined to go on. Reword the request, or choose another model.';

/**
 * The tool loop. Each step follows from the transcript alone, so after an interruption of any kind, calling it again
 * goes on from the last committed entry. Rejects with a `ModelError`, or with whatever `loop` throws.
 */
export async function runLoop<Ending>(loop: Loop<Ending>): Promise<Ending> {
  const { transcript } = loop;
  for (;;) {
    loop.tools.beginReply();
    await withWarmCache(loop, runCalls(transcript, loop.tools));
    if (transcript.openReply?.stop === 'length') {
      transcript.append({ kind: 'user', content: [textBlock(CONTINUE)], reminder: 'length' });
    }
    const ending = loop.ending();
    if (ending !== undefined) return ending;
    await takeTurn(loop);
  }
}

/** Keeps the last answered request in the provider's cache while `work` runs, queues or waits for approval. */
export function withWarmCache<Result>(loop: Loop<unknown>, work: Promise<Result>): Promise<Result> {
  return loop.transcript.turns === 0 ? work : work.finally(loop.keepWarm?.(nextRequest(loop)));
}

/** Whether the model has had its say: its last reply is whole, and nothing awaits another. */
export function hasAnswered({ openReply }: Transcript): boolean {
  return openReply !== undefined && openReply.stop !== 'pause';
}

async function takeTurn(loop: Loop<unknown>): Promise<void> {
  const { transcript } = loop;
  if (await compactIfDue(loop)) loop.tools.forgetReads();
  for (let discards = 0; discards < MAX_DISCARDS; discards++) {
    const { content, stop, usage, refusalCategory } = await askWithRoom(loop);
    if (stop === 'refusal')
      throw rejected(refusalCategory ? `${REFUSED} The provider's reason: ${refusalCategory}.` : REFUSED);
    if (stop === 'discard') continue;
    crashPoint('turn.uncommitted');
    await transcript.appendWithOthers({ kind: 'reply', content, stop, tokens: totalTokens(usage) });
    crashPoint('turn.committed');
    loop.onReply?.(content);
    if (stop === 'pause' || stop === 'length') refuseEndlessReply(transcript);
    return;
  }
  throw rejected(`The provider threw away ${MAX_DISCARDS} replies in a row. Try again, or simplify the schema.`);
}

async function makeRoom(loop: Loop<unknown>): Promise<void> {
  await compact(loop);
  loop.tools.forgetReads();
}

function nextRequest({ transcript, model, effort }: Loop<unknown>): ModelRequest {
  return { model, effort, ...transcript.preamble, messages: [...transcript.messages] };
}

async function askWithRoom(loop: Loop<unknown>): Promise<ModelReply> {
  const { transcript, model } = loop;
  for (;;) {
    try {
      return await loop.send(nextRequest(loop));
    } catch (error) {
      const withdrawal = refusedMedia(transcript.messages, error);
      if (withdrawal) {
        transcript.append(withdrawal);
        continue;
      }
      if (!(error instanceof ModelError) || error.fault.kind !== 'contextFull') throw error;
      if (transcript.hasHistory) await makeRoom(loop);
      else throw rejected(`The prompt is too long for ${model.id}. Shorten it, or put the bulk in a file to be read.`);
    }
  }
}

function refuseEndlessReply({ entries }: Transcript): void {
  const since = entries.findLastIndex((entry) =>
    entry.kind === 'reply' ? entry.stop === 'end' || entry.stop === 'tools' : entry.kind === 'user' && !entry.reminder,
  );
  if (entries.slice(since + 1).filter((entry) => entry.kind === 'reply').length < MAX_UNFINISHED_REPLIES) return;
  throw rejected(`The reply was still unfinished after ${MAX_UNFINISHED_REPLIES} parts. Ask for less at a time.`);
}

function rejected(message: string): ModelError {
  return new ModelError({ kind: 'rejected' }, message);
}

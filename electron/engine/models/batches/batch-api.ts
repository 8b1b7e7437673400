import { Readable } from 'node:stream';
import { createInterface } from 'node:readline';
import { type ProviderCall, type ProviderReply, requestOptions } from '../providers/provider.ts';

/** What a request's body is built from. */
export type RequestParts = Pick<ProviderCall, 'request' | 'cacheTtl' | 'limits' | 'features'>;

/** What reading a whole reply takes. `tokens` is filled in. */
export type ReplyTarget = Pick<ProviderCall, 'request' | 'tokens'>;

export type BatchResult = { id: string } & (
  | { status: 'answered'; read: (target: ReplyTarget) => ProviderReply }
  /** The request itself is at fault, so another batch would refuse it too. */
  | { status: 'refused' }
  | { status: 'unanswered'; why: string }
);

/** What is known of a batch whose sender never heard back. */
export interface LostBatch {
  tag: string;
  size: number;
  /** It was not made before this time. */
  since: number;
  /** Batches that are known to be others. A search adds to them. */
  others: Set<string>;
}

/** One provider's batch API. It retries nothing, and lets its SDK's errors through. */
export interface BatchApi {
  /** Gives the provider's id. Each request's own id is `requestId(tag, position)`. */
  submit(tag: string, requests: RequestParts[], signal: AbortSignal): Promise<string>;
  /** `unsure` while there is a batch that may or may not be this one. */
  find(lost: LostBatch, signal: AbortSignal): Promise<{ id: string } | 'unsure' | 'absent'>;
  /** `failure` says why the provider turned down the whole batch. */
  check(id: string, signal: AbortSignal): Promise<{ hasEnded: boolean; failure?: string }>;
  /** Of a batch that has ended. They come in any order, and some may be missing. */
  results(id: string, signal: AbortSignal): AsyncIterable<BatchResult>;
  cancel(id: string, signal: AbortSignal): Promise<unknown>;
  /** Removes what Fanout stored with the provider for a batch that has been collected. */
  discard(id: string, signal: AbortSignal): Promise<unknown>;
}

const IDLE_TIMEOUT_MS = 300_000;

export const requestId = (tag: string, position: number): string => `${tag}-${position}`;

export function positionIn(tag: string, id: string): number | undefined {
  return id.startsWith(`${tag}-`) ? Number(id.slice(tag.length + 1)) : undefined;
}

export const callOptions = (signal: AbortSignal) => requestOptions({ signal, idleTimeoutMs: IDLE_TIMEOUT_MS });

export async function* jsonLines<Line>({ body }: Response): AsyncGenerator<Line> {
  if (!body) return;
  const input = Readable.from(body);
  try {
    for await (const line of createInterface({ input })) if (line.trim()) yield JSON.parse(line) as Line;
  } finally {
    input.destroy();
  }
}

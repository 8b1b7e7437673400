import type { FakeBatch, FakeResult } from './batches.ts';

type Fields = Record<string, string>;

interface StreamEvent {
  type: string;
  index: number;
  message?: { usage: object };
  content_block?: Fields;
  delta?: Fields;
  usage?: object;
  response?: object;
}

const parsed = (events: string[]) => events.map((text) => JSON.parse(text.split('\ndata: ')[1] ?? '') as StreamEvent);

export function anthropicBatch(batch: Omit<FakeBatch<unknown>, 'requests'> & { requests: unknown[] }): object {
  const { id, createdAt, requests, results, isCancelled } = batch;
  const counts = { processing: results ? 0 : requests.length, succeeded: 0, errored: 0, canceled: 0, expired: 0 };
  for (const { type } of results ?? []) counts[type]++;
  if (results) counts.expired += requests.length - results.length;
  return {
    id,
    created_at: new Date(createdAt).toISOString(),
    processing_status: results ? 'ended' : isCancelled ? 'canceling' : 'in_progress',
    request_counts: counts,
  };
}

export function openaiBatch({ id, createdAt, fields, results, isCancelled }: FakeBatch<unknown>): object {
  const [open, ended] = isCancelled ? ['cancelling', 'cancelled'] : ['in_progress', 'completed'];
  return {
    ...fields,
    id,
    created_at: Math.floor(createdAt / 1000),
    status: results ? ended : open,
    output_file_id: results?.some(({ type }) => type === 'succeeded') ? `output-${id}` : null,
    error_file_id: results?.some(({ type }) => type !== 'succeeded') ? `errors-${id}` : null,
  };
}

export function anthropicLine(result: FakeResult): object {
  const message = result.type === 'succeeded' && { message: messageOf(parsed(result.events)) };
  const error = result.type === 'errored' && { error: result.body };
  return { custom_id: result.id, result: { type: result.type, ...message, ...error } };
}

export function openaiLine(result: FakeResult): object {
  const line = { custom_id: result.id, response: null, error: null };
  if (result.type === 'errored') return { ...line, response: { status_code: result.status, body: result.body } };
  if (result.type !== 'succeeded')
    return { ...line, error: { code: `batch_${result.type}`, message: 'It was not run.' } };
  return { ...line, response: { status_code: 200, body: parsed(result.events).at(-1)?.response } };
}

/** The whole message that a stream would have added up to. */
function messageOf(events: StreamEvent[]): object {
  const blocks: Fields[] = [];
  for (const { type, index, content_block, delta = {} } of events) {
    if (content_block) blocks[index] = content_block;
    const block = blocks[index];
    if (!block || type !== 'content_block_delta') continue;
    for (const [key, piece] of Object.entries(delta)) if (key !== 'type') block[key] = (block[key] ?? '') + piece;
  }
  const content = blocks.map(({ partial_json: json, ...block }) =>
    json ? { ...block, input: JSON.parse(json) } : block,
  );
  const [start, end] = [events[0]?.message, events.find(({ type }) => type === 'message_delta')];
  return { ...start, ...end?.delta, content, usage: { ...start?.usage, ...end?.usage } };
}

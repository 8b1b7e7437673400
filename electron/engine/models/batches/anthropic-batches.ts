import type Anthropic from '@anthropic-ai/sdk';
import { messagesRequest } from '../providers/messages-request.ts';
import { readMessage } from '../providers/messages.ts';
import { callOptions, jsonLines, positionIn, requestId } from './batch-api.ts';
import type { BatchApi, BatchResult, LostBatch, RequestParts } from './batch-api.ts';

type Line = Anthropic.Messages.MessageBatchIndividualResponse;

/** Anthropic's Message Batches. */
export function anthropicBatches(client: Anthropic): BatchApi {
  const { batches } = client.messages;

  // The SDK's own `results` sends the key to whatever address the batch names, which behind a gateway is another host.
  async function* results(id: string, signal: AbortSignal): AsyncGenerator<BatchResult> {
    const path = `/v1/messages/batches/${encodeURIComponent(id)}/results`;
    for await (const line of jsonLines<Line>(await client.get(path, callOptions(signal)).asResponse()))
      yield resultOf(line);
  }

  /** A batch carries no label, so it can be told from another of its size only by its results. */
  async function find({ tag, size, since, others }: LostBatch, signal: AbortSignal): ReturnType<BatchApi['find']> {
    let isUnsure = false;
    for await (const batch of batches.list({ limit: 100 }, callOptions(signal))) {
      const { id, request_counts: counts } = batch;
      if (Date.parse(batch.created_at) < since) break;
      const total = counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired;
      if (total !== size || others.has(id) || batch.archived_at) continue;
      if (batch.processing_status !== 'ended') isUnsure = true;
      else if (await beginsWith(results(id, signal), tag)) return { id };
      else others.add(id);
    }
    return isUnsure ? 'unsure' : 'absent';
  }

  return {
    find,
    results,
    async submit(tag, parts, signal) {
      const requests = parts.map((each, position) => ({ custom_id: requestId(tag, position), params: paramsOf(each) }));
      return (await batches.create({ requests }, callOptions(signal))).id;
    },
    async check(id, signal) {
      return { hasEnded: (await batches.retrieve(id, {}, callOptions(signal))).processing_status === 'ended' };
    },
    cancel: (id, signal) => batches.cancel(id, {}, callOptions(signal)),
    discard: (id, signal) => batches.delete(id, {}, callOptions(signal)),
  };
}

async function beginsWith(results: AsyncIterable<BatchResult>, tag: string): Promise<boolean> {
  for await (const { id } of results) return positionIn(tag, id) !== undefined;
  return false;
}

/** Only what siblings share is cached. An agent's own turns would be written at a premium, and expire before its next batch. */
function paramsOf(parts: RequestParts): Anthropic.MessageCreateParamsNonStreaming {
  const { stream: _stream, ...params } = messagesRequest(parts);
  for (const { content } of params.messages) {
    const last = content.at(-1);
    if (typeof last === 'object' && 'cache_control' in last) delete last.cache_control;
  }
  return params;
}

function resultOf({ custom_id: id, result }: Line): BatchResult {
  if (result.type === 'succeeded') return { id, status: 'answered', read: (to) => readMessage(result.message, to) };
  if (result.type !== 'errored') return { id, status: 'unanswered', why: `The request was ${result.type}.` };
  const { type, message } = result.error.error;
  const isRefused = type === 'invalid_request_error' || type === 'not_found_error';
  return isRefused ? { id, status: 'refused' } : { id, status: 'unanswered', why: message };
}

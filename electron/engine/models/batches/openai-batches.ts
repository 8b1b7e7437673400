import type { OpenAI } from 'openai';
import { readResponse, responsesRequest } from '../providers/responses.ts';
import { type BatchApi, type BatchResult, callOptions, jsonLines, requestId, type RequestParts } from './batch-api.ts';

const ENDPOINT = '/v1/responses';
const ENDED: OpenAI.Batch['status'][] = ['completed', 'failed', 'expired', 'cancelled'];
/** Longer than any batch lives. It clears away a file whose batch was never made. */
const INPUT_LIFE_SECONDS = 3 * 86_400;

interface Line {
  custom_id: string;
  response: { status_code: number; body: OpenAI.Responses.Response } | null;
  error: { message: string } | null;
}

/** OpenAI's Batch API, over the Responses API. */
export function openaiBatches(client: OpenAI): BatchApi {
  const { batches, files } = client;
  return {
    async submit(tag, parts, signal) {
      const lines = parts.map((each, position) => lineOf(requestId(tag, position), each));
      const expires_after = { anchor: 'created_at', seconds: INPUT_LIFE_SECONDS } as const;
      const upload = { file: new File(lines, `${tag}.jsonl`), purpose: 'batch', expires_after } as const;
      const { id: input_file_id } = await files.create(upload, callOptions(signal));
      const batch = { input_file_id, endpoint: ENDPOINT, completion_window: '24h', metadata: { fanout: tag } } as const;
      return (await batches.create(batch, callOptions(signal))).id;
    },
    async find({ tag, since }, signal) {
      for await (const { id, metadata, created_at } of batches.list({ limit: 100 }, callOptions(signal))) {
        if (metadata?.fanout === tag) return { id };
        if (created_at * 1000 < since) break;
      }
      return 'absent';
    },
    async check(id, signal) {
      const { status, errors } = await batches.retrieve(id, callOptions(signal));
      const failure = status === 'failed' ? (errors?.data?.[0]?.message ?? 'No reason was given.') : undefined;
      return { hasEnded: ENDED.includes(status), failure };
    },
    async *results(id, signal) {
      const batch = await batches.retrieve(id, callOptions(signal));
      for (const file of [batch.output_file_id, batch.error_file_id]) {
        if (!file) continue;
        for await (const line of jsonLines<Line>(await files.content(file, callOptions(signal)))) yield resultOf(line);
      }
    },
    cancel: (id, signal) => batches.cancel(id, callOptions(signal)),
    async discard(id, signal) {
      const batch = await batches.retrieve(id, callOptions(signal));
      for (const file of [batch.input_file_id, batch.output_file_id, batch.error_file_id])
        if (file) await files.delete(file, callOptions(signal));
    },
  };
}

function lineOf(id: string, parts: RequestParts): string {
  const { stream: _stream, ...body } = responsesRequest(parts);
  return `${JSON.stringify({ custom_id: id, method: 'POST', url: ENDPOINT, body })}\n`;
}

function resultOf({ custom_id: id, response, error }: Line): BatchResult {
  if (response?.status_code === 200) return { id, status: 'answered', read: (to) => readResponse(response.body, to) };
  if (response && [400, 404, 413, 422].includes(response.status_code)) return { id, status: 'refused' };
  return { id, status: 'unanswered', why: (error ?? response?.body.error)?.message ?? 'The request failed.' };
}

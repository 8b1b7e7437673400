import type { Fetch } from '../../electron/engine/models/http.ts';
import { messagesFormat, serverSentEvent } from '../support/fake-model/anthropic.ts';
import { anthropicBatch, anthropicLine } from '../support/fake-model/batch-shapes.ts';
import type { FakeBatch, FakeResult } from '../support/fake-model/batches.ts';
import { withinLimits } from '../support/fake-model/limits.ts';
import type { MessagesBody } from '../support/fake-model/messages-body.ts';
import type { FakeReply, FakeUsage } from '../support/fake-model/server.ts';
import type { SentRequest } from './moves.ts';

export const BATCH_ROUTE = /\/messages\/batches(?:\/([^/?]+))?(?:\/(\w+))?/;
export const addressOf = (url: Parameters<Fetch>[0]) => (url instanceof Request ? url.url : url.toString());

export interface Batch extends Omit<FakeBatch<MessagesBody>, 'requests'> {
  requests: (SentRequest & { id: string })[];
  /** What its replies cost. It moves to the service's `billed` once the engine has collected them. */
  unbilled: FakeUsage[];
}

/** What becomes of one request of a batch. */
export type Fate = FakeReply | 'expired' | 'canceled' | 'missing';

export const hangUp = () => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });

/** Anthropic's Message Batches, in the process. A batch stays open until an action ends it. */
export class BatchService {
  readonly all: Batch[] = [];
  readonly billed: FakeUsage[] = [];
  /** The next batch arrives, and the answer that names it is lost. */
  losesNextId = false;
  /** Batches that the engine has committed. It asks to delete each one next, even as it crashes, which tells us which it was. */
  justCollected = 0;
  readonly #format = messagesFormat(serverSentEvent);
  readonly #world;

  constructor(world: { hasCrashed(): boolean; onRequest(request: SentRequest): void; malformed: string[] }) {
    this.#world = world;
  }

  get open(): Batch[] {
    return this.all.filter(({ results }) => !results);
  }

  readonly fetch: Fetch = async (url, { method, body } = {}) => {
    const [, id, action] = BATCH_ROUTE.exec(addressOf(url)) ?? [];
    const listed = this.all.filter(({ isDeleted }) => !isDeleted);
    const batch = listed.find((each) => each.id === id);
    if (batch && method === 'DELETE' && this.justCollected > 0) {
      this.justCollected--;
      this.billed.push(...batch.unbilled.splice(0));
    }
    if (this.#world.hasCrashed()) throw hangUp();
    if (id === undefined && method === 'POST') return this.#create((body as string | Buffer).toString());
    if (id === undefined) return Response.json({ data: listed.toReversed().map(anthropicBatch), has_more: false });
    if (!batch) return Response.json(this.#format.errorBody({ status: 404 }), { status: 404 });
    if (action === 'results')
      return new Response(batch.results?.map((result) => JSON.stringify(anthropicLine(result))).join('\n'));
    if (action === 'cancel') batch.isCancelled = true;
    if (method === 'DELETE') batch.isDeleted = true;
    return Response.json(anthropicBatch(batch));
  };

  /** `fates` gives the order of the results too. Returns the requests that were answered in full. */
  end(batch: Batch, fates: [Batch['requests'][number], Fate][]): SentRequest[] {
    const format = this.#format;
    const answered: SentRequest[] = [];
    batch.results = fates.flatMap(([request, fate]): FakeResult | [] => {
      const { id, body } = request;
      if (typeof fate === 'string') return fate === 'missing' ? [] : { id, type: fate };
      if ('status' in fate) return { id, type: 'errored', status: fate.status, body: format.errorBody(fate) };
      const { answer, usage } = withinLimits(fate, format.bill(body)(), format.limits(body));
      batch.unbilled.push(usage);
      if (answer.stop === undefined) answered.push(request);
      return { id, type: 'succeeded', events: format.events(answer, usage, body).map(String) };
    });
    return answered;
  }

  #create(text: string): Response {
    const lines = (JSON.parse(text) as { requests: { custom_id: string; params: MessagesBody }[] }).requests;
    const requests = lines.map(({ custom_id: id, params: body }) => ({ ...this.#format.describe(body), body, id }));
    const batch = { id: `batch_${this.all.length}`, createdAt: Date.now(), requests, fields: {}, unbilled: [] };
    this.all.push(batch);
    for (const request of requests) {
      const fault = this.#format.refuse({ ...request.body, stream: true });
      if (fault !== undefined) this.#world.malformed.push(fault);
      this.#world.onRequest(request);
    }
    if (!this.losesNextId) return Response.json(anthropicBatch(batch));
    this.losesNextId = false;
    throw hangUp();
  }
}

import { z } from 'zod';
import { messageOf } from '../../../../shared/problem.ts';
import { Usage } from '../../../../shared/protocol/usage.ts';
import { BATCH_PRICE_FACTOR } from '../../../../shared/providers.ts';
import type { ModelReply, ResolvedModel } from '../contract.ts';
import { type PriceAt, usageOf } from '../pricing/prices.ts';
import { noTokens, StreamFault } from '../providers/provider.ts';
import type { BatchResult } from './batch-api.ts';

/** How one request of a batch ended. It is stored until its agent has moved on. */
export const Outcome = z.discriminatedUnion('status', [
  z.object({ status: z.literal('answered'), reply: z.custom<Omit<ModelReply, 'usage'>>(), usage: Usage }),
  z.object({ status: z.literal('refused'), usage: Usage.optional() }),
  z.object({ status: z.literal('unanswered'), why: z.string(), usage: Usage.optional() }),
]);
export type Outcome = z.infer<typeof Outcome>;

export function parseOutcome(json: string | null | undefined): Outcome {
  return json ? Outcome.parse(JSON.parse(json)) : { status: 'unanswered', why: 'The batch had no result for it.' };
}

export function batchPrice(priceAt: PriceAt): PriceAt {
  return (promptTokens) => {
    const price = priceAt(promptTokens);
    if (!price) return null;
    const cut = (kind: keyof typeof price) => price[kind] * BATCH_PRICE_FACTOR;
    return { input: cut('input'), output: cut('output'), cacheRead: cut('cacheRead'), cacheWrite: cut('cacheWrite') };
  };
}

export function outcomeOf(result: BatchResult, model: ResolvedModel, priceAt: PriceAt): Outcome {
  if (result.status !== 'answered') return result;
  const tokens = noTokens();
  try {
    const reply = result.read({ tokens, request: { model, effort: null, system: [], tools: [], messages: [] } });
    return { status: 'answered', reply, usage: usageOf(tokens, priceAt) };
  } catch (error) {
    // One reply that can't be read is paid for all the same, and must not hold up the rest of its batch.
    const usage = usageOf(tokens, priceAt);
    if (error instanceof StreamFault) return { status: 'refused', usage };
    return { status: 'unanswered', why: messageOf(error), usage };
  }
}

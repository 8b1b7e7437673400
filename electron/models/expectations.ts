import type { Payer } from './contract.ts';
import { noTokens, type Tokens } from './providers/provider.ts';

const FIRST_OUTPUT_TOKENS = 2000;
const MAX_PHASES_KEPT = 1000;
const KINDS = ['input', 'output', 'cacheRead', 'cacheWrite', 'searches'] as const;

/** What a request in each phase, or each conversation, has used on average so far. */
export function createExpectations() {
  const totals = new Map<string, { requests: number; tokens: Tokens }>();
  const keyOf = ({ run, conversationId = '' }: Payer) => (run ? `${run.id} ${run.phase}` : conversationId);
  return {
    mean(payer: Payer): Tokens {
      const total = totals.get(keyOf(payer));
      const mean = { ...noTokens(), output: FIRST_OUTPUT_TOKENS };
      if (total) for (const kind of KINDS) mean[kind] = total.tokens[kind] / total.requests;
      return mean;
    },
    note(payer: Payer, tokens: Tokens): void {
      if (totals.size > MAX_PHASES_KEPT) totals.clear();
      const total = totals.get(keyOf(payer)) ?? { requests: 0, tokens: noTokens() };
      total.requests++;
      for (const kind of KINDS) total.tokens[kind] += tokens[kind];
      totals.set(keyOf(payer), total);
    },
  };
}

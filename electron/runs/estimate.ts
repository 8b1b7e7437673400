import { countOf } from '../../shared/format.ts';
import { totalTokens, type Usage } from '../../shared/usage.ts';

export type Tokens = Pick<Usage, 'inputTokens' | 'outputTokens' | 'cacheReadTokens' | 'cacheWriteTokens'>;

export interface Yardstick {
  low: Tokens;
  high: Tokens;
  basis: string;
}

const ASSUMED: Yardstick = {
  low: { inputTokens: 0, outputTokens: 300, cacheReadTokens: 3000, cacheWriteTokens: 2000 },
  high: { inputTokens: 0, outputTokens: 4000, cacheReadTokens: 100_000, cacheWriteTokens: 25_000 },
  basis:
    'Assumed, as this project has no past agents: each uses from 5k tokens (one small file) to 129k (eight turns).',
};

/** What a light and a heavy agent use: the project's own 10th and 90th percentiles, where it has any. */
export function yardstickFrom(past: Usage[]): Yardstick {
  const sorted = past.filter((usage) => totalTokens(usage) > 0).sort((a, b) => totalTokens(a) - totalTokens(b));
  const low = sorted[Math.floor((sorted.length - 1) * 0.1)];
  const high = sorted[Math.ceil((sorted.length - 1) * 0.9)];
  if (!low || !high) return ASSUMED;
  return { low, high, basis: `From ${countOf(sorted.length, 'past agent')} in this project.` };
}

/** No agent uses less than its own prompt, at about four characters a token. */
export function withPrompt(tokens: Tokens, prompt: string): Tokens {
  const missing = prompt.length / 4 - tokens.inputTokens - tokens.cacheReadTokens - tokens.cacheWriteTokens;
  return missing > 0 ? { ...tokens, cacheWriteTokens: tokens.cacheWriteTokens + missing } : tokens;
}

export const sizeOf = (tokens: Tokens) =>
  tokens.inputTokens + tokens.outputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;

export function usdOf(tokens: Tokens, price: Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>): number {
  const fresh = tokens.inputTokens * price.input + tokens.outputTokens * price.output;
  return (fresh + tokens.cacheReadTokens * price.cacheRead + tokens.cacheWriteTokens * price.cacheWrite) / 1e6;
}

import type { TokenCounts } from '../../../../shared/usage.ts';

/** What a light and a heavy agent are taken to use, in a project that has had none. */
export const ASSUMED_USE: Record<'low' | 'high', TokenCounts> = {
  low: { inputTokens: 0, outputTokens: 300, cacheReadTokens: 3000, cacheWriteTokens: 2000 },
  high: { inputTokens: 0, outputTokens: 4000, cacheReadTokens: 100_000, cacheWriteTokens: 25_000 },
};

/** No agent uses less than its own prompt. */
export function withPrompt(tokens: TokenCounts, promptTokens: number): TokenCounts {
  const missing = promptTokens - tokens.inputTokens - tokens.cacheReadTokens - tokens.cacheWriteTokens;
  return missing > 0 ? { ...tokens, cacheWriteTokens: tokens.cacheWriteTokens + missing } : tokens;
}

export function scaled(tokens: TokenCounts, times: number): TokenCounts {
  return {
    inputTokens: tokens.inputTokens * times,
    outputTokens: tokens.outputTokens * times,
    cacheReadTokens: tokens.cacheReadTokens * times,
    cacheWriteTokens: tokens.cacheWriteTokens * times,
  };
}

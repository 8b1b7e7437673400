import { z } from 'zod';

export const Usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
  /** Covers the priced tokens alone; see `unpricedTokens`. */
  costUsd: z.number(),
  /** What the same requests would have cost on top with no cache. Negative until writes are read back. */
  savedUsd: z.number(),
  /** Tokens of models with no known price. Above zero, the cost reads "price unknown". */
  unpricedTokens: z.number(),
});
export type Usage = z.infer<typeof Usage>;

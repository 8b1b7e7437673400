import { z } from 'zod';

export const MODEL_ALIASES = ['haiku', 'sonnet', 'opus', 'fable'] as const;

export const Effort = z.enum(['low', 'medium', 'high', 'xhigh', 'max']);
export type Effort = z.infer<typeof Effort>;

/** An alias or a full id, on the named account or else the host's chosen one. */
export const ModelChoice = z.object({ model: z.string().min(1), account: z.string().optional() });
export type ModelChoice = z.infer<typeof ModelChoice>;

/** Why work is waiting for the user, or for a time. */
export const Pause = z.object({
  kind: z.enum([
    'user',
    'runCap',
    'dailyCap',
    'projectedCap',
    'limit',
    'account',
    'outage',
    'storage',
    'sandbox',
    'pilot',
    'note',
    'question',
  ]),
  message: z.string(),
  at: z.number(),
  /** When a usage limit resets. */
  resetsAt: z.number().optional(),
  /** At a cap, the least that had to be free for the request that was held back. */
  requestUsd: z.number().optional(),
  /** After a pilot, the measured price of the rest of the run. */
  restUsd: z.number().optional(),
  /**
   * With `projectedCap`, the phase whose first agents showed that the rest would pass the cap. With `pilot`, the phase
   * that a correction is for, if it is not the first.
   */
  phase: z.string().optional(),
});
export type Pause = z.infer<typeof Pause>;

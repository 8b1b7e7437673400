import { z } from 'zod';

export const ChangedFile = z.object({
  path: z.string(),
  kind: z.enum(['added', 'modified', 'deleted']),
  added: z.number(),
  removed: z.number(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** What one agent changed, in the project itself or in its worktree. */
export const Change = z.object({
  id: z.number(),
  agentId: z.number(),
  label: z.string(),
  place: z.enum(['project', 'worktree']),
  /** Edits in the project start as `applied`; a worktree's start as `pending`. */
  status: z.enum(['pending', 'applied', 'dropped', 'reverted']),
  files: z.array(ChangedFile),
});
export type Change = z.infer<typeof Change>;

/** With any conflict, nothing was changed. */
export const ChangeOutcome = z.object({ conflicts: z.array(z.object({ path: z.string(), message: z.string() })) });
export type ChangeOutcome = z.infer<typeof ChangeOutcome>;

const Chosen = z.object({ runId: z.string(), ids: z.array(z.number()) });

export const changeCommands = {
  'change.list': { input: z.object({ runId: z.string() }), output: z.array(Change) },
  /** A unified diff. */
  'change.diff': { input: z.object({ runId: z.string(), id: z.number() }), output: z.string() },
  'change.apply': { input: Chosen, output: ChangeOutcome },
  'change.revert': { input: Chosen, output: ChangeOutcome },
  'change.drop': { input: Chosen, output: z.void() },
} as const;

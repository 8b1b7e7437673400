import { z } from 'zod';

/** When, and at what cost, a result was first worked out. Its copies share the id, so equal calls never take the same one. */
export const Origin = z.object({ id: z.string(), at: z.number(), costUsd: z.number() });
export type Origin = z.infer<typeof Origin>;

/** Why an agent or step was, or was not, run. Stored records hold it, so a change here needs a migration. */
export const ReuseNote = z.object({
  /** Its result was taken from another run. */
  from: Origin.optional(),
  /** It had a result, and this is the change that made it run again, such as "src/auth.ts changed". */
  again: z.string().optional(),
  /** Its result was kept in spite of this change. */
  outOfDate: z.string().optional(),
});
export type ReuseNote = z.infer<typeof ReuseNote>;

/** `savedUsd` is what the reused results cost when they were worked out. */
export const ReuseTotals = z.object({
  savedUsd: z.number(),
  outOfDate: z.number(),
  /** How many of `outOfDate` are steps, which the counts of agents leave out. */
  stepsOutOfDate: z.number().optional(),
});
export type ReuseTotals = z.infer<typeof ReuseTotals>;

/** The first few of the agents that run again because something changed. */
export const ChangeReasons = z.array(z.object({ label: z.string(), why: z.string() }));
export type ChangeReasons = z.infer<typeof ChangeReasons>;

/** What a new run could take from earlier ones. With `atLeast`, more agents may follow from new answers. */
export const ReuseOffer = z.object({
  reused: z.number(),
  again: z.number(),
  atLeast: z.boolean(),
  savedUsd: z.number(),
  reasons: ChangeReasons,
});
export type ReuseOffer = z.infer<typeof ReuseOffer>;

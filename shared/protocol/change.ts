import { z } from 'zod';

export const ChangedFile = z.object({
  path: z.string(),
  kind: z.enum(['added', 'modified', 'deleted']),
  added: z.number(),
  removed: z.number(),
  /** It changed while a command that did not name it was running, so the user may have saved it. */
  uncertain: z.boolean(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

/** Why a worktree's change is applied only when it is chosen by itself. */
export const Caution = z.enum(['unfinished', 'failed', 'partlyDropped', 'superseded', 'unreadable', 'ignored']);
export type Caution = z.infer<typeof Caution>;

/** Among unrecorded paths, it means that any file may have changed. */
export const EVERY_PATH = '.';

/** What one agent changed, in the project itself or in its worktree. */
export const Change = z.object({
  id: z.number(),
  agentId: z.number(),
  label: z.string(),
  place: z.enum(['project', 'worktree']),
  /** Edits in the project start as `applied`; a worktree's start as `pending`. */
  status: z.enum(['pending', 'applied', 'dropped', 'reverted']),
  files: z.array(ChangedFile),
  /** Paths that changed too, but that Apply and Revert can't write. */
  unrecorded: z.array(z.string()),
  caution: Caution.nullable(),
  /** Its agent is in the worktree now, so `files` may be behind. */
  working: z.boolean(),
});
export type Change = z.infer<typeof Change>;

/** How many agents have changes that wait, how many have changes in the project, and the paths of both. */
export const ChangeSummary = z.object({ pending: z.number(), applied: z.number(), files: z.array(z.string()) });
export type ChangeSummary = z.infer<typeof ChangeSummary>;

/** `other` is the label of the agent whose changes are in the way. Without it, they are not from this run. */
export const Conflict = z.object({
  agentId: z.number(),
  label: z.string(),
  path: z.string(),
  message: z.string(),
  other: z.string().optional(),
});
export type Conflict = z.infer<typeof Conflict>;

/** Nothing of an agent with a conflict was written. `unrecorded` names other agents' paths that were left as they are. */
export const ChangeOutcome = z.object({
  conflicts: z.array(Conflict),
  unrecorded: z.array(z.string()).optional(),
});
export type ChangeOutcome = z.infer<typeof ChangeOutcome>;

/** What a script's `fanout.apply()` gives. Agents are named by their labels. */
export interface Landing {
  applied: string[];
  conflicts: { label: string; files: string[] }[];
}

const Chosen = z.object({ runId: z.string(), ids: z.array(z.number()) });
/** The paths in `keep` stay as they are, as a change of their own. */
const ChosenFiles = Chosen.extend({ keep: z.array(z.string()).optional() });

/** `branch` names a new branch, which becomes the current one. */
const CommitOptions = z.object({ runId: z.string(), message: z.string(), branch: z.string().optional() });
export type CommitOptions = z.infer<typeof CommitOptions>;

const CommitRequest = CommitOptions.extend(ChosenFiles.shape);
export type CommitRequest = z.infer<typeof CommitRequest>;

/** `leftOut` has the changed paths that it lacks: kept, ignored by git, unrecorded, or outside the repository. */
const Commit = z.object({
  id: z.string(),
  branch: z.string().nullable(),
  files: z.array(z.string()),
  leftOut: z.array(z.string()),
});
export type Commit = z.infer<typeof Commit>;

export const changeCommands = {
  'change.list': { input: z.object({ runId: z.string() }), output: z.array(Change) },
  /** A unified diff. */
  'change.diff': { input: z.object({ runId: z.string(), id: z.number() }), output: z.string() },
  'change.apply': { input: ChosenFiles, output: ChangeOutcome },
  'change.revert': { input: ChosenFiles, output: ChangeOutcome },
  'change.drop': { input: Chosen, output: z.void() },
  /** Fails if git would refuse such a commit. */
  'change.checkCommit': { input: CommitOptions, output: z.void() },
  /** Commits applied changes. Gives `null` if they are all committed already. */
  'change.commit': { input: CommitRequest, output: Commit.nullable() },
  /** The text of a project file that a finding names, as it is now. */
  'finding.source': { input: z.object({ runId: z.string(), file: z.string() }), output: z.string() },
} as const;

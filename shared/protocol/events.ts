import { z } from 'zod';
import { Usage } from './usage.ts';
import { AccountRow } from './account.ts';
import { AgentRow } from './agent.ts';
import { ApprovalGroup } from './approval.ts';
import { ChatItem, ConversationRow } from './conversation.ts';
import { KeptText } from './kept-text.ts';
import { LaunchCard } from './launch.ts';
import { ProjectView } from './project.ts';
import { LogLine, RunRow } from './run.ts';

const Day = z.object({ usage: Usage, capUsd: z.number() });

export const Snapshot = z.object({
  /** The number of the last batch that this already includes. */
  seq: z.number(),
  host: z.enum(['desktop', 'browser', 'terminal']),
  project: ProjectView.nullable(),
  recentProjects: z.array(z.string()),
  accounts: z.array(AccountRow),
  /** The open project's, newest first. */
  conversations: z.array(ConversationRow),
  /** The open project's newest, and every run under way in any project. */
  runs: z.array(RunRow),
  launches: z.array(LaunchCard),
  approvals: z.array(ApprovalGroup),
  day: Day,
  keptTexts: z.record(z.string(), z.string()),
});
export type Snapshot = z.infer<typeof Snapshot>;

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

/** Events carry whole rows, so applying one twice is harmless. */
export const FeedEvent = z.discriminatedUnion('type', [
  /** Another project is open: take a new snapshot. */
  event('project.opened', {}),
  event('project.updated', { project: ProjectView }),
  /** Saved workflows or settings changed: list them again. */
  event('config.changed', {}),
  event('accounts.updated', { accounts: z.array(AccountRow) }),
  event('day.updated', { day: Day }),
  event('conversation.updated', { conversation: ConversationRow }),
  event('conversation.deleted', { conversationId: z.string() }),
  event('item.saved', { conversationId: z.string(), item: ChatItem }),
  /** All of the reply being streamed; empty once it has become an item. */
  event('reply.streamed', { conversationId: z.string(), text: z.string() }),
  event('text.kept', KeptText.shape),
  event('launches.updated', { launches: z.array(LaunchCard) }),
  event('approvals.updated', { approvals: z.array(ApprovalGroup) }),
  event('run.updated', { run: RunRow }),
  event('run.deleted', { runId: z.string() }),
  /** Some run's changes were recorded, applied, dropped or reverted: list them again. */
  event('changes.updated', {}),
  /** Some run was sent a note: list them again. */
  event('notes.updated', {}),
  event('agents.updated', { runId: z.string(), launch: z.number(), agents: z.array(AgentRow) }),
  event('run.logged', { runId: z.string(), launch: z.number(), lines: z.array(LogLine) }),
  /** A native menu item or a notification was clicked. `action` is an id in `shared/actions.ts`. */
  event('action.invoked', { action: z.string(), runId: z.string().optional() }),
]);
export type FeedEvent = z.infer<typeof FeedEvent>;

/** Numbered without gaps: a client that sees one takes a new snapshot. */
export const Batch = z.object({ seq: z.number(), events: z.array(FeedEvent) });
export type Batch = z.infer<typeof Batch>;

/**
 * Queues events for the next batch. `build` runs when the batch is sent, and only the last one under each key, so
 * that a row which changes a thousand times is built once. With no client listening, it never runs.
 */
export type Publish = (key: string, build: () => FeedEvent | FeedEvent[]) => void;

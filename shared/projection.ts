import type { ChatItem } from './protocol/conversation.ts';
import type { FeedEvent, Snapshot } from './protocol/events.ts';
import type { RunRow } from './protocol/run.ts';

/** A snapshot that events keep current. */
export interface AppView extends Omit<Snapshot, 'seq' | 'runs' | 'keptTexts'> {
  runs: Map<string, RunRow>;
}

export function viewOf({ seq: _seq, keptTexts: _keptTexts, runs, ...rest }: Snapshot): AppView {
  return { ...rest, runs: new Map(runs.map((run) => [run.id, run])) };
}

/** Parts that the event doesn't touch keep their identity, so nothing that shows them is drawn again. */
export function applyEvent(view: AppView, event: FeedEvent): AppView {
  switch (event.type) {
    case 'project.updated':
      return { ...view, project: event.project };
    case 'accounts.updated':
      return { ...view, accounts: event.accounts };
    case 'day.updated':
      return { ...view, day: event.day };
    case 'launches.updated':
      return { ...view, launches: event.launches };
    case 'approvals.updated':
      return { ...view, approvals: event.approvals };
    case 'conversation.updated': {
      const { conversation } = event;
      if (conversation.project !== view.project?.path) return view;
      const others = view.conversations.filter(({ id }) => id !== conversation.id);
      const conversations = [conversation, ...others].sort(
        (a, b) => b.updatedAt - a.updatedAt || a.id.localeCompare(b.id),
      );
      return { ...view, conversations };
    }
    case 'conversation.deleted':
      return { ...view, conversations: view.conversations.filter(({ id }) => id !== event.conversationId) };
    case 'run.updated':
      return { ...view, runs: new Map(view.runs).set(event.run.id, event.run) };
    case 'run.deleted':
      return { ...view, runs: new Map([...view.runs].filter(([id]) => id !== event.runId)) };
    case 'project.opened':
    case 'config.changed':
    case 'changes.updated':
    case 'notes.updated':
    case 'text.kept':
    case 'item.saved':
    case 'reply.streamed':
    case 'agents.updated':
    case 'run.logged':
    case 'action.invoked':
      return view;
  }
}

/** In the order shown. Where both lists hold an item, `newer` wins. */
export function mergeItems(older: ChatItem[], newer: ChatItem[]): ChatItem[] {
  return [...new Map([...older, ...newer].map((item) => [item.id, item])).values()].sort((a, b) => a.id - b.id);
}

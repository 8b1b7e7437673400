import { messageOf, Problem } from '../../../shared/problem.ts';
import { ModelError } from '../models/contract.ts';
import { storeProblem } from '../store/database.ts';
import { hasUnread } from './inbox.ts';
import { CLOSED_IN_MID_REPLY, type Conversation } from './conversation.ts';
import type { Launches } from './launches/launches.ts';
import { reply } from './reply.ts';

export type ReplyQueue = ReturnType<typeof createReplyQueue>;

/** Keeps a conversation to one reply at a time. What arrives during a reply gets the next one. */
export function createReplyQueue(conversation: Conversation, launches: Launches) {
  let controller: AbortController | undefined;
  let working: Promise<void> | undefined;
  let isClosed = false;

  /** Whether to go on to the next reply: a fault that left the inbox unread would only come again. */
  async function replyOnce(): Promise<boolean> {
    const { signal } = (controller = new AbortController());
    let wasRead = false;
    try {
      await reply({ conversation, launches, signal }, () => (wasRead = true));
    } catch (error) {
      const seen = conversation.liveText.trim();
      if (seen !== '') conversation.show({ kind: 'assistant', text: seen });
      conversation.stream('');
      const isInterrupted = signal.aborted && !isClosed;
      if (wasRead) noteUnfinished(conversation, isInterrupted, seen);
      // Queued messages get no reply after a fault. Show them first, since only the last item can offer Try again.
      if (!wasRead || isClosed) conversation.showQueued();
      if (signal.aborted) showInterruption(conversation, isClosed);
      else showFault(conversation, error);
    }
    return wasRead;
  }

  async function work(release: () => void): Promise<void> {
    try {
      while ((await replyOnce()) && !isClosed && hasUnread(conversation));
      conversation.showQueued();
    } finally {
      working = undefined;
      conversation.replying = false;
      conversation.publishRow();
      release();
    }
  }

  function start(): void {
    if (working || isClosed) return;
    const release = conversation.claim();
    conversation.replying = true;
    conversation.stream('');
    conversation.publishRow();
    working = work(release).catch((error: unknown) => conversation.showUnsavedFault(error));
  }

  async function idle(): Promise<void> {
    while (working) await working;
  }

  return {
    /** Replies to what is unread. If nothing is, finishes the reply that was cut short. */
    start,
    idle,
    wake(): void {
      try {
        if (!working && !isClosed && hasUnread(conversation) && !conversation.isBusyElsewhere()) start();
      } catch (error) {
        conversation.showUnsavedFault(error);
      }
    },
    interrupt: (): void => controller?.abort(),
    async close(): Promise<void> {
      isClosed = true;
      controller?.abort();
      await idle();
    },
  };
}

/** Text that was cut short is in no transcript, yet the user's next message may well be about it. */
function noteUnfinished(conversation: Conversation, isInterrupted: boolean, seen: string): void {
  const lines = [
    ...(isInterrupted ? ['The user interrupted your last reply. Take it up again only if they ask.'] : []),
    ...(seen
      ? [`Your last reply broke off. The user saw this much of it:\n${seen.replaceAll('</note', '&lt;/note')}`]
      : []),
  ];
  if (lines.length > 0) conversation.addToInbox({ note: lines.join('\n'), unfinished: true });
}

function showInterruption(conversation: Conversation, isClosing: boolean): void {
  const text = isClosing ? CLOSED_IN_MID_REPLY : 'Interrupted.';
  conversation.show({ kind: 'notice', level: 'info', text, action: 'retry' });
}

function showFault(conversation: Conversation, error: unknown): void {
  const isAccountFault =
    error instanceof ModelError
      ? error.fault.kind === 'blocked' && ['account', 'outage'].includes(error.fault.pause.kind)
      : error instanceof Problem && error.code === 'no-account';
  const text = messageOf(storeProblem(error) ?? error);
  conversation.showFault({ kind: 'notice', level: 'error', text, action: isAccountFault ? 'accounts' : 'retry' });
}

import { randomUUID } from 'node:crypto';
import type { ApprovalGroup, ApprovalRequest, Requester } from '../../../../shared/protocol/approval.ts';
import type { CommandInput } from '../../../../shared/protocol/commands.ts';
import type { Publish } from '../../../../shared/protocol/events.ts';
import type { RunGrantStore } from '../../store/grants.ts';
import type { Clock } from '../../system/clock.ts';

export interface ApprovalQuestion
  extends Omit<ApprovalGroup, 'id' | 'requests'>, Pick<ApprovalRequest, 'requester' | 'detail'> {
  /** Whether the current rules and mode now allow or deny the call, so that the user need not answer. */
  isSettled(): boolean;
  grantAlways(): void;
}

/**
 * `settled` means that the rules or the mode changed while the request waited, so the caller must check the call again.
 */
export type ApprovalOutcome = { kind: 'allowed' | 'settled' } | { kind: 'denied'; comment?: string };

export interface Approvals {
  list(): ApprovalGroup[];
  /** Rejects with the signal's reason, and withdraws the request. */
  ask(question: ApprovalQuestion, signal: AbortSignal): Promise<ApprovalOutcome>;
  answer(input: CommandInput<'approval.answer'>): void;
  /** Clears the requests that a change of mode or rules has settled. */
  recheck(): void;
  /**
   * The rules that the user granted with the "For this run" answer, to the requester's run or else to its conversation.
   */
  grantedTo(requester: Requester): string[];
  forgetRun(runOrConversationId: string): void;
}

interface Waiting {
  request: ApprovalRequest;
  question: ApprovalQuestion;
  reply(reply: ApprovalOutcome): void;
}

interface Group {
  id: string;
  first: ApprovalQuestion;
  waiting: Set<Waiting>;
}

/** Groups of similar requests, keyed by `likenessOf`, oldest first. */
type Groups = Map<string, Group>;

const ownerOf = (requester: Requester) => requester.runId ?? requester.conversationId ?? '';

/** Requests are alike when one answer would grant the same thing to the same run, or when they are the very same call. */
function likenessOf({ requester, tool, rules, caution, detail }: ApprovalQuestion): string {
  return JSON.stringify([ownerOf(requester), caution, rules.length > 0 ? rules : [tool, detail]]);
}

function viewOf(groups: Groups): ApprovalGroup[] {
  return [...groups.values()].map(({ id, first: { tool, title, rules, caution }, waiting }) => {
    return { id, tool, title, rules, caution, requests: [...waiting].map(({ request }) => request) };
  });
}

async function enqueue(
  groups: Groups,
  question: ApprovalQuestion,
  signal: AbortSignal,
  at: number,
  changed: () => void,
): Promise<ApprovalOutcome> {
  signal.throwIfAborted();
  const likeness = likenessOf(question);
  const group = groups.get(likeness) ?? { id: randomUUID(), first: question, waiting: new Set() };
  const { promise, resolve, reject } = Promise.withResolvers<ApprovalOutcome>();
  const leave = () => {
    signal.removeEventListener('abort', abort);
    group.waiting.delete(waiting);
    if (group.waiting.size === 0) groups.delete(likeness);
    changed();
  };
  const abort = () => {
    leave();
    reject(signal.reason);
  };
  const waiting: Waiting = {
    request: { id: randomUUID(), requester: question.requester, detail: question.detail, at },
    question,
    reply(reply) {
      leave();
      resolve(reply);
    },
  };
  signal.addEventListener('abort', abort);
  group.waiting.add(waiting);
  groups.set(likeness, group);
  changed();
  return promise;
}

export function createApprovals(ports: { clock: Clock; publish: Publish; runGrants: RunGrantStore }): Approvals {
  const { clock, publish, runGrants } = ports;
  const groups: Groups = new Map();
  const conversationGrants = new Map<string, string[]>();
  const changed = () => publish('approvals', () => ({ type: 'approvals.updated', approvals: viewOf(groups) }));
  const everyWaiting = () => [...groups.values()].flatMap((group) => [...group.waiting]);

  function answer({ groupId, requestIds, answer, comment }: CommandInput<'approval.answer'>): void {
    // Another window may have answered, or the agents may have been stopped, since the user saw the group.
    const group = [...groups.values()].find(({ id }) => id === groupId);
    if (!group) return;
    if (answer === 'always') group.first.grantAlways();
    if (answer === 'run') grantForRun(group.first);
    const seen = new Set(requestIds);
    for (const waiting of group.waiting) {
      if (seen.has(waiting.request.id))
        waiting.reply(answer === 'deny' ? { kind: 'denied', comment } : { kind: 'allowed' });
    }
    if (answer === 'run' || answer === 'always') recheck();
  }

  function grantForRun({ requester, rules }: ApprovalQuestion): void {
    if (requester.runId !== undefined) runGrants.add(requester.runId, rules);
    else conversationGrants.set(ownerOf(requester), [...grantedTo(requester), ...rules]);
  }

  function grantedTo(requester: Requester): string[] {
    const { runId } = requester;
    return runId === undefined ? (conversationGrants.get(ownerOf(requester)) ?? []) : runGrants.rules(runId);
  }

  function recheck(): void {
    for (const waiting of everyWaiting()) if (waiting.question.isSettled()) waiting.reply({ kind: 'settled' });
  }

  return {
    list: () => viewOf(groups),
    ask: (question, signal) => enqueue(groups, question, signal, clock.now(), changed),
    answer,
    recheck,
    grantedTo,
    forgetRun(id) {
      conversationGrants.delete(id);
      for (const waiting of everyWaiting()) {
        if (ownerOf(waiting.request.requester) === id) waiting.reply({ kind: 'denied' });
      }
    },
  };
}

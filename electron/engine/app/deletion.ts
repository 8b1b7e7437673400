import fs from 'node:fs/promises';
import { Problem } from '../../../shared/problem.ts';
import { runKey } from '../../../shared/protocol/kept-text.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { textOf } from '../agents/transcript.ts';
import type { Conversation } from '../chat/conversation.ts';
import { withoutRun } from '../chat/without-run.ts';
import { runDir } from '../runs/lifecycle/run-files.ts';
import { releaseSpace } from '../store/database.ts';
import { createKeptTexts } from '../store/kept-texts.ts';
import { createRunMentionStore } from '../store/run-mentions.ts';
import { removeSavedOutput } from '../tools/shell/saved-output.ts';
import { toolTarget } from '../tools/target.ts';
import type { Session } from './session.ts';
import { statusOf } from '../store/run-record.ts';
import { removeAttachments } from '../chat/attachments.ts';

/** How long a deletion waits for a reply that may be quoting the run. */
const REPLY_WAIT_MS = 5000;

export async function deleteRun(session: Session, runId: string, dropChanges: boolean): Promise<void> {
  const { db, runPorts: ports, runs, changes } = session.services;
  const run = runs.row(runId);
  if (!dropChanges && changes.hasPending(runId)) {
    throw new Problem('has-changes', 'This run holds changes that have not been applied. Review them first.');
  }
  await awaitReplies(session, run);
  ports.commit(() => {
    const stored = ports.runs.find(runId);
    if (stored && statusOf(stored.state) === 'running')
      throw new Problem('running', 'Stop the run before deleting it.');
    removeFromConversations(session, run);
    ports.runs.remove(runId);
    ports.transcripts.removeRun(runId);
    createKeptTexts(db, ports.publish).forgetUnder(runKey(runId));
    ports.models.ledger.forgetRun(runId);
  });
  ports.models.batches.review(runId);
  ports.publish(`run ${runId}`, () => ({ type: 'run.deleted', runId }));
  await changes.removeRun(runId);
  await fs.rm(runDir(ports.places, run), { recursive: true, force: true });
  await removeSavedOutput(ports.places, run.project);
  await releaseSpace(db);
}

export async function deleteConversation({ services, chat }: Session, id: string): Promise<void> {
  const { db, approvals, runPorts } = services;
  const root = services.rootOf({ conversationId: id });
  await chat.remove(id);
  if (root !== undefined)
    await Promise.all([removeAttachments(services.places, root, id), removeSavedOutput(services.places, root)]);
  approvals.forgetRun(id);
  runPorts.runs.forgetRequests(id);
  await releaseSpace(db);
}

/** Each conversation that holds something of the run's result, with its transcript as it would be without that. */
function revisionsFor({ services: { db, runPorts }, chat }: Session, run: RunRow) {
  return createRunMentionStore(db)
    .find(run.project, run.id)
    .flatMap(({ id, conversationId }) => {
      const revised = withoutRun(runPorts.transcripts.entries(id), run.id);
      return revised ? [{ ...revised, transcriptId: id, conversation: chat.conversation(conversationId) }] : [];
    });
}

async function awaitReplies(session: Session, run: RunRow): Promise<void> {
  const replies = revisionsFor(session, run).map(({ conversation }) => session.chat.replied(conversation.id));
  const { promise: timeUp, resolve } = Promise.withResolvers<void>();
  const cancel = session.services.clock.after(REPLY_WAIT_MS, resolve);
  await Promise.race([Promise.all(replies), timeUp]);
  cancel();
}

function removeFromConversations(session: Session, run: RunRow): void {
  const mentions = createRunMentionStore(session.services.db);
  const revisions = revisionsFor(session, run);
  // All are checked first, since a change is shown as soon as it is made.
  for (const { conversation } of revisions) requireNoReply(conversation);
  for (const { conversation, transcriptId, entries, replies } of revisions) {
    mentions.replaceEntries(transcriptId, entries);
    const uses = replies.flatMap(({ content }) => content.filter((block) => block.type === 'tool_use'));
    const shown = {
      texts: replies.map(({ content }) => textOf(content).trim()),
      targets: uses.map(({ name, input }) => toolTarget(name, input, run.project)),
    };
    for (const { id, at, kind } of mentions.unlist(conversation.id, shown, run.createdAt)) {
      const text = `This ${kind === 'tool' ? 'tool call' : 'reply'} was deleted with its run.`;
      const content = { kind: 'notice', level: 'info', text } as const;
      conversation.change({ id, at, content }, content);
    }
  }
}

/** A reply under way has its own copy of the transcript, and would go on sending the result. */
function requireNoReply(conversation: Conversation): void {
  conversation.requireFree();
  if (!conversation.replying) return;
  throw new Problem('busy', 'A conversation that holds this result is replying. Wait for it or stop it, then delete.');
}

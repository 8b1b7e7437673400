import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { firstLine } from '../../../shared/format.ts';
import type { ApprovalAnswer, ApprovalGroup, ApprovalRequest } from '../../../shared/protocol/approval.ts';
import { isLive } from '../../../shared/run-text.ts';
import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { useQuery } from '../../state/use-query.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { showRun } from '../../state/view-store.ts';
import { IconButton } from '../../ui/button.tsx';
import { Refusal } from '../../ui/notice.tsx';
import { Answers, AnswersForMany, type OnAnswer } from './answers.tsx';
import styles from './approval.module.css';
import { revealHidden } from './exact-lines.ts';
import { ExactText } from './exact-text.tsx';

const MAX_ARGS_SHOWN = 40;
const toTheSecond = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });

/** Two runs of one workflow are told apart by their arguments and by when they started. */
export function RunLink({ runId }: { runId: string }) {
  const run = useApp((state) => state.runs.get(runId));
  const hasTwin = useApp(({ runs }) =>
    runs.values().some((other) => other.id !== runId && other.name === run?.name && isLive(other)),
  );
  const args = useQuery('run.script', hasTwin ? { runId } : null).data?.args;
  if (!run) return null;
  return (
    <button type="button" className={styles.run} title={`Show run ${runId}`} onClick={() => showRun(runId)}>
      {run.name} {args && revealHidden(firstLine(args, MAX_ARGS_SHOWN))}
      {hasTwin && ` · started ${toTheSecond.format(run.createdAt)}`}
    </button>
  );
}

/**
 * Tracks the shown request by id, so that it stays while others come and go. When it is answered, the next is shown.
 */
function usePage(requests: ApprovalRequest[]) {
  const [page, setPage] = useState({ id: requests[0]?.id, index: 0 });
  const found = requests.findIndex(({ id }) => id === page.id);
  const index = found < 0 ? Math.min(page.index, requests.length - 1) : found;
  const show = (wanted: number) => setPage({ id: requests[wanted]?.id, index: wanted });
  if (page.id !== requests[index]?.id || page.index !== index) show(index);
  return { index, turn: (step: number) => show((index + step + requests.length) % requests.length) };
}

function Pager({ requests, index, turn }: { requests: ApprovalRequest[] } & ReturnType<typeof usePage>) {
  const requester = requests[index]?.requester;
  return (
    <div className={styles.pager} hidden={requests.length === 1 && requester?.runId === undefined}>
      <p title={requester?.label}>From {requester?.label}</p>
      {requests.length > 1 && (
        <>
          <IconButton label="Previous request" icon={ChevronLeft} onClick={() => turn(-1)} />
          <span>
            {index + 1} of {requests.length}
          </span>
          <IconButton label="Next request" icon={ChevronRight} onClick={() => turn(1)} />
        </>
      )}
    </div>
  );
}

function Detail({ kind, target, text }: ApprovalRequest['detail']) {
  return (
    <div className={styles.request} role="group" aria-label="What it would do" tabIndex={0}>
      {!text.includes(target) && <p className={styles.scope}>{revealHidden(target)}</p>}
      <ExactText text={text} diff={kind === 'diff'} />
    </div>
  );
}

interface CardProps {
  group: ApprovalGroup;
  onAnswered: (answer: ApprovalAnswer, count: number) => void;
}

/** It never takes focus, so a key meant for the composer can't answer it. */
export function ApprovalCard({ group, onAnswered }: CardProps) {
  const { requests } = group;
  const [comment, setComment] = useState('');
  const { error, submit } = useSubmit();
  const page = usePage(requests);
  const shown = requests[page.index];
  if (!shown) return null;

  const send: OnAnswer = (answer, answered) =>
    submit(async () => {
      const requestIds = answered.map(({ id }) => id);
      await call('approval.answer', { groupId: group.id, requestIds, answer, comment: comment.trim() || undefined });
      setComment('');
      onAnswered(answer, answered.length);
    });
  return (
    <article className={styles.card} aria-label={`Approval: ${group.title}`}>
      <p className={styles.title}>
        <b>{revealHidden(group.title)}</b>
        {group.caution && <em>{group.caution}</em>}
        {shown.requester.runId && <RunLink runId={shown.requester.runId} />}
      </p>
      <AnswersForMany requests={requests} onAnswer={send} />
      <Pager requests={requests} {...page} />
      <Detail key={shown.id} {...shown.detail} />
      <Refusal error={error} />
      <input
        type="text"
        aria-label="Comment for the model"
        placeholder="Comment for the model (optional)"
        value={comment}
        onChange={(event) => setComment(event.target.value)}
      />
      <Answers group={group} shown={shown} onAnswer={send} />
    </article>
  );
}

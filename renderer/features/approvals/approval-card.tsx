import { ChevronLeft, ChevronRight } from 'lucide-react';
import { type MouseEvent, useEffect, useState } from 'react';
import { countOf } from '../../../shared/format.ts';
import type { ApprovalAnswer, ApprovalGroup, ApprovalRequest } from '../../../shared/protocol/approval.ts';
import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { Button, IconButton } from '../../ui/button.tsx';
import { Refusal } from '../../ui/notice.tsx';
import styles from './approval.module.css';
import { revealHidden } from './exact-lines.ts';
import { ExactText } from './exact-text.tsx';

/** A card can appear under a click that was meant for something else. */
const ARMING_DELAY_MS = 400;
const NAMED_REQUESTERS = 2;

type OnAnswer = (answer: ApprovalAnswer) => void;

function requesters(requests: ApprovalRequest[]): string {
  const names = [...new Set(requests.map(({ requester }) => requester.label))];
  const more = names.length - NAMED_REQUESTERS;
  return names.slice(0, NAMED_REQUESTERS).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Each distinct command or diff in turn, with who asks for it. */
function Requests({ requests }: { requests: ApprovalRequest[] }) {
  const distinct = [...Map.groupBy(requests, ({ detail }) => `${detail.target}\n${detail.text}`).values()];
  const [page, setPage] = useState(0);
  const index = Math.min(page, distinct.length - 1);
  const alike = distinct[index] ?? [];
  const detail = alike[0]?.detail;
  if (!detail) return null;
  const who = requesters(alike);
  const targetIsShown = detail.text.includes(detail.target);
  const turn = (step: number) => () => setPage((index + step + distinct.length) % distinct.length);
  return (
    <>
      <div className={styles.pager} hidden={distinct.length === 1 && alike[0]?.requester.runId === undefined}>
        <p title={who}>From {who}</p>
        {distinct.length > 1 && (
          <>
            <IconButton label="Previous request" icon={ChevronLeft} onClick={turn(-1)} />
            <span>
              {index + 1} of {distinct.length}
            </span>
            <IconButton label="Next request" icon={ChevronRight} onClick={turn(1)} />
          </>
        )}
      </div>
      <div key={index} className={styles.request} role="group" aria-label="What it would do" tabIndex={0}>
        {!targetIsShown && <p className={styles.scope}>{revealHidden(detail.target)}</p>}
        <ExactText text={detail.text} diff={detail.kind === 'diff'} />
      </div>
    </>
  );
}

function useArmed(): boolean {
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(setArmed, ARMING_DELAY_MS, true);
    return () => clearTimeout(timer);
  }, []);
  return useApp((state) => state.connected) && armed;
}

/** What the answer between Once and Always lasts for. */
export const scopeOf = ({ requests }: ApprovalGroup) => (requests[0]?.requester.runId ? 'run' : 'conversation');

function Answers({ group, onAnswer }: { group: ApprovalGroup; onAnswer: OnAnswer }) {
  const { requests, rules } = group;
  const armed = useArmed();
  const forNow = `For this ${scopeOf(group)}`;
  // The second click of a double click lands on whichever card has moved up.
  const answerWith = (answer: ApprovalAnswer) => (event: MouseEvent) => event.detail < 2 && onAnswer(answer);
  return (
    <>
      <fieldset className={styles.answers} disabled={!armed} aria-label="Answer">
        <Button variant="primary" title={`Allow ${countOf(requests.length, 'request')}`} onClick={answerWith('once')}>
          Once
        </Button>
        {rules.length > 0 && <Button onClick={answerWith('run')}>{forNow}</Button>}
        {rules.length > 0 && <Button onClick={answerWith('always')}>Always</Button>}
        <Button variant="danger" onClick={answerWith('deny')}>
          Deny
        </Button>
      </fieldset>
      {rules.length > 0 && (
        <p className={styles.scope}>
          {forNow} and Always allow <code>{revealHidden(rules.join(', '))}</code>. Always lasts in this project until
          you revoke it in Settings.
        </p>
      )}
    </>
  );
}

/** It never takes focus, so a key meant for the composer can't answer it. */
export function ApprovalCard({ group, onAnswered }: { group: ApprovalGroup; onAnswered: OnAnswer }) {
  const { requests } = group;
  const [comment, setComment] = useState('');
  const { error, submit } = useSubmit();

  const runId = requests[0]?.requester.runId;
  const runName = useApp((state) => state.runs.get(runId ?? '')?.name);
  const send = (answer: ApprovalAnswer) => {
    const input = {
      groupId: group.id,
      requestIds: requests.map(({ id }) => id),
      answer,
      comment: comment.trim() || undefined,
    };
    submit(() =>
      call('approval.answer', input).then(() => {
        setComment('');
        onAnswered(answer);
      }),
    );
  };
  return (
    <article className={styles.card} aria-label={`Approval: ${group.title}`}>
      <p className={styles.title}>
        <b>{revealHidden(group.title)}</b>
        {group.caution && <em>{group.caution}</em>}
        <span>{[runName, requests.length > 1 && countOf(requests.length, 'request')].filter(Boolean).join(' · ')}</span>
      </p>
      <Requests requests={requests} />
      <Refusal error={error} />
      <input
        type="text"
        aria-label="Comment for the model"
        placeholder="Comment for the model (optional)"
        value={comment}
        onChange={(event) => setComment(event.target.value)}
      />
      <Answers group={group} onAnswer={send} />
    </article>
  );
}

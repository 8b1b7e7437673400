import { useEffect, useState, type MouseEvent } from 'react';
import { countOf } from '../../../shared/format.ts';
import type { ApprovalAnswer, ApprovalGroup, ApprovalRequest } from '../../../shared/protocol/approval.ts';
import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { Button } from '../../ui/button.tsx';
import { Notice } from '../../ui/notice.tsx';
import styles from './approval.module.css';
import { Disclosure } from './disclosure.tsx';
import { revealHidden } from './exact-lines.ts';
import { ExactText } from './exact-text.tsx';

/** A card can appear under a click that was meant for something else. */
const ARMING_DELAY_MS = 400;
const NAMED_REQUESTERS = 2;

function requesters(requests: ApprovalRequest[]): string {
  const names = [...new Set(requests.map(({ requester }) => requester.label))];
  const more = names.length - NAMED_REQUESTERS;
  return names.slice(0, NAMED_REQUESTERS).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Each distinct command or diff once, with who asks for it. */
function Requests({ requests }: { requests: ApprovalRequest[] }) {
  const distinct = [...Map.groupBy(requests, ({ detail }) => `${detail.target}\n${detail.text}`).values()];
  return (
    <div className={styles.requests}>
      {distinct.map((alike, index) => {
        const [first] = alike;
        if (!first) return null;
        const { target, text, kind } = first.detail;
        const who = requesters(alike);
        return (
          <Disclosure
            key={first.id}
            startOpen={index === 0}
            summary={
              <>
                <b title={who}>{who}</b> <span>{target !== who && revealHidden(target)}</span>
              </>
            }
          >
            <ExactText text={text} diff={kind === 'diff'} />
          </Disclosure>
        );
      })}
    </div>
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

/** It never takes focus, so a key meant for the composer can't answer it. */
export function ApprovalCard({
  group,
  onAnswered,
}: {
  group: ApprovalGroup;
  onAnswered: (answer: ApprovalAnswer) => void;
}) {
  const { requests, rules } = group;
  const [comment, setComment] = useState('');
  const { error, submit } = useSubmit();
  const armed = useArmed();
  const runId = requests[0]?.requester.runId;
  const runName = useApp((state) => state.runs.get(runId ?? '')?.name);
  const answerWith = (answer: ApprovalAnswer) => (event: MouseEvent) => {
    // The second click of a double click lands on whichever card has moved up.
    if (event.detail > 1) return;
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
      {error && (
        <Notice tone="error" alert>
          {error}
        </Notice>
      )}
      <input
        type="text"
        aria-label="Comment for the model"
        placeholder="Comment for the model (optional)"
        value={comment}
        onChange={(event) => setComment(event.target.value)}
      />
      <fieldset className={styles.answers} disabled={!armed} aria-label="Answer">
        <Button variant="primary" title={`Allow ${countOf(requests.length, 'request')}`} onClick={answerWith('once')}>
          Once
        </Button>
        {rules.length > 0 && (
          <Button onClick={answerWith('run')}>{runId ? 'For this run' : 'For this conversation'}</Button>
        )}
        {rules.length > 0 && <Button onClick={answerWith('always')}>Always</Button>}
        <Button variant="danger" onClick={answerWith('deny')}>
          Deny
        </Button>
      </fieldset>
      {rules.length > 0 && (
        <p className={styles.scope}>
          The middle two allow <code>{revealHidden(rules.join(', '))}</code>. Always lasts in this project until you
          revoke it in Settings.
        </p>
      )}
    </article>
  );
}

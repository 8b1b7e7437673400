import { type KeyboardEvent, type MouseEvent, useEffect, useState } from 'react';
import type { ApprovalAnswer, ApprovalGroup, ApprovalRequest } from '../../../shared/protocol/approval.ts';
import { useApp } from '../../state/app-store.ts';
import { Button } from '../../ui/button.tsx';
import styles from './approval.module.css';
import { revealHidden } from './exact-lines.ts';

/** A new request ignores clicks for this long, since it may appear under a click that was meant for something else. */
const ARMING_DELAY_MS = 400;
/** A request must be on the card this long before "Allow all" and "Deny all" include it. */
const JOINING_DELAY_MS = 1000;

export type OnAnswer = (answer: ApprovalAnswer, requests: ApprovalRequest[]) => void;

/** The second click of a double click, like a key that is held down, would land on the next request. */
export const onePress = (act: () => void) => ({
  onClick: (event: MouseEvent) => event.detail < 2 && act(),
  onKeyDown: (event: KeyboardEvent) => event.repeat && event.key === 'Enter' && event.preventDefault(),
});

export function useArmed(requestId: string): boolean {
  const [armedId, setArmedId] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(setArmedId, ARMING_DELAY_MS, requestId);
    return () => clearTimeout(timer);
  }, [requestId]);
  return useApp((state) => state.connected) && armedId === requestId;
}

/** The label of the middle answer, which says how long its grant lasts. */
export const scopeOf = ({ requests }: ApprovalGroup) => (requests[0]?.requester.runId ? 'run' : 'conversation');

/** Once and Deny answer `shown` alone. The buttons are never `disabled`, so that they keep the focus between requests. */
export function Answers({
  group,
  shown,
  onAnswer,
}: {
  group: ApprovalGroup;
  shown: ApprovalRequest;
  onAnswer: OnAnswer;
}) {
  const { rules } = group;
  const armed = useArmed(shown.id);
  const forNow = `For this ${scopeOf(group)}`;
  const answering = (answer: ApprovalAnswer) => ({
    'aria-disabled': !armed,
    ...onePress(() => armed && onAnswer(answer, [shown])),
  });
  return (
    <>
      <fieldset className={styles.answers} aria-label="Answer">
        <Button variant="primary" title="Allow the request that is shown" {...answering('once')}>
          Once
        </Button>
        {rules.length > 0 && <Button {...answering('run')}>{forNow}</Button>}
        {rules.length > 0 && <Button {...answering('always')}>Always</Button>}
        <Button variant="danger" title="Deny the request that is shown" {...answering('deny')}>
          Deny
        </Button>
      </fieldset>
      {rules.length > 0 && (
        <p className={styles.scope}>
          {forNow} and Always allow <code>{revealHidden(rules.join(', '))}</code>. Always lasts in this project, until
          revoked in Settings.
        </p>
      )}
    </>
  );
}

/** The ids that were on the card a moment ago. */
function useEarlierIds(requests: ApprovalRequest[]): Set<string> {
  const ids = requests.map(({ id }) => id).join();
  const [earlier, setEarlier] = useState('');
  // No timer is cancelled by the next change, or a steady stream of requests would keep all of them out.
  useEffect(() => void setTimeout(setEarlier, JOINING_DELAY_MS, ids), [ids]);
  return new Set(earlier.split(','));
}

/**
 * The "Allow all" and "Deny all" buttons. They exclude requests that just arrived, or that arrive while the buttons are
 * hovered or focused.
 */
export function AnswersForMany({ requests, onAnswer }: { requests: ApprovalRequest[]; onAnswer: OnAnswer }) {
  const connected = useApp((state) => state.connected);
  const earlier = useEarlierIds(requests);
  const [frozen, setFrozen] = useState<Set<string> | null>(null);
  const covered = requests.filter(({ id }) => (frozen ?? earlier).has(id));
  if (covered.length < 2) {
    if (frozen) setFrozen(null);
    return null;
  }
  const freeze = () => setFrozen(frozen ?? earlier);
  const release = () => setFrozen(null);
  const which = `${covered.length === requests.length ? 'all' : 'the first'} ${covered.length}`;
  return (
    <fieldset
      className={styles.many}
      disabled={!connected}
      aria-label="Answer many"
      onPointerEnter={freeze}
      onPointerLeave={release}
      onFocus={freeze}
      onBlur={release}
    >
      <Button {...onePress(() => onAnswer('once', covered))}>Allow {which}</Button>
      <Button {...onePress(() => onAnswer('deny', covered))}>Deny {which}</Button>
    </fieldset>
  );
}

import { Code, Hand } from 'lucide-react';
import { useState } from 'react';
import { parseCapUsd, parseUsd } from '../../../shared/money.ts';
import type { LaunchAnswer, LaunchCard } from '../../../shared/protocol/launch.ts';
import { useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { useKeptText } from '../../state/kept-text.ts';
import { useSubmit } from '../../state/use-submit.ts';
import { focusComposer } from '../../state/view-store.ts';
import { Button } from '../../ui/button.tsx';
import { Refusal } from '../../ui/notice.tsx';
import { Badge, Hint } from '../../ui/text.tsx';
import { LaunchAccess, tickedRules } from './launch-access.tsx';
import { LaunchCost } from './launch-cost.tsx';
import { LaunchOptions } from './launch-options.tsx';
import { LaunchPlan } from './launch-plan.tsx';
import { LaunchWarnings } from './launch-warnings.tsx';
import styles from './launch.module.css';
import { ScriptDialog } from './script-dialog.tsx';
import { type Choices, useChoices } from './use-choices.ts';

const PILOT_SIZE = 3;
const ALWAYS_KEEPS = 'Later launches start unasked, with the cap, models, economy and reuse that you chose here';
const UNAPPLIED = 'Your edits to the script are not on this card yet. Open View script to apply or discard them.';

async function sendAnswer(
  card: LaunchCard,
  answer: LaunchAnswer['answer'],
  choices: Choices,
  pilot?: number,
): Promise<void> {
  const launchId = card.id;
  const comment = choices.comment.trim() || undefined;
  if (answer === 'deny') return call('launch.answer', { launchId, answer, comment });
  const capUsd = parseCapUsd(choices.cap);
  const saveTo = answer === 'always' ? choices.saveTo : undefined;
  return call('launch.answer', {
    pilot,
    launchId,
    answer,
    comment,
    capUsd,
    allowEdits: choices.allowEdits,
    reuse: choices.reuse,
    economy: choices.economy,
    permissions: tickedRules(card, choices),
    saveTo,
  });
}

function Heading({ card }: { card: LaunchCard }) {
  const origin = card.relaunch ? 'relaunch' : (card.file?.source ?? 'new');
  return (
    <>
      <div className={styles.heading}>
        <Hand size={16} aria-hidden />
        <h2>{card.meta.name}</h2>
        {card.edited && <Badge>edited by you</Badge>}
        <small>
          {origin}
          {card.meta.runsOnlyHere && ' · runs only in Fanout'}
        </small>
      </div>
      <p className={styles.description}>{card.meta.description}</p>
    </>
  );
}

interface AnswersProps {
  busy: boolean;
  canApprove: boolean;
  onView: () => void;
  /** The run may have more agents than a pilot would. */
  offersPilot: boolean;
  onAnswer: (answer: LaunchAnswer['answer'], pilot?: number) => void;
}

function Answers({ busy, canApprove, offersPilot, onView, onAnswer }: AnswersProps) {
  return (
    <fieldset className={styles.answers} disabled={busy}>
      <Button variant="primary" disabled={!canApprove} onClick={() => onAnswer('once')}>
        Once
      </Button>
      {offersPilot && (
        <Button disabled={!canApprove} onClick={() => onAnswer('once', PILOT_SIZE)}>
          Try {PILOT_SIZE} first
        </Button>
      )}
      <Button disabled={!canApprove} title={ALWAYS_KEEPS} onClick={() => onAnswer('always')}>
        Always
      </Button>
      <Button variant="quiet" icon={Code} onClick={onView}>
        View script
      </Button>
      <Button variant="danger" onClick={() => onAnswer('deny')}>
        Deny
      </Button>
    </fieldset>
  );
}

/** It is not a form and never takes the focus, so a stray Enter can't approve it. */
export function LaunchCardView({ card }: { card: LaunchCard }) {
  const connected = useApp((state) => state.connected);
  const { choices, choose } = useChoices(card);
  const [typedScript] = useKeptText(`${card.keptKey}script`);
  const [viewing, setViewing] = useState(false);
  const { busy, error, submit } = useSubmit();
  const unapplied = !viewing && typedScript !== null && typedScript !== card.script;
  const answer = (given: LaunchAnswer['answer'], pilot?: number) =>
    submit(() => sendAnswer(card, given, choices, pilot).then(focusComposer));
  return (
    <fieldset className={styles.card} aria-label={`Approve ${card.meta.name}`} disabled={!connected}>
      <Heading card={card} />
      <dl className={styles.facts}>
        <LaunchPlan card={card} />
        <LaunchAccess card={card} choices={choices} choose={choose} />
        <LaunchCost card={card} choices={choices} choose={choose} />
      </dl>
      <LaunchWarnings card={card} capUsd={parseUsd(choices.cap)} />
      <LaunchOptions card={card} choices={choices} choose={choose} />
      <Refusal error={error ?? (unapplied ? UNAPPLIED : card.editorFault)} />
      <div className={styles.footer}>
        <Answers
          busy={busy}
          canApprove={!unapplied}
          offersPilot={!card.forecast.exact || card.forecast.agents > PILOT_SIZE}
          onView={() => setViewing(true)}
          onAnswer={answer}
        />
        <Hint>Always covers this exact script in this project. Settings can revoke it.</Hint>
      </div>
      <ScriptDialog card={card} open={viewing} onClose={() => setViewing(false)} />
    </fieldset>
  );
}

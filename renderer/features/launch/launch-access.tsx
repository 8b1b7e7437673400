import type { PermissionMode } from '../../../shared/protocol/approval.ts';
import type { LaunchCard } from '../../../shared/protocol/launch.ts';
import { useConversation } from '../../state/chat-store.ts';
import { Disclosure } from '../../ui/disclosure.tsx';
import { Check } from '../../ui/field.tsx';
import { revealHidden } from '../approvals/exact-lines.ts';
import { Fact } from './fact.tsx';
import styles from './launch.module.css';
import type { CardProps, Choices } from './use-choices.ts';

export const EDIT_PROJECT_RULE = 'Edit(./**)';

const ASKS = 'Asks before anything else that no rule allows.';
const BEYOND_THE_RULES: Record<PermissionMode, string> = {
  default: ASKS,
  acceptEdits: ASKS,
  plan: 'Plan mode denies every change.',
  auto: 'A model reviews anything else in your place.',
  dontAsk: 'Anything else that no rule allows is denied.',
  bypassPermissions: 'Commands run without asking too.',
};

export const tickedRules = ({ forecast }: LaunchCard, { unticked }: Choices) =>
  forecast.permissions.filter((rule) => !unticked.includes(rule));

function reachText(card: LaunchCard, choices: Choices, mode: PermissionMode): string {
  const rules = [...card.grants, ...tickedRules(card, choices), ...(choices.allowEdits ? [EDIT_PROJECT_RULE] : [])];
  const editsFreely = mode === 'acceptEdits' || mode === 'bypassPermissions' || rules.includes(EDIT_PROJECT_RULE);
  // The rehearsal may have missed an agent that writes, so leave to edit is named even where the plan only reads.
  if (editsFreely && mode !== 'plan') return 'Can edit the project without asking';
  if (rules.length > 0) return 'Reads the project, and has the rules below';
  return card.forecast.onlyReads ? 'Only reads' : 'Reads the project';
}

function Commands({ commands }: { commands: string[] }) {
  if (commands.length === 0) return null;
  const shown = commands.map(revealHidden);
  const summary = (
    <>
      <small>Commands</small> <span>{shown.join(', ')}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      <pre className={styles.code} role="group" aria-label="Commands" tabIndex={0}>
        {shown.join('\n')}
      </pre>
    </Disclosure>
  );
}

/** What the run may touch. Nothing that approving would grant is ever folded away. */
export function LaunchAccess({ card, choices, choose }: CardProps) {
  const mode = useConversation()?.mode ?? 'default';
  const { permissions, commands } = card.forecast;
  const others = (rule: string) => choices.unticked.filter((each) => each !== rule);
  return (
    <Fact name="Access">
      <p>
        <strong>{reachText(card, choices, mode)}</strong>
        <small>{BEYOND_THE_RULES[mode]}</small>
      </p>
      {card.grants.length > 0 && <p>Also allows {revealHidden(card.grants.join(', '))}, for this run</p>}
      {permissions.map((rule) => (
        <Check
          key={rule}
          label={`Allow ${revealHidden(rule)} for this run`}
          checked={!choices.unticked.includes(rule)}
          onChange={(isTicked) => choose({ unticked: isTicked ? others(rule) : [...others(rule), rule] })}
        />
      ))}
      <Commands commands={commands} />
    </Fact>
  );
}

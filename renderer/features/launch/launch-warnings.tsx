import { TriangleAlert } from 'lucide-react';
import type { LaunchCard } from '../../../shared/protocol/launch.ts';
import styles from './launch.module.css';

const MAX_HIDDEN_SHOWN = 8;
const GRANTS_ALL =
  'Auto mode asks only this once: approving, even with Once, lets every later workflow in this project start unasked in auto mode. Settings can revoke that.';

/** A relaunch is left out: its estimate counts agents that will be reused at no cost. */
function capWarnings({ forecast: { usd }, relaunch }: LaunchCard, capUsd: number | undefined): string[] {
  if (!usd || !capUsd || capUsd >= usd.high || (relaunch && relaunch.reused > 0)) return [];
  const [where, odds] = capUsd < usd.low ? ['the estimate', 'will probably'] : ['the top of the estimate', 'may'];
  return [`The cap is below ${where}, so the run ${odds} pause before it finishes.`];
}

export function LaunchWarnings({ card, capUsd }: { card: LaunchCard; capUsd: number | undefined }) {
  const { forecast, hiddenCharacters, grantsAll } = card;
  const hidden = hiddenCharacters
    .slice(0, MAX_HIDDEN_SHOWN)
    .map(({ line, codePoint }) => `${codePoint} on line ${line}`);
  if (hiddenCharacters.length > hidden.length) hidden.push(`and ${hiddenCharacters.length - hidden.length} more`);
  const warnings = [
    ...(grantsAll ? [GRANTS_ALL] : []),
    ...capWarnings(card, capUsd),
    ...(hidden.length > 0
      ? [`The script holds invisible or direction-changing characters: ${hidden.join(', ')}.`]
      : []),
    ...forecast.warnings,
  ];
  if (warnings.length === 0) return null;
  return (
    <ul className={styles.warnings} aria-label="Warnings">
      {warnings.map((warning) => (
        <li key={warning}>
          <TriangleAlert size={16} aria-hidden />
          {warning}
        </li>
      ))}
    </ul>
  );
}

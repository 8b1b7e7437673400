import { eachText } from '../../../shared/forecast-text.ts';
import type { LaunchCard } from '../../../shared/protocol/launch.ts';
import { Fact } from './fact.tsx';
import styles from './launch.module.css';

/** As JSON would write it, so that an invisible character in the arguments can be seen. */
function escaped(character: string): string {
  return character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** "12 agents" and "3 agents per finding", from the forecast's "12" and "3 per finding". */
function agentsText(count: string): string {
  if (count === 'none') return '';
  return count.replace(/([\d,]+)( or more)?(?= per |$)/, (number) => `${number} agent${number === '1' ? '' : 's'}`);
}

export function LaunchPlan({ card: { forecast, args } }: { card: LaunchCard }) {
  if (forecast.phases.length === 0 && args === null) return null;
  return (
    <Fact name="Plan">
      <ol className={styles.phases} aria-label="Phases">
        {forecast.phases.map((phase) => (
          <li key={phase.title}>
            <strong>{phase.title}</strong>
            <span title={phase.detail}>{phase.detail}</span>
            <p>
              {agentsText(phase.count)}
              {phase.usdEach && <small>{eachText(phase)}</small>}
            </p>
          </li>
        ))}
      </ol>
      {args !== null && (
        <pre className={styles.code} role="group" aria-label="Arguments" tabIndex={0}>
          {args.replace(/\p{Cf}/gu, escaped)}
        </pre>
      )}
    </Fact>
  );
}

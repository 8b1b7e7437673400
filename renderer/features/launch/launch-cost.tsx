import { costText, inBatches } from '../../../shared/forecast-text.ts';
import { countOf } from '../../../shared/format.ts';
import { changeLines, offerText } from '../../../shared/reuse-text.ts';
import { previewText } from '../../../shared/run-text.ts';
import { Check } from '../../ui/field.tsx';
import { MoneyInput } from '../../ui/money-field.tsx';
import { Fact } from './fact.tsx';
import styles from './launch.module.css';
import type { CardProps } from './use-choices.ts';

const MAX_CHANGES_SHOWN = 3;

export function LaunchCost({ card: { forecast, relaunch, reuse }, choices, choose }: CardProps) {
  const reused = relaunch?.reused ?? (choices.reuse ? reuse?.reused : 0);
  const terms = [
    `${forecast.exact ? '' : 'At least '}${countOf(forecast.agents, 'agent')}`,
    reused && 'priced before reuse',
    choices.economy && 'at best, in batches',
    forecast.accounts.length > 0 && `paid by ${forecast.accounts.join(', ')}`,
  ];
  const changes = reuse && choices.reuse ? changeLines(reuse).slice(0, MAX_CHANGES_SHOWN) : [];
  return (
    <Fact name="Cost">
      <div className={styles.cost}>
        <p>
          <strong>{costText(choices.economy ? inBatches(forecast) : forecast) ?? 'Price unknown'}</strong>
          {forecast.large && <em>Large workflow</em>}
          <small>{terms.filter(Boolean).join(' · ')}</small>
        </p>
        <label title="The run pauses when it has spent this much">
          Cap $
          <MoneyInput aria-label="Cap in dollars" value={choices.cap} onChange={(cap) => choose({ cap })} />
        </label>
      </div>
      {relaunch && <p>{previewText(relaunch)}</p>}
      {reuse && (
        <Check
          label={`Use earlier results: ${offerText(reuse)}`}
          checked={choices.reuse}
          onChange={(isOn) => choose({ reuse: isOn })}
        />
      )}
      {changes.map((line) => (
        <small key={line}>{line}</small>
      ))}
    </Fact>
  );
}

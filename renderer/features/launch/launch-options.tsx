import { economyText, tokensText } from '../../../shared/forecast-text.ts';
import { formatTokens } from '../../../shared/format.ts';
import type { LaunchCard } from '../../../shared/protocol/launch.ts';
import type { ModelChoice } from '../../../shared/protocol/model.ts';
import { batchesOf } from '../../../shared/providers.ts';
import { useApp } from '../../state/app-store.ts';
import { Disclosure } from '../../ui/disclosure.tsx';
import { Check } from '../../ui/field.tsx';
import { PathText } from '../../ui/text.tsx';
import { ModelSelect } from '../accounts/model-select.tsx';
import { Fact } from './fact.tsx';
import { EDIT_PROJECT_RULE } from './launch-access.tsx';
import styles from './launch.module.css';
import { type CardProps, usePhaseModels } from './use-choices.ts';

const modelsText = (models: string[]) => models.map((model) => model.replace(/^claude-/, '')).join(', ');

function PhaseModels({ card }: { card: LaunchCard }) {
  const [phaseModels, setPhaseModels] = usePhaseModels(card);
  const chosen = new Map(Object.entries(phaseModels));
  const phases = card.forecast.phases.filter(({ exact, agents }) => !exact || agents > 0);
  function choose(title: string, model: ModelChoice | null): void {
    const others = [...chosen].filter(([other]) => other !== title);
    setPhaseModels(Object.fromEntries(model ? [...others, [title, model]] : others));
  }
  if (phases.length === 0) return null;
  return (
    <Fact name="Models">
      {phases.map((phase) => (
        <div key={phase.title} className={styles.model}>
          {phase.title}
          <ModelSelect
            label={`Model for ${phase.title}`}
            value={chosen.get(phase.title) ?? null}
            emptyLabel={(!chosen.has(phase.title) && modelsText(phase.models)) || 'As the script says'}
            onChange={(model) => choose(phase.title, model)}
          />
        </div>
      ))}
    </Fact>
  );
}

/** Offered only where every account that pays has batches. A choice that was made stays in view, so it can be undone. */
function Economy({ card: { forecast }, choices, choose }: CardProps) {
  const accounts = useApp((state) => state.accounts);
  const payers = accounts.filter(({ name }) => forecast.accounts.includes(name));
  if (!choices.economy && (payers.length === 0 || !payers.every(batchesOf))) return null;
  const price = economyText(forecast);
  return (
    <Fact name="Economy">
      <Check
        label={`Use batches: as little as ${price}`}
        checked={choices.economy}
        onChange={(economy) => choose({ economy })}
      />
      <small>Each turn waits up to 24 hours, usually under one. Long agents go live where that costs less.</small>
    </Fact>
  );
}

function Edits({ card: { forecast }, choices, choose }: CardProps) {
  if (!choices.allowEdits && (forecast.onlyReads || forecast.permissions.includes(EDIT_PROJECT_RULE))) return null;
  return (
    <Fact name="Edits">
      <Check
        label="Let agents edit files without asking"
        checked={choices.allowEdits}
        onChange={(allowEdits) => choose({ allowEdits })}
      />
    </Fact>
  );
}

function Saving({ card: { file }, choices, choose }: CardProps) {
  if (file?.source === 'bundled') return null;
  return (
    <Fact name="Script">
      {file ? (
        <PathText path={file.path} />
      ) : (
        <select
          aria-label="Save the script when approving for good"
          value={choices.saveTo ?? ''}
          onChange={({ target }) =>
            choose({ saveTo: (['project', 'personal'] as const).find((to) => to === target.value) })
          }
        >
          <option value="">With Always: don’t save</option>
          <option value="project">With Always: save to the project</option>
          <option value="personal">With Always: save for me</option>
        </select>
      )}
    </Fact>
  );
}

/** What most launches leave alone. It starts open if any of it was changed, as on a card that comes back after a reload. */
export function LaunchOptions(props: CardProps) {
  const { card, choices, choose } = props;
  const { forecast, budgetTokens } = card;
  const isChanged = [choices.economy, choices.allowEdits, choices.saveTo, choices.comment].some(Boolean);
  const models = modelsText([...new Set(forecast.phases.flatMap((phase) => phase.models))]);
  const summary = (
    <>
      <b>Options</b> <span>{models}</span>
    </>
  );
  return (
    <Disclosure summary={summary} startOpen={isChanged || Object.keys(card.phaseModels).length > 0}>
      <dl className={styles.facts}>
        <PhaseModels card={card} />
        <Economy {...props} />
        <Edits {...props} />
        <Saving {...props} />
        <Fact name="Comment">
          <input
            aria-label="Comment for the model"
            placeholder="Goes to the model with your answer"
            value={choices.comment}
            onChange={({ target }) => choose({ comment: target.value })}
          />
        </Fact>
        <Fact name="Estimate">
          <p>
            {tokensText(forecast)}
            {budgetTokens !== null && `, with a budget of ${formatTokens(budgetTokens)} output tokens`}
            <small>A workflow can use many more tokens than a conversation. {forecast.basis}</small>
          </p>
        </Fact>
      </dl>
    </Disclosure>
  );
}

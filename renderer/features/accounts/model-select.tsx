import type { ModelChoice } from '../../../shared/protocol/model.ts';
import { useApp } from '../../state/app-store.ts';
import { ALIAS_LABELS, choicesOf } from '../../ui/choice-label.ts';

interface ModelSelectProps {
  label: string;
  id?: string;
  value: ModelChoice | null;
  onChange: (value: ModelChoice | null) => void;
  /** Offers `null` under this name. */
  emptyLabel?: string;
}

const ALIASES = choicesOf(ALIAS_LABELS);

const keyOf = (choice: ModelChoice) => (choice.account ? `${choice.model} on ${choice.account}` : choice.model);

/** Each alias on the chosen account, then on each of the others. */
export function ModelSelect({ label, id, value, onChange, emptyLabel }: ModelSelectProps) {
  const accounts = useApp((state) => state.accounts);
  const others = accounts.filter(({ chosen }) => !chosen).map(({ name }) => name);
  const choices: ModelChoice[] = [undefined, ...others].flatMap((account) =>
    ALIASES.map((model) => ({ model, account })),
  );
  if (value && !choices.some((choice) => keyOf(choice) === keyOf(value))) choices.unshift(value);

  function nameOf({ model, account }: ModelChoice): string {
    const alias = ALIASES.find((name) => name === model);
    const payer = accounts.find(({ name, chosen }) => (account ? name === account : chosen));
    const mapped = alias && payer?.models[alias];
    return `${alias ? ALIAS_LABELS[alias] : model}${mapped ? ` (${mapped})` : ''}${account ? ` on ${account}` : ''}`;
  }

  return (
    <select
      id={id}
      aria-label={label}
      value={value ? keyOf(value) : ''}
      onChange={({ target }) => onChange(choices.find((choice) => keyOf(choice) === target.value) ?? null)}
    >
      {(emptyLabel || !value) && <option value="">{emptyLabel ?? 'Choose a model'}</option>}
      {choices.map((choice) => (
        <option key={keyOf(choice)} value={keyOf(choice)}>
          {nameOf(choice)}
        </option>
      ))}
    </select>
  );
}

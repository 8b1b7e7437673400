import { useState } from 'react';
import type { LaunchAnswer, LaunchCard } from '../../../shared/protocol/launch.ts';
import { applyEvents, useApp } from '../../state/app-store.ts';
import { call } from '../../state/connection.ts';
import { useKeptText } from '../../state/kept-text.ts';
import { orToast } from '../../state/toasts.ts';

export interface Choices {
  cap: string;
  allowEdits: boolean;
  reuse: boolean;
  economy: boolean;
  /** The rules that the script asks for and the user withholds. */
  unticked: string[];
  comment: string;
  saveTo?: LaunchAnswer['saveTo'];
}

interface ChoiceProps {
  choices: Choices;
  choose: (change: Partial<Choices>) => void;
}

export interface CardProps extends ChoiceProps {
  card: LaunchCard;
}

/** What the user has filled in on a card. It is kept until the card is answered. */
export function useChoices(card: LaunchCard): ChoiceProps {
  const [json, keep] = useKeptText(`${card.keptKey}choices`);
  const changed: Partial<Choices> = JSON.parse(json ?? '{}');
  return {
    choices: {
      cap: String(card.capUsd),
      allowEdits: false,
      reuse: true,
      economy: false,
      unticked: [],
      comment: '',
      ...changed,
    },
    choose: (change) => keep(JSON.stringify({ ...changed, ...change })),
  };
}

/** Each phase's model as last chosen. The card itself lags while it is priced, and a second change must not undo the first. */
export function usePhaseModels(card: LaunchCard) {
  type PhaseModels = LaunchCard['phaseModels'];
  const [pending, setPending] = useState<PhaseModels | null>(null);
  async function revise(phaseModels: PhaseModels): Promise<void> {
    setPending(phaseModels);
    try {
      const revised = await call('launch.revise', { launchId: card.id, phaseModels });
      const launches = useApp.getState().launches.map((other) => (other.id === card.id ? revised : other));
      applyEvents([{ type: 'launches.updated', launches }]);
    } finally {
      setPending((newest) => (newest === phaseModels ? null : newest));
    }
  }
  return [pending ?? card.phaseModels, (phaseModels: PhaseModels) => orToast(revise(phaseModels))] as const;
}

import type { PermissionMode } from '../../shared/protocol/approval.ts';
import type { Effort, MODEL_ALIASES } from '../../shared/protocol/model.ts';

export type Alias = (typeof MODEL_ALIASES)[number];

// These list the protocol's values again so that the page needn't load zod. The types keep them complete.
export const ALIAS_LABELS: Record<Alias, string> = { haiku: 'Haiku', sonnet: 'Sonnet', opus: 'Opus', fable: 'Fable' };

export const EFFORT_LABELS: Record<Effort, string> = {
  low: 'Low',
  medium: 'Medium',
  high: 'High',
  xhigh: 'Extra high',
  max: 'Max',
};

export const MODE_LABELS: Record<PermissionMode, string> = {
  default: 'Ask first',
  acceptEdits: 'Accept edits',
  plan: 'Plan only',
  auto: 'Auto',
  dontAsk: 'Refuse, don’t ask',
  bypassPermissions: 'Bypass permissions',
};

export const choicesOf = <Choice extends string>(labels: Record<Choice, string>) => Object.keys(labels) as Choice[];

const LABELS = new Map(Object.entries({ ...EFFORT_LABELS, ...MODE_LABELS, '5m': '5 minutes', '1h': '1 hour' }));

/** How a value that is written in settings files reads on the screen. */
export function choiceLabel(value: string): string {
  return LABELS.get(value) ?? value.charAt(0).toUpperCase() + value.slice(1);
}

import { hash } from 'node:crypto';
import { z } from 'zod';
import { conversationKey } from '../../../../shared/protocol/kept-text.ts';
import type { LaunchCard } from '../../../../shared/protocol/launch.ts';
import { ModelChoice } from '../../../../shared/protocol/model.ts';
import type { KeptTexts } from '../../store/kept-texts.ts';
import { type Proposal, revised } from './proposal.ts';

export const Edits = z.object({ script: z.string(), phaseModels: z.record(z.string(), ModelChoice) });

/**
 * The same whenever the same launch is proposed in the same conversation, so a withdrawn card's edits are found again.
 * Two such cards that wait at once are numbered.
 */
export function keptKeyOf({ conversation, plan, from, request }: Proposal, waiting: LaunchCard[]): string {
  const launch = hash(
    'sha256',
    JSON.stringify([plan.script.hash, plan.argsJson, from, request?.capUsd, request?.model]),
  );
  for (let copy = 1; ; copy++) {
    const key = `${conversationKey(conversation.id)}card:${launch}:${copy}:`;
    if (!waiting.some(({ keptKey }) => keptKey === key)) return key;
  }
}

export function keepEdits(texts: KeptTexts, { keptKey, script, phaseModels }: LaunchCard): void {
  texts.keep(`${keptKey}edits`, JSON.stringify({ script, phaseModels }));
}

export function withKeptEdits(proposal: Proposal, keptKey: string): Proposal {
  const json = proposal.conversation.context.keptTexts.find(`${keptKey}edits`);
  if (json === undefined) return proposal;
  const { script, phaseModels } = Edits.parse(JSON.parse(json));
  return revised(proposal, { phaseModels, ...(script !== proposal.plan.script.source && { script }) });
}

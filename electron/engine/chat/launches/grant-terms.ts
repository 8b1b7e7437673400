import type { GrantTerms } from '../../store/grants.ts';
import type { Proposal } from './proposal.ts';

export function termsOf({ conversation, plan }: Proposal, reuse: boolean | undefined): GrantTerms {
  const { capUsd, phaseModels, model, modelChosen, economy } = plan;
  const defaultCapUsd = conversation.project.config.settings().runCapUsd;
  return {
    capUsd,
    defaultCapUsd,
    phaseModels,
    ...(modelChosen && { model }),
    ...(economy && { economy }),
    ...(reuse && { reuse }),
  };
}

/** Gives a launch the cap, models and reuse of its Always grant, except where the user has chosen others for it. */
export function withGrantTerms(proposal: Proposal, terms: GrantTerms | undefined): Proposal {
  const { conversation, plan, request, from } = proposal;
  if (!terms || from !== undefined) return proposal;
  const { runCapUsd } = conversation.project.config.settings();
  // A default that was lowered after the grant wins, since the user chose it later.
  const grantedUsd = runCapUsd < terms.defaultCapUsd ? Math.min(runCapUsd, terms.capUsd) : terms.capUsd;
  const models = { phaseModels: terms.phaseModels, ...(terms.model && { model: terms.model, modelChosen: true }) };
  // On the command line, earlier results are reused only with `--reuse`, whatever the grant says.
  const reuse = terms.reuse && conversation.context.isWindow && { reuse: {} };
  return {
    ...proposal,
    plan: {
      ...plan,
      ...reuse,
      ...(!request?.model && models),
      economy: terms.economy,
      capUsd: request?.capUsd ?? grantedUsd,
    },
  };
}

import type { ModelChoice } from '../../shared/protocol/model.ts';
import { argsToJson } from '../script/args.ts';
import type { Conversation } from './conversation.ts';
import { budgetIn, refuseWithoutSearch, savedSource } from './launch-plan.ts';
import type { Launches } from './launches.ts';
import { propose } from './proposal.ts';
import type { Outcome } from './waiting-card.ts';
import { outcomeText } from './workflow-tool.ts';

export interface DirectLaunch {
  name: string;
  args?: string;
  model?: ModelChoice;
  capUsd?: number;
  rehearse?: boolean;
  /** The command as the user typed it, if they did. */
  typed?: string;
}

export interface Launcher {
  conversation: Conversation;
  launches: Launches;
  /** Fires when the conversation is closed or deleted. */
  closing: AbortSignal;
}

/** Launches a saved workflow with no help from the model, which hears of it with its next turn. */
export async function launchDirectly(
  { conversation, launches, closing }: Launcher,
  launch: DirectLaunch,
): Promise<void> {
  const { name, model, capUsd, typed } = launch;
  const args = launch.args?.trim() ? launch.args : undefined;
  const userRequest = typed ?? `/${name} ${args ?? ''}`.trim();
  const proposal = propose(conversation, savedSource(conversation.project.config, name), {
    argsJson: argsToJson(args),
    userRequest,
    budgetTokens: budgetIn(typed ?? ''),
    ...(model && { model }),
    ...(capUsd !== undefined && { capUsd }),
  });
  if (!launch.rehearse) refuseWithoutSearch(proposal.plan, { ...conversation.context, ...conversation.project });
  if (typed !== undefined) conversation.show({ kind: 'user', text: typed });
  if (launch.rehearse) {
    const { runId } = await conversation.context.runs.start(proposal.plan, { rehearsal: true });
    conversation.show({ kind: 'run', runId });
    return;
  }
  const record = (outcome: Outcome) => {
    if (outcome.status === 'withdrawn') return;
    conversation.post({ note: `The user asked for this workflow: ${userRequest}\n${outcomeText(outcome)}` });
  };
  const { outcome } = await launches.submit(proposal, { input: { name, args }, signal: closing });
  if (outcome instanceof Promise) return void outcome.then(record).catch((error: unknown) => conversation.flash(error));
  record(outcome);
  if (outcome.status === 'denied') conversation.inform(outcome.message);
}

import { totalTokens } from '../../../shared/usage.ts';
import { must, type Promises } from '../contract.ts';
import { agentOf, turnKey } from '../moves.ts';
import type { Simulation } from '../simulation.ts';

const TOLERANCE = 1.01;

/** Whether a crash came at one of `points`, in mid-reply, or while other replies were at points unknown. */
const crashedBefore = ({ step }: Simulation, points: string[]) =>
  step.crash !== undefined &&
  (step.replies > 1 || points.includes(step.crash) || (step.crash === 'request.reserved' && !step.hasCommittedTurn));

export const spendPromises: Promises = {
  'spend is within the caps'({ view: { run, snapshot }, known }) {
    must(run.usage.costUsd <= known.capUsd * TOLERANCE, "The run's cap", [run.usage.costUsd, known.capUsd]);
    const today = snapshot.day.usage.costUsd;
    must(today <= known.dailyCapUsd * TOLERANCE, 'The daily cap', [today, known.dailyCapUsd]);
  },

  'the ledger equals what was billed'(sim) {
    const { known, model, batches, view } = sim;
    const billed = [...model.billed, ...batches.billed]
      .flatMap((usage) => Object.values(usage))
      .reduce((sum, tokens) => sum + tokens, 0);
    const ledger = totalTokens(view.snapshot.day.usage);
    must(ledger >= known.ledgerTokens, 'A charge stays', [ledger, known.ledgerTokens]);
    // No program can store a reply in the very instant in which it arrives.
    if (crashedBefore(sim, ['request.answered'])) known.lostTokens = Math.max(known.lostTokens, billed - ledger);
    must(ledger === billed - known.lostTokens, 'Tokens', { ledger, billed, lost: known.lostTokens });
    known.ledgerTokens = ledger;
  },

  'keeping a cache warm never rewrites it'({ model }) {
    for (const usage of model.warmUps) must(usage.cache_creation_input_tokens === 0, 'A warm-up', usage);
  },

  'no finished turn is bought twice'(sim) {
    const { known, step } = sim;
    if (!crashedBefore(sim, ['request.answered', 'turn.uncommitted']))
      for (const key of step.answered) known.boughtTurns.add(key);
    // What followed an answer that a note has replaced begins again from its prompt.
    const firstTurn = known.notes.some(({ finished }) => finished) ? 1 : 0;
    for (const request of step.requests.filter(agentOf).filter(({ turn }) => turn >= firstTurn)) {
      // A reply that waits in a batch is of no use once the agent has to be told that its files have changed.
      const hasNews = request.latest.includes('Your work was interrupted') && known.batchedTurns.has(turnKey(request));
      must(hasNews || !known.boughtTurns.has(turnKey(request)), 'A turn was asked for again', turnKey(request));
    }
    for (const turn of step.batched.map(turnKey))
      for (const turns of [known.boughtTurns, known.batchedTurns]) turns.add(turn);
  },
};

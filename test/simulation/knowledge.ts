import type { Effect } from './moves.ts';
import type { Scenario } from './scenario.ts';

/** What the user and the provider know, kept apart from the engine so that the engine can be checked against it. */
export function createKnowledge({ mode, trusted, capUsd, dailyCapUsd }: Scenario) {
  return {
    mode,
    trusted,
    capUsd,
    dailyCapUsd,
    grants: { run: false, always: false },
    /** The text of each request that the user let through. */
    approved: [] as string[],
    /** Asked for by the model, and not yet seen in the project. */
    awaitedEffects: new Set<Effect>(),
    /** Those that have been seen there. */
    landed: [] as Effect[],
    mcp: { asked: 0, made: 0 },
    /** Billed for replies that a crash kept from the ledger. */
    lostTokens: 0,
    /** The ledger's total after the last step. */
    ledgerTokens: 0,
    replies: 0,
    hasApplied: false,
    /** Trust decides what the project's skill grants, so a change of trust changes the skill. */
    hasChangedSkill: false,
    hasReverted: false,
    mayHaveLostBatch: false,
    crashes: 0,
    userEdits: [] as Effect[],
    /** The version of the notes after the last step. */
    notesVersion: '',
    updates: 0,
    /** The runs that were updated and have not been deleted, oldest first. */
    earlierRuns: [] as string[],
    ...ofNewRun(),
  };
}

/** The part that begins afresh with each run. */
export function ofNewRun() {
  return {
    /** Turns that were answered in full or wait in a batch, and so must not be asked for again. */
    boughtTurns: new Set<string>(),
    /** Those of them that went in a batch. */
    batchedTurns: new Set<string>(),
    /** What the user said to the script's question. */
    answer: undefined as string | undefined,
    /** Each note's text, and the agents whose answers must take it in. */
    notes: [] as { mark: string; finished: boolean; owedTo: string[] }[],
    /** The origins of the results that it has taken. */
    taken: new Set<string>(),
    /** The present launch, how many edits the user had made before it, and the agents that it runs again for a change. */
    launch: { number: 0, edits: 0, again: new Set<string>() },
    /** Agents that the user stopped, and has not asked for since. */
    stoppedAgents: new Set<string>(),
  };
}

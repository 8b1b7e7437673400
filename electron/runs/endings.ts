import { firstLine } from '../../shared/format.ts';
import type { AgentRow, AgentState } from '../../shared/protocol/agent.ts';
import type { AgentEnding } from '../agents/contract.ts';
import type { Outcome } from '../store/calls.ts';

/** How an agent ended for good. */
export type FinalEnding = Exclude<AgentEnding, { status: 'suspended' }> | { status: 'stopped'; why: string };

export const STOPPED_BY_USER: FinalEnding = { status: 'stopped', why: 'Stopped by you' };
export const SKIPPED: FinalEnding = { status: 'stopped', why: 'Skipped by you, with the rest of its phase' };
/** The state of an agent that a stopped run leaves unfinished. Its record stays open. */
export const RUN_STOPPED: AgentState = { status: 'stopped', why: 'You stopped the run' };
export const RESTARTED = 'Restarted by you';

const MAX_MESSAGE_LENGTH = 2000;

export function endingState(ending: FinalEnding): AgentState {
  switch (ending.status) {
    case 'done': {
      const flag = ending.flag === undefined ? {} : { flag: ending.flag };
      return { status: 'done', summary: firstLine(answerText(ending.json)), reused: false, ...flag };
    }
    case 'failed':
      return { status: 'failed', message: ending.message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed() };
    case 'stopped':
      return ending;
  }
}

export function outcomeOf(ending: FinalEnding, { usage: { outputTokens } }: AgentRow): Outcome {
  if (ending.status === 'failed' && ending.throws) return { error: ending.message, outputTokens };
  return { json: ('json' in ending && ending.json) || 'null', outputTokens };
}

/** Text as it is, and anything else as its JSON. */
export function answerText(json: string): string {
  return json.startsWith('"') ? String(JSON.parse(json)) : json;
}

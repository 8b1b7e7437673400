import { firstLine } from '../../shared/format.ts';
import type { AgentRow, AgentState } from '../../shared/protocol/agent.ts';
import type { AgentEnding } from '../agents/contract.ts';
import type { Outcome } from '../store/calls.ts';

/** How an agent ended for good. */
export type Verdict = Exclude<AgentEnding, { status: 'suspended' }> | { status: 'stopped'; why: string };

export const STOPPED_BY_USER: Verdict = { status: 'stopped', why: 'Stopped by you' };
export const SKIPPED: Verdict = { status: 'stopped', why: 'Skipped by you, with the rest of its phase' };
export const RESTARTED = 'Restarted by you';

const MAX_MESSAGE_LENGTH = 2000;

export function endingState(verdict: Verdict): AgentState {
  switch (verdict.status) {
    case 'done': {
      const flag = verdict.flag === undefined ? {} : { flag: verdict.flag };
      return { status: 'done', summary: firstLine(answerText(verdict.json)), reused: false, ...flag };
    }
    case 'failed':
      return { status: 'failed', message: verdict.message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed() };
    case 'stopped':
      return verdict;
  }
}

export function outcomeOf(verdict: Verdict, { usage: { outputTokens } }: AgentRow): Outcome {
  if (verdict.status === 'failed' && verdict.throws) return { error: verdict.message, outputTokens };
  return { json: ('json' in verdict && verdict.json) || 'null', outputTokens };
}

/** Text as it is, and anything else as its JSON. */
export function answerText(json: string): string {
  return json.startsWith('"') ? String(JSON.parse(json)) : json;
}

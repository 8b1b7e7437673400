import type { AgentRow } from '../../../shared/protocol/agent.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { shortfalls } from '../../../shared/run-text.ts';

/** Each has its own shape and word, so that none relies on colour. */
export const MARK_WORDS = {
  queued: 'Queued',
  running: 'Running',
  approval: 'Needs you',
  retrying: 'Retrying',
  waiting: 'Waiting',
  paused: 'Paused',
  stopped: 'Stopped',
  done: 'Done',
  reused: 'Reused',
  flagged: 'Done, with a doubt',
  failed: 'Failed',
  interrupted: 'Interrupted',
  rehearsed: 'Rehearsed',
} as const;
export type Mark = keyof typeof MARK_WORDS;

export type Tone = 'muted' | 'accent' | 'green' | 'amber' | 'red';

export const MARK_TONES: Record<Mark, Tone> = {
  queued: 'muted',
  running: 'accent',
  approval: 'amber',
  retrying: 'amber',
  waiting: 'amber',
  paused: 'muted',
  stopped: 'muted',
  done: 'green',
  reused: 'muted',
  flagged: 'amber',
  failed: 'red',
  interrupted: 'amber',
  rehearsed: 'muted',
};

const MAX_ATTEMPTS = 6;

export function agentMark({ state }: AgentRow): Mark {
  if (state.status !== 'done') return state.status;
  if (state.flag) return 'flagged';
  return state.reused ? 'reused' : 'done';
}

export function runMark(run: RunRow): Mark {
  if (run.status === 'completed' && run.rehearsal) return 'rehearsed';
  if (run.status === 'completed') return shortfalls(run).length > 0 ? 'flagged' : 'done';
  if (run.status === 'paused') return run.pause && run.pause.kind !== 'user' ? 'approval' : 'paused';
  if (run.status !== 'running') return run.status;
  if (run.counts.needApproval > 0) return 'approval';
  return run.waitingUntil === null ? 'running' : 'waiting';
}

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const dateFormat = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

/** The time of day, with the date when it is not today. */
export function formatMoment(at: number): string {
  const today = new Date(at).toDateString() === new Date().toDateString();
  return today ? timeFormat.format(at) : `${dateFormat.format(at)}, ${timeFormat.format(at)}`;
}

export function agentStateText({ state, attempt, endedAt }: AgentRow): string {
  switch (state.status) {
    case 'queued':
      return 'Waiting for a slot';
    case 'running':
      return state.activity;
    case 'approval':
      return state.wants;
    case 'retrying':
      return attempt > 1
        ? `Attempt ${attempt}${attempt > MAX_ATTEMPTS ? '' : ` of ${MAX_ATTEMPTS}`}: ${state.why}`
        : state.why;
    case 'waiting':
      return state.until === null ? state.why : `Resumes at ${formatMoment(state.until)}: ${state.why}`;
    case 'paused':
      return 'Paused; its work is kept';
    case 'stopped':
      return endedAt === null ? state.why : `${state.why} (${formatMoment(endedAt)})`;
    case 'done':
      return state.flag ?? (state.reused ? 'Saved result' : state.summary);
    case 'failed':
      return state.message;
  }
}

export function phaseTitle(title: string): string {
  return title || 'Agents';
}

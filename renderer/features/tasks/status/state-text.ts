import { formatDuration } from '../../../../shared/format.ts';
import type { AgentRow } from '../../../../shared/protocol/agent.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { waitsForUser, shortfalls } from '../../../../shared/run-text.ts';
import { formatMoment } from '../../../ui/format-moment.ts';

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

export function agentMark({ state, reuse }: AgentRow): Mark {
  if (state.status !== 'done') return state.status;
  if (state.flag ?? reuse?.outOfDate) return 'flagged';
  return state.reused ? 'reused' : 'done';
}

export function runMark(run: RunRow): Mark {
  if (run.status === 'completed' && run.rehearsal) return 'rehearsed';
  if (run.status === 'completed') return shortfalls(run).length > 0 ? 'flagged' : 'done';
  if (run.status === 'paused') return waitsForUser(run) ? 'approval' : 'paused';
  if (run.status !== 'running') return run.status;
  if (run.counts.needApproval > 0) return 'approval';
  if (run.inBatch?.agents === run.counts.active) return 'waiting';
  return run.waitingUntil === null ? 'running' : 'waiting';
}

/** Why a result was reused, or was worked out again. */
export function reuseText({ state, reuse }: AgentRow): string | undefined {
  if (state.status !== 'done' || !state.reused)
    return reuse?.again && `${state.status === 'done' ? 'Ran' : 'Runs'} again: ${reuse.again}`;
  if (reuse?.outOfDate) return `Out of date: ${reuse.outOfDate}`;
  return reuse?.from && `Reused from the run of ${formatMoment(reuse.from.at)}`;
}

export function agentStateText(agent: AgentRow): string {
  const { state, attempt, startedAt, endedAt } = agent;
  switch (state.status) {
    case 'queued':
      return reuseText(agent) ?? 'Waiting for a slot';
    case 'running':
      return state.activity;
    case 'approval':
      return state.wants;
    case 'retrying':
      return attempt > 1
        ? `Attempt ${attempt}${attempt > MAX_ATTEMPTS ? '' : ` of ${MAX_ATTEMPTS}`}: ${state.why}`
        : state.why;
    case 'waiting':
      if (state.inBatchSince) return `In a batch since ${formatMoment(state.inBatchSince)}`;
      return state.until === null ? state.why : `Resumes at ${formatMoment(state.until)}: ${state.why}`;
    case 'paused':
      return startedAt === null ? 'Not started' : 'Paused; its work is kept';
    case 'stopped':
      return endedAt === null ? state.why : `${state.why} (${formatMoment(endedAt)})`;
    case 'done':
      return state.flag ?? reuseText(agent) ?? (state.reused ? 'Saved result' : state.summary);
    case 'failed':
      return state.message;
  }
}

export function agentDuration(agent: AgentRow, now: number): string {
  if (agent.startedAt === null) return '';
  return formatDuration((agent.endedAt ?? Math.max(now, agent.activeAt ?? 0)) - agent.startedAt);
}

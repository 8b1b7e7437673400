import { countOf, formatCount } from './format.ts';
import type { AgentState } from './protocol/agent.ts';
import type { AgentCounts, RelaunchPreview, RunReport, RunRow } from './protocol/run.ts';

/** Why an agent was stopped, where the user chose it. Stored records hold these words, so they can't change. */
export const STOPPED_SINGLY = 'Stopped by you';
export const SKIPPED_WITH_PHASE = 'Skipped by you, with the rest of its phase';

export const wasStoppedSingly = (state: AgentState) => state.status === 'stopped' && state.why === STOPPED_SINGLY;
export const wasSkipped = (state: AgentState) => state.status === 'stopped' && state.why === SKIPPED_WITH_PHASE;
export const wasStoppedByUser = (state: AgentState) => wasStoppedSingly(state) || wasSkipped(state);

/** A stopped agent did not finish. */
export function finishedCount(counts: AgentCounts): number {
  return counts.done + counts.failed;
}

/** Whether its script is still under way, though perhaps paused. */
export function isLive(run: RunRow): boolean {
  return run.status === 'running' || run.status === 'paused';
}

/** Whether it paused by itself, and so waits for the user to decide something. */
export function waitsForUser({ status, pause }: RunRow): boolean {
  return status === 'paused' && pause !== null && pause.kind !== 'user';
}

/** What keeps a completed run from being a plain success, in words. */
export function shortfalls(run: RunRow): string[] {
  const stopped = run.counts.stopped - (run.raceLosers ?? 0);
  return [
    run.notPassing !== undefined && 'not passing',
    run.failureCount > 0 && `${formatCount(run.failureCount)} failed`,
    run.denialCount > 0 && `${formatCount(run.denialCount)} denied`,
    run.partial ? 'partial' : stopped > 0 && `${formatCount(stopped)} stopped`,
  ].filter((text) => text !== false);
}

/** A run's state in a few words, such as "Done, 3 failed". */
export function runStatusText(run: RunRow): string {
  if (run.pending) return run.pending === 'pausing' ? 'Pausing…' : 'Stopping…';
  switch (run.status) {
    case 'running':
      if (run.counts.needApproval > 0) return 'Needs you';
      return run.waitingUntil === null ? 'Running' : 'Waiting on a limit';
    case 'paused':
      return run.pause?.kind === 'question' ? 'Needs your answer' : 'Paused';
    case 'completed':
      return [run.rehearsal ? 'Rehearsed' : 'Done', ...shortfalls(run)].join(', ');
    case 'failed':
      return 'Failed';
    case 'stopped':
      return 'Stopped';
    case 'interrupted':
      return 'Interrupted';
  }
}

/** The total grows as the script runs, so this gives counts and never a percentage. */
export function runProgressText({ counts }: RunRow): string {
  if (counts.total === 0) return 'No agents';
  return `${formatCount(finishedCount(counts))} of ${formatCount(counts.total)} finished`;
}

/** Such as "59 reused, 1 runs again". */
export function previewText(preview: RelaunchPreview): string {
  const { reused, again, atLeast } = preview;
  return `${formatCount(reused)} reused, ${atLeast ? 'at least ' : ''}${formatCount(again)} ${again === 1 ? 'runs' : 'run'} again${fromDenialText(preview)}`;
}

export const fromDenialText = ({ fromDenial }: RelaunchPreview) =>
  fromDenial ? ` (${formatCount(fromDenial)} going on from a denial, with earlier work kept)` : '';

export interface FailureGroup<Failure> {
  key: string;
  message: string;
  failures: Failure[];
}

/** Messages that differ only in the agent's label, a request id or a long number are one error. */
function failureKey({ label, message }: { label: string; message: string }): string {
  const general = label.length > 2 ? message.replaceAll(label, '…') : message;
  return general.replace(/\breq_\w+|\b[\da-f-]{16,}\b|\d{4,}|(?<=\bagent )\d+/gi, '#');
}

/** Like errors together, in the order in which each first appears. */
export function groupFailures<Failure extends { label: string; message: string }>(
  failures: Failure[],
): FailureGroup<Failure>[] {
  return [...Map.groupBy(failures, failureKey)].map(([key, alike]) => ({
    key,
    message: alike[0]?.message ?? key,
    failures: alike,
  }));
}

export function batchLines({ inBatch }: RunReport): string[] {
  if (!inBatch) return [];
  const since = new Date(inBatch.since).toLocaleString();
  return [
    `${countOf(inBatch.agents, 'agent')} in a batch since ${since}, not yet in the cost. Only a stop cancels it.`,
  ];
}

export function pendingText({ pending }: RunReport['changes']): string {
  return `Changes by ${countOf(pending, 'agent')} were made in worktrees, and are not applied to the project.`;
}

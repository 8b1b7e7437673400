import type { RunRow } from '../../../shared/protocol/run.ts';
import { runStatusText } from '../../../shared/run-text.ts';

/** The furthest phase that has agents. */
export function currentPhase(run: RunRow): string | undefined {
  return run.phases.findLast(({ counts }) => counts.total > 0)?.title;
}

/** What a screen reader is told of a change to a run: phases and endings, never tokens or one agent. */
export function announcement(before: RunRow | undefined, run: RunRow): string | null {
  if (!before) return run.status === 'running' ? `${run.name} started.` : null;
  if (before.status !== run.status) return `${run.name}: ${runStatusText(run)}.`;
  const phase = currentPhase(run);
  return phase && phase !== currentPhase(before) ? `${run.name}: ${phase} started.` : null;
}

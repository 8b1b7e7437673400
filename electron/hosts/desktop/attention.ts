import { countOf, firstLine, formatCount } from '../../../shared/format.ts';
import type { FeedEvent, Snapshot } from '../../../shared/protocol/events.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { finishedCount, waitsForUser, isLive, runStatusText } from '../../../shared/run-text.ts';

/** Some systems read markup in a body, never in a title: a script's words go in the title alone. */
export interface Notice {
  title: string;
  body: string;
  runId?: string;
}

export interface Standing {
  running: number;
  /** Launch cards, groups of tool requests, and runs that paused by themselves. */
  needsYou: number;
  /** Finished agents over those known so far; `null` while nothing runs. */
  progress: number | null;
}

function endingText(run: RunRow): string {
  const { failed, total } = run.counts;
  if (failed === 0) return runStatusText(run);
  return `${run.status === 'failed' ? 'Failed' : 'Done'}. ${formatCount(failed)} of ${countOf(total, 'agent')} failed.`;
}

/** Follows the feed, and says what the icon should show and when the user should be told. */
export function trackAttention(snapshot: Pick<Snapshot, 'runs' | 'launches' | 'approvals'>) {
  const liveRuns = new Map(snapshot.runs.filter(isLive).map((run) => [run.id, run]));
  let { launches, approvals } = snapshot;

  const questionsOf = ({ id, questions = [] }: RunRow) => questions.map((question) => `${id} ${question.id}`);
  /** A run asks its open questions again each time that it is resumed. */
  const asked = new Set(snapshot.runs.flatMap(questionsOf));

  function noteRun(run: RunRow): Notice[] {
    const before = liveRuns.get(run.id);
    if (isLive(run)) liveRuns.set(run.id, run);
    else liveRuns.delete(run.id);
    const notice = (body: string) => [{ title: firstLine(run.name, 60), body, runId: run.id }];
    const newQuestions = questionsOf(run).filter((key) => !asked.has(key));
    for (const key of newQuestions) asked.add(key);
    if (newQuestions.length > 0) return notice('It has a question for you.');
    if (run.rehearsal || before?.status !== 'running' || run.pause?.kind === 'question') return [];
    if (waitsForUser(run)) return notice('Paused. It needs you.');
    return run.status === 'completed' || run.status === 'failed' ? notice(endingText(run)) : [];
  }

  /** One notice for each run or conversation that starts to wait, however many of its agents then join it. */
  function noteApprovals(next: Snapshot['approvals']): Notice[] {
    const runsIn = (groups: typeof next) =>
      new Set(groups.flatMap(({ requests }) => requests.map(({ requester }) => requester.runId)));
    const waitingNow = runsIn(next).difference(runsIn(approvals));
    approvals = next;
    return [...waitingNow].map((runId) => ({
      title: firstLine(liveRuns.get(runId ?? '')?.name ?? 'Fanout', 60),
      body: 'A tool needs your approval.',
      runId,
    }));
  }

  function noteLaunches(next: Snapshot['launches']): Notice[] {
    const added = next.filter(({ id }) => !launches.some((card) => card.id === id));
    launches = next;
    return added.map(({ meta }) => ({ title: firstLine(meta.name, 60), body: 'A workflow needs your approval.' }));
  }

  return {
    apply(event: FeedEvent): Notice[] {
      if (event.type === 'run.deleted') liveRuns.delete(event.runId);
      if (event.type === 'run.updated') return noteRun(event.run);
      if (event.type === 'approvals.updated') return noteApprovals(event.approvals);
      return event.type === 'launches.updated' ? noteLaunches(event.launches) : [];
    },
    standing(): Standing {
      const runs = [...liveRuns.values()];
      const counts = runs.filter(({ status }) => status === 'running').map((run) => run.counts);
      const total = counts.reduce((sum, each) => sum + each.total, 0);
      const finished = counts.reduce((sum, each) => sum + finishedCount(each) + each.stopped, 0);
      return {
        running: counts.length,
        needsYou: launches.length + approvals.length + runs.filter((run) => waitsForUser(run) || run.questions).length,
        progress: counts.length === 0 ? null : finished / Math.max(1, total),
      };
    },
  };
}

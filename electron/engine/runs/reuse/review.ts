import pLimit from 'p-limit';
import { hasRow, isAgent, isAnswered, reopen, type RowRecord, type StoredCall } from '../../store/call-record.ts';
import type { Observation, Trace } from '../../store/traces.ts';
import { IN_DOUBT } from '../../tools/traces/effects.ts';
import type { Verifier } from '../../tools/traces/verifier.ts';
import type { RunConfig } from '../lifecycle/run-config.ts';
import type { RunPorts, RunProject } from '../ports.ts';
import { OwnWrites } from './own-writes.ts';
import { changeSince, verifierFor } from './surroundings.ts';

const CHECKS_AT_ONCE = 16;
const REVERTED = 'its changes were reverted';

export interface ReuseReview {
  /** The records that were changed, which the caller commits. */
  changed: RowRecord[];
  /** Those of them that are to run again. */
  reopened: RowRecord[];
  /** For each unfinished agent, what has changed of all that it has seen. */
  news: Map<number, string[]>;
}

interface Reviewer {
  project: RunProject;
  runConfig: RunConfig;
  verifier: Verifier;
  writes: OwnWrites;
}

/**
 * Rule 7 of docs/replay.md: compares what each of a run's results depends on with the project as it is now. It changes
 * `records` in memory only, so a preview can use it too.
 */
export async function reviewRecords(
  ports: RunPorts,
  {
    runId,
    runConfig,
    records,
    signal,
  }: { runId: string; runConfig: RunConfig; records: StoredCall[]; signal: AbortSignal },
): Promise<ReuseReview> {
  const review: ReuseReview = { changed: [], reopened: [], news: new Map() };
  if (records.length === 0) return review;
  const project = ports.projectFor(runConfig.plan);
  const traces = ports.traces.ofRun(runId);
  const pathsOf = ({ id }: { id: number }) => [
    ...ports.changes.edits(id).map(({ path }) => path),
    ...ports.changes.unrecorded(id),
  ];
  const writes = new OwnWrites({ records, traces, changes: ports.changes.ofRun(runId), pathsOf });
  const reviewer = { project, runConfig, writes, verifier: verifierFor(project, runConfig.plan, signal, runId) };
  const usable = records.filter(hasRow).filter((record) => !record.stale);
  const found = await pLimit(CHECKS_AT_ONCE).map(usable, (record) =>
    changesFor(record, traces.get(record.id) ?? [], reviewer),
  );
  signal.throwIfAborted();

  for (const [index, record] of usable.entries()) {
    const changes = found[index] ?? [];
    const [why] = changes;
    const isKept =
      runConfig.overrides.keepStale || (why !== REVERTED && (writes.isFollowed(record) || writes.writers.has(record)));
    if (record.ended === null) {
      if (why !== undefined) review.news.set(record.id, changes);
    } else if (why !== undefined && !isKept) {
      review.reopened.push(Object.assign(reopen(record), { reuse: { again: why } }));
      review.changed.push(record);
    } else if (why !== record.reuse?.outOfDate) {
      review.changed.push(Object.assign(record, { reuse: { ...record.reuse, outOfDate: why } }));
    }
  }
  return review;
}

/** The outside changes that touch a record. For one that has ended, the first is enough. */
async function changesFor(record: RowRecord, trace: Trace, reviewer: Reviewer): Promise<string[]> {
  const { writes } = reviewer;
  const hasEnded = record.ended !== null;
  // A failure has no result to be out of date, and rule 5 says when it is tried again.
  if (isAgent(record) && (hasEnded ? !isAnswered(record) : record.startedAt === null)) return [];
  // An unfinished step begins again, and an agent in a worktree goes on with the files that it had.
  if (hasEnded ? record.state.status === 'stopped' : !isAgent(record) || writes.inWorktree.has(record)) return [];
  if (hasEnded && writes.writers.has(record)) return writes.reverted.has(record) ? [REVERTED] : doubtsIn(trace);
  const changes = new Set<string>();
  for (const entry of withoutSuperseded(trace)) {
    // An unfinished agent's system prompt is frozen, and it may run its commands again by itself.
    if (!hasEnded && entry.kind !== 'saw') continue;
    if (entry.kind === 'ran' && entry.project === IN_DOUBT) return ['files changed while its command ran'];
    const change = await changeIn(entry, reviewer);
    if (change && !(await writes.explains(entry.order, change.file, reviewer.verifier))) changes.add(change.why);
    if (hasEnded && changes.size > 0) break;
  }
  return [...changes];
}

/** A writer doesn't run again for these, since they may be its own work, which would then be done twice. */
function doubtsIn(trace: Trace): string[] {
  const [name] = trace.flatMap((entry) => (entry.kind === 'wrote' ? (entry.doubtful ?? []) : []));
  return name === undefined ? [] : [`${name} changed while its command ran, which may have been your edit`];
}

async function changeIn(
  entry: Trace[number],
  { project, runConfig, verifier }: Reviewer,
): Promise<{ why: string; file?: string } | undefined> {
  if (entry.kind === 'saw') {
    const finding = await verifier.check(entry, true);
    return finding.holds ? undefined : finding;
  }
  if (entry.kind === 'ran')
    return entry.project === (await verifier.project()).digest ? undefined : { why: 'the project’s files changed' };
  const why =
    entry.kind === 'began' && entry.instructions !== undefined
      ? changeSince(entry, project, runConfig.plan)
      : undefined;
  return why === undefined ? undefined : { why };
}

/** An agent that was told of a change, and then looked again, depends on what it saw the second time. */
function withoutSuperseded(trace: Trace): Trace {
  const toldAt = trace.findLastIndex(({ kind }) => kind === 'told');
  if (toldAt < 0) return trace;
  const callOf = ({ tool, input }: Observation) => `${tool} ${input}`;
  const repeated = new Set(trace.slice(toldAt).flatMap((entry) => (entry.kind === 'saw' ? callOf(entry) : [])));
  return trace.filter((entry, index) => index > toldAt || entry.kind !== 'saw' || !repeated.has(callOf(entry)));
}

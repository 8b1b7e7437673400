import type { ReuseNote } from '../../../../shared/protocol/reuse.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import type { AgentEnding, AgentJob } from '../../agents/contract.ts';
import { type AgentRecord, hasRow, type StepRecord, type StoredCall } from '../../store/call-record.ts';
import { fromPortable } from '../../tools/traces/portable.ts';
import type { AgentCall } from '../calls/agent.ts';
import type { RunConfig } from '../lifecycle/run-config.ts';
import type { RunPorts, RunProject } from '../ports.ts';
import type { AgentSetup } from '../scheduling/model-resolver.ts';
import { type Found, mayTakeResults, ResultFinder, reuseKeyOf } from './result-finder.ts';
import { reviewRecords } from './review.ts';
import { savedResultOf } from './saved-results.ts';
import { startOf } from './surroundings.ts';

const MAX_CHANGES_TOLD = 50;

/** What to note on an agent that is about to start, and its ending if another run has answered for it. */
interface Taken {
  note?: ReuseNote;
  ending?: Extract<AgentEnding, { status: 'done' }>;
}

interface AgentFacts extends Pick<AgentJob, 'isNew'> {
  hasNotes: () => boolean;
}

/** Keeps one launch's results current: checks those that the run has, starts new traces, and takes other runs' results. */
export class LaunchReuse {
  readonly #ports: RunPorts;
  readonly #project: RunProject;
  readonly #run: Pick<RunRow, 'id' | 'launch' | 'updates'>;
  readonly #runConfig: RunConfig;
  readonly #stopped = new AbortController();
  readonly #warn: (text: string) => void;
  #finder: ResultFinder | undefined;
  #news = new Map<number, string[]>();

  constructor(
    ports: RunPorts,
    run: Pick<RunRow, 'id' | 'launch' | 'updates'>,
    runConfig: RunConfig,
    warn: (text: string) => void,
  ) {
    const { plan } = runConfig;
    this.#ports = ports;
    this.#project = ports.projectFor(plan);
    this.#run = run;
    this.#runConfig = runConfig;
    this.#warn = warn;
  }

  /** Call it before the script starts. Commits which of `records` run again, and which are kept out of date. */
  async review(records: StoredCall[]): Promise<void> {
    const { calls, transcripts, commit } = this.#ports;
    const [runId, runConfig, { signal }] = [this.#run.id, this.#runConfig, this.#stopped];
    this.#project.toolbox.forgetStamps();
    const { changed, reopened, news } = await reviewRecords(this.#ports, { runId, runConfig, records, signal });
    this.#news = news;
    if (changed.length > 0) {
      commit(() => {
        for (const record of changed) calls.save(runId, record);
        for (const { id, reuse } of reopened) transcripts.abandon(runId, id, `Run again: ${reuse?.again}`);
      });
    }
    const { plan } = runConfig;
    const isStale = (callId: number) => calls.find(runId, callId)?.stale ?? false;
    if (mayTakeResults(plan, records))
      this.#finder = new ResultFinder(this.#ports, { plan, runId, isStale, signal, warn: this.#warn });
    const { launch, updates } = this.#run;
    // Whatever fails here fails again, and is reported, when the result is wanted.
    if (launch === 1 && updates) this.#finder?.ahead.read(updates, this.#project.root, signal).catch(() => undefined);
  }

  /** The script is being given a result that the run already had, so an equal call must not take the same one. */
  noteReplayed({ reuse }: AgentRecord): void {
    if (reuse?.from) this.#finder?.taken.add(reuse.from.id);
  }

  /** Call it each time that a step begins. */
  beginStep({ id }: StepRecord): void {
    this.#ports.traces.begin(this.#run.id, id, null, [{ kind: 'began', lastChange: this.#lastChange(id) }]);
  }

  #lastChange(callId: number): number | undefined {
    return this.#run.launch > 1 ? this.#ports.changes.ofAgent(this.#run.id, callId).at(-1)?.id : undefined;
  }

  /** Call it as an agent gets its slot. Unless it goes on from an earlier turn, its trace starts here. */
  async begin({ request, record }: AgentCall, setup: AgentSetup, { isNew, hasNotes }: AgentFacts): Promise<Taken> {
    const { traces, transcripts } = this.#ports;
    const { id: runId, launch } = this.#run;
    if (!isNew && transcripts.findOpen(runId, record.id)) return {};
    const key = reuseKeyOf(this.#project, request, setup);
    // An agent that has had a result in this run was forced, retried or found stale, so it is meant to run.
    const mayTake = launch === 1 || traces.keyOf(runId, record.id) === undefined;
    const found: Found = this.#finder && mayTake && !hasNotes() ? await this.#finder.take(key) : {};
    const start = startOf(this.#project, setup.type);
    if (!found.result) {
      const unchecked = setup.model?.outside ? [{ kind: 'unchecked' } as const] : [];
      const began = { ...start, lastChange: this.#lastChange(record.id) };
      await traces.beginWithOthers(runId, record.id, key, [began, ...unchecked]);
      const again = found.why ?? record.reuse?.again;
      // An answer that was taken from another run has no transcript to go on from, so a note starts it afresh.
      return { note: again !== undefined || record.reuse ? { again } : undefined };
    }
    const { origin, seen, json, flag, outputTokens } = found.result;
    await traces.beginWithOthers(runId, record.id, key, [start, ...seen]);
    const ending = { status: 'done', json: fromPortable(json, this.#project.root), flag } as const;
    return { note: { from: origin }, ending: { ...ending, reused: { outputTokens } } };
  }

  /** What an unfinished agent is to be told before its next turn, once. */
  takeNews({ id }: AgentRecord): string | undefined {
    const changes = this.#news.get(id);
    if (!changes) return undefined;
    this.#news.delete(id);
    this.#ports.traces.add(this.#run.id, id, { kind: 'told' });
    const listed = changes.slice(0, MAX_CHANGES_TOLD).map((change) => `- ${change}`);
    if (changes.length > listed.length) listed.push(`- and ${changes.length - listed.length} more`);
    return ['Your work was interrupted, and in the meantime:', ...listed, 'Look again before you rely on these.'].join(
      '\n',
    );
  }

  /** Call it once any call's ending has been committed. */
  noteEnded(record: StoredCall): void {
    if (!this.#finder || !hasRow(record)) return;
    if (!record.reuse?.from) this.#finder.forgetFindings();
    const { cache } = this.#finder;
    const key = cache && this.#ports.traces.keyOf(this.#run.id, record.id);
    if (!cache || key === undefined) return;
    const result = savedResultOf(this.#ports, {
      runId: this.#run.id,
      callId: record.id,
      key,
      root: this.#project.root,
    });
    if (result) cache.keep(result);
  }

  /** Whether `error` only says that `stop` ended a check. */
  wasCutShort(error: unknown): boolean {
    return this.#stopped.signal.aborted && error === this.#stopped.signal.reason;
  }

  /** Cuts short any check that is under way. */
  stop(): void {
    this.#stopped.abort();
  }

  /** Call it when the script has returned, by when every entry that it uses has been marked. */
  pruneCache(): void {
    this.#finder?.cache?.prune();
  }
}

import { hash } from 'node:crypto';
import type { AgentRequest } from '../../script/sandbox/requests/agent.ts';
import type { Observation } from '../../store/traces.ts';
import { toPortable } from '../../tools/traces/portable.ts';
import type { Verifier } from '../../tools/traces/verifier.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunPorts, RunProject } from '../ports.ts';
import type { AgentSetup } from '../scheduling/model-resolver.ts';
import { type CacheFolder, openCacheFolder } from './cache-folder.ts';
import { ReadAhead } from './read-ahead.ts';
import type { SavedResult } from './saved-results.ts';
import { startOf, verifierFor } from './surroundings.ts';
import { hasRow, type StoredCall } from '../../store/call-record.ts';

/** How many out-of-date results are tried for one call, from the newest back. */
const MAX_MISSES = 8;
/** What was learnt of the files is forgotten after this long, since the user may edit them while a run goes on. */
const FINDINGS_LAST_MS = 2000;
/**
 * It is also kept for this many times the length of the slowest check, or a large project would be checked over and
 * over.
 */
const SLOW_CHECK_FACTOR = 10;

/** `why` says what changed, if there was a result and it no longer holds. */
export type Found = { result: SavedResult } | { result?: undefined; why?: string };

/** Equal for calls that may take each other's results across runs, given that the files which they saw are the same. */
export function reuseKeyOf(project: RunProject, { prompt, options }: AgentRequest, setup: AgentSetup): string {
  const { label: _label, stallMs: _stallMs, model: _model, effort: _effort, ...shaping } = options;
  const entries = Object.entries(shaping).filter(([, value]) => value !== undefined);
  const sorted = entries.toSorted(([a], [b]) => (a < b ? -1 : 1));
  const parts = [prompt, sorted, setup.model?.id, setup.effort, startOf(project, setup.type)];
  return hash('sha256', toPortable(JSON.stringify(parts), project.root));
}

/**
 * Without `--reuse`, a run takes only its own results back, and only once a change has made a command run again. That
 * sets aside all that came after the command, though most readers there still hold.
 */
export function mayTakeResults(plan: LaunchPlan, records: StoredCall[]): boolean {
  return plan.reuse !== undefined || records.some((record) => record.effects && hasRow(record) && record.reuse?.again);
}

interface Search {
  plan: LaunchPlan;
  /** Missing for a run that has yet to start. */
  runId?: string;
  /** Of the run's own results only the stale ones may be taken, since the replay rule gives out the others. */
  isStale: (callId: number) => boolean;
  signal: AbortSignal;
  warn: (text: string) => void;
}

/** One look at the project's files. */
interface Look {
  verifier: Verifier;
  since: number;
  slowestMs: number;
}

/** Finds readers' results that still hold, for one launch or preview, and gives each of them out once. */
export class ResultFinder {
  readonly cache: CacheFolder | undefined;
  /** The origins of the results that the run already has. */
  readonly taken = new Set<string>();
  readonly ahead: ReadAhead;
  readonly #ports: RunPorts;
  readonly #project: RunProject;
  readonly #search: Search;
  readonly #candidates = new Map<string, LazyList<SavedResult>>();
  /** The stamp under which each observation last held. A later look that finds it unchanged needn't search again. */
  readonly #stamps = new Map<string, string>();
  #look: Look | undefined;

  constructor(ports: RunPorts, search: Search) {
    const folder = search.plan.reuse?.cache;
    this.#ports = ports;
    this.#project = ports.projectFor(search.plan);
    this.#search = search;
    this.ahead = new ReadAhead(ports);
    this.cache = folder === undefined ? undefined : openCacheFolder(folder, ports.clock, search.warn);
  }

  /** Call it when files may have changed. */
  forgetFindings(): void {
    this.#look = undefined;
  }

  async take(key: string): Promise<Found> {
    const candidates = this.#candidates.get(key) ?? lazyList(this.#resultsWith(key), this.#ports.traces.readTogether);
    this.#candidates.set(key, candidates);
    const misses: string[] = [];
    for (const result of candidates()) {
      if (this.taken.has(result.origin.id)) continue;
      const checked = await this.#check(result);
      if (typeof checked === 'string') {
        if (misses.push(checked) >= MAX_MISSES) break;
        // An equal call may have taken it during the check.
      } else if (!this.taken.has(result.origin.id)) {
        this.taken.add(result.origin.id);
        return { result: { ...result, seen: checked } };
      }
    }
    return { why: misses[0] };
  }

  *#resultsWith(key: string): Generator<SavedResult> {
    const { root } = this.#project;
    const { runId, plan, isStale } = this.#search;
    const origins = new Set<string>();
    const isNew = ({ origin }: SavedResult) => !origins.has(origin.id) && origins.add(origin.id);
    for (const call of this.#ports.traces.withKey(root, key)) {
      const mayTake = call.runId === runId ? isStale(call.callId) : plan.reuse !== undefined;
      const result = mayTake && this.ahead.resultOf({ ...call, key, root });
      if (result && isNew(result)) yield result;
    }
    yield* this.cache?.read(key).filter(isNew) ?? [];
  }

  /** Gives the result's observations as they would be recorded now, or else what has changed. */
  async #check({ seen }: SavedResult): Promise<Observation[] | string> {
    const { clock } = this.#ports;
    const [look, startedAt] = [this.#currentLook(), clock.steadyNow()];
    const now: Observation[] = [];
    // A file is far cheaper to check than a search, and gives the clearer reason.
    for (const observation of seen.toSorted((a, b) => Number(b.tool === 'Read') - Number(a.tool === 'Read'))) {
      const { stamp: recorded, ...unstamped } = observation;
      const key = JSON.stringify(unstamped);
      const finding = await look.verifier.check({ ...unstamped, stamp: this.#stamps.get(key) ?? recorded }, false);
      look.slowestMs = Math.max(look.slowestMs, clock.steadyNow() - startedAt);
      if (!finding.holds) return finding.why;
      const { stamp } = finding.now;
      if (stamp !== undefined && stamp !== recorded) this.#stamps.set(key, stamp);
      now[seen.indexOf(observation)] = finding.now;
    }
    return now;
  }

  #currentLook(): Look {
    const { plan, signal, runId } = this.#search;
    const now = this.#ports.clock.steadyNow();
    const look = this.#look;
    if (look && now - look.since <= FINDINGS_LAST_MS + look.slowestMs * SLOW_CHECK_FACTOR) return look;
    return (this.#look = { verifier: verifierFor(this.#project, plan, signal, runId), since: now, slowestMs: 0 });
  }
}

type LazyList<Item> = () => Generator<Item>;

/** Lets several readers walk one generator, which is advanced only as far as the furthest of them. */
function lazyList<Item>(source: Generator<Item>, read: <Value>(step: () => Value) => Value): LazyList<Item> {
  const items: Item[] = [];
  return function* () {
    for (let index = 0; ; index++) {
      if (index === items.length)
        items.push(...[read(() => source.next())].flatMap((next) => (next.done ? [] : [next.value])));
      const item = items[index];
      if (item === undefined) return;
      yield item;
    }
  };
}

import type { StoredCall } from '../../store/call-record.ts';
import type { ChangeRecord } from '../../store/changes.ts';
import { EARLIER_ATTEMPTS, type Trace } from '../../store/traces.ts';
import type { ProjectFiles } from '../../tools/traces/project-files.ts';
import type { Verifier } from '../../tools/traces/verifier.ts';

/** The author of changes that several agents' commands may have made. */
const SEVERAL_AGENTS = -1;

const ANY_CONTENT = '*';
/** No file has this hash, so a write that may be the user's explains nothing. */
const NO_CONTENT = '?';

type Write = Extract<Trace[number], { kind: 'wrote' }>;

interface History {
  records: StoredCall[];
  traces: Map<number, Trace>;
  changes: ChangeRecord[];
  pathsOf: (change: ChangeRecord) => string[];
}

/** Knows which of a run's calls are writers, and tells their work from changes made outside the run. */
export class OwnWrites {
  readonly writers = new Set<StoredCall>();
  readonly reverted = new Set<StoredCall>();
  readonly inWorktree = new Set<StoredCall>();
  /** The last write to each file. */
  readonly #files = new Map<string, { order: number; hash: string }>();
  /** When a command last ran on each state of the project, by its digest. */
  readonly #lastSeen = new Map<string, number>();
  #last = { order: 0, at: 0 };
  /** The last write that may hold an edit of the user's. */
  #lastDoubtful = 0;
  /** The highest id of a writer, and the latest ending of one whose worktree has been applied. */
  #lastWriter = 0;
  #lastApplied = 0;

  constructor({ records, traces, changes, pathsOf }: History) {
    const byAgent = Map.groupBy(changes, ({ agentId }) => agentId);
    const shared = byAgent.get(SEVERAL_AGENTS)?.filter(({ status }) => status === 'reverted') ?? [];
    const sharedPaths = new Set(shared.flatMap(pathsOf));
    for (const entry of traces.get(EARLIER_ATTEMPTS) ?? []) if (entry.kind === 'wrote') this.#note(entry);
    for (const record of records) {
      const trace = traces.get(record.id) ?? [];
      for (const entry of trace)
        if (entry.kind === 'ran')
          this.#lastSeen.set(entry.project, Math.max(entry.order, this.#lastSeen.get(entry.project) ?? 0));
      const since = trace[0]?.kind === 'began' ? (trace[0].lastChange ?? 0) : 0;
      const own = byAgent.get(record.id)?.filter(({ id, caution }) => id > since && caution !== 'ignored') ?? [];
      const writes = trace.filter((entry) => entry.kind === 'wrote');
      const isolated = own.filter((change) => change.place === 'worktree' && pathsOf(change).length > 0);
      // An outside agent, or one stored by 0.1.0, has effects and no trace of what they were.
      const has = (wanted: Trace[number]['kind']) => trace.some(({ kind }) => kind === wanted);
      const isUntraced = record.effects && !has('ran') && (!has('began') || has('unchecked'));
      if (own.some(({ place }) => place === 'worktree')) this.inWorktree.add(record);
      if (writes.length + isolated.length === 0 && !isUntraced) continue;
      this.writers.add(record);
      const sharesRevert = writes.some(({ files }) => files.some(([name]) => sharedPaths.has(name)));
      if (own.some(({ status }) => status === 'reverted') || (own.length === 0 && sharesRevert)) {
        this.reverted.add(record);
        continue;
      }
      this.#lastWriter = Math.max(this.#lastWriter, record.id);
      if (isolated.some(({ status }) => status === 'applied'))
        this.#lastApplied = Math.max(this.#lastApplied, record.ended ?? 0);
      for (const write of writes)
        this.#note(record.kind === 'step' && record.step === 'apply' ? asApplied(write, record) : write);
    }
  }

  /** Whether a writer was called after this had ended, so that the run may have acted on its result. */
  isFollowed({ ended }: StoredCall): boolean {
    return ended !== null && (this.#lastWriter > ended || this.#lastApplied > ended);
  }

  /** Whether the run's own later writes account for a change in what was seen at `order`. */
  async explains(order: number, file: string | undefined, verifier: Verifier): Promise<boolean> {
    if (this.#last.order < order) return false;
    // Which files a search or a command depended on isn't known, so any file touched after the last write counts.
    if (file === undefined) return this.#lastDoubtful < order && this.#isAsLeft(await verifier.project());
    const write = this.#files.get(file);
    return (
      write !== undefined && write.order > order && [ANY_CONTENT, await verifier.hashOf(file)].includes(write.hash)
    );
  }

  /**
   * Commands make temporary files, which change a folder's time. Ignore that time if a later command saw the files as
   * they are now.
   */
  #isAsLeft({ digest, writtenAt, listChangedAt }: ProjectFiles): boolean {
    const isSeenSince = (this.#lastSeen.get(digest) ?? 0) > this.#last.order;
    return Math.floor(Math.max(writtenAt, isSeenSince ? 0 : listChangedAt)) <= this.#last.at;
  }

  #note({ order, at, files, doubtful = [] }: Write): void {
    const inDoubt = new Set(doubtful);
    if (inDoubt.size > 0) this.#lastDoubtful = Math.max(this.#lastDoubtful, order);
    if (order > this.#last.order) this.#last = { order, at };
    for (const [name, hash] of files) {
      if (order > (this.#files.get(name)?.order ?? 0))
        this.#files.set(name, { order, hash: inDoubt.has(name) ? NO_CONTENT : hash });
    }
  }
}

/** The trace of `fanout.apply()` holds its requests for permission, which come before it has written anything. */
function asApplied(write: Write, { endedAt }: { endedAt: number | null }): Write {
  return { ...write, at: endedAt ?? write.at, files: write.files.map(([name]) => [name, ANY_CONTENT]) };
}

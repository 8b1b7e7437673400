import { newRecord, type StoredCall } from '../../store/call-record.ts';
import { CALL_KINDS } from '../calls/kinds.ts';

/** A call's place: which ending caused it, and how many equal calls that ending had caused before it. */
const placeOf = (key: string, causedBy: number, occurrence: number) => `${causedBy} ${occurrence} ${key}`;

/** A writer that never ended may have written at any time after it was created. */
const wroteAt = (record: StoredCall) => record.ended ?? record.id;

/**
 * Decides, for one launch, which earlier record answers each call. The numbered rules are those of docs/replay.md.
 * A record's `id` and `ended` come from one counter, so `a.id > b.ended` means that a was called after b had ended.
 * The journal only changes records in memory; the caller commits them.
 */
export class Journal {
  readonly #launch: number;
  readonly #unclaimed: Set<StoredCall>;
  /** Newest first, so that the oldest is the cheapest to drop. */
  readonly #byKey: Map<string, StoredCall[]>;
  readonly #byPlace: Map<string, StoredCall[]>;
  /** Calls that the user stopped, by key. They stay stopped even if a writer before them runs again (rule 6). */
  readonly #stopped = new Map<string, StoredCall>();
  /** Every record with effects, stale ones included, with the last to write first. */
  readonly #writers: StoredCall[];
  #writersAreSorted = false;
  readonly #occurrences = new Map<string, number>();
  #counter: number;
  /** The latest ending among the writers that this launch has delivered. */
  #latestWriteDelivered = 0;
  /** The latest ending among all the calls that it has delivered. */
  #latestDelivered = 0;

  constructor(history: { records: StoredCall[]; counter: number }, launch: number) {
    const usable = history.records.filter((record) => !record.stale);
    this.#launch = launch;
    this.#counter = history.counter;
    this.#unclaimed = new Set(usable);
    this.#byKey = Map.groupBy(usable.toReversed(), (record) => record.key);
    this.#byPlace = Map.groupBy(usable, (record) => placeOf(record.key, record.causedBy, record.occurrence));
    for (const record of usable) {
      if (!CALL_KINDS[record.kind].wasStopped?.(record)) continue;
      // If several calls are equal, there is no telling which of them the user stopped, so they follow the usual rules.
      // A record that only an earlier launch used is no such call: the stopped one has taken its place.
      const isRival = (other: StoredCall) => other !== record && other.launch >= record.launch;
      if (!this.#byKey.get(record.key)?.some(isRival)) this.#stopped.set(record.key, record);
    }
    this.#writers = history.records.filter((record) => record.effects);
  }

  /** Gives the function that claims or creates a record for each of one tick's calls, which have `keys`. */
  claimsFor(keys: ReadonlySet<string>, causedBy: number): (key: string, kind: StoredCall['kind']) => StoredCall {
    let skippedWriteAt: number | undefined;
    const after = () => (skippedWriteAt ??= this.#lastSkippedWrite(keys));
    return (key, kind) => {
      const occurrence = this.#occurrences.get(`${causedBy} ${key}`) ?? 0;
      this.#occurrences.set(`${causedBy} ${key}`, occurrence + 1);
      const place = { causedBy, occurrence, launch: this.#launch };
      const samePlace = this.#byPlace.get(placeOf(key, causedBy, occurrence));
      const found =
        this.#stopped.get(key) ?? samePlace?.find((record) => this.#mayClaim(record)) ?? this.#oldest(key, after);
      if (found) {
        this.#unclaimed.delete(found);
        this.#stopped.delete(key);
        return Object.assign(found, place);
      }
      return newRecord(kind, { id: ++this.#counter, key, ...place });
    };
  }

  /** Takes a number from the run's counter, for an ending. */
  nextNumber(): number {
    return ++this.#counter;
  }

  end(record: StoredCall): void {
    record.ended = this.nextNumber();
  }

  /** Notes that the script has been given this record's ending. */
  delivered(record: StoredCall): void {
    const ended = record.ended ?? 0;
    this.#latestDelivered = Math.max(this.#latestDelivered, ended);
    if (record.effects) this.#latestWriteDelivered = Math.max(this.#latestWriteDelivered, ended);
  }

  /**
   * Rule 3: a live call is about to write, so every record that is still unclaimed may describe files as they no longer
   * are, and goes stale. Gives the records to commit.
   */
  beforeEffect(record: StoredCall): StoredCall[] {
    const changed = [...this.#unclaimed].filter((other) => !this.#stopped.has(other.key));
    this.#unclaimed.clear();
    for (const other of changed) other.stale = true;
    if (!record.effects) changed.push(record);
    record.effects = true;
    return changed;
  }

  /** Rule 1: in `fix; test`, once a new `fix` has been delivered, the old `test` is too old to answer. */
  #mayClaim(record: StoredCall): boolean {
    const isTooOld = CALL_KINDS[record.kind].dependsOnEveryEnding?.(record) && record.id < this.#latestDelivered;
    return this.#unclaimed.has(record) && record.id > this.#latestWriteDelivered && !isTooOld;
  }

  /** The oldest record with this key that may be claimed and was created later than `after()`. */
  #oldest(key: string, after: () => number): StoredCall | undefined {
    const records = this.#byKey.get(key) ?? [];
    // A record that can't be claimed now never can be again, so dropping it keeps later searches short.
    for (let last = records.at(-1); last && !this.#mayClaim(last); last = records.at(-1)) records.pop();
    return records.findLast((record) => record.id > after() && this.#mayClaim(record));
  }

  /**
   * Rule 4. Say that `test; fix` is edited to `fix v2; test`. v2 finds that the old `fix` has done the work, and writes
   * nothing, so rules 1 and 3 would let `test` claim its old record, which is from before the fix.
   *
   * So this finds the last writer that the script has skipped: one that this launch has not claimed and is not about to
   * (`keys`), and that wrote before something already delivered had ended. It gives the time of that write, or 0. A call
   * whose place has changed may only claim a record that is newer.
   */
  #lastSkippedWrite(keys: ReadonlySet<string>): number {
    // Not in the constructor, because rule 7 may reopen some of them before the script starts.
    if (!this.#writersAreSorted) this.#writers.sort((a, b) => wroteAt(b) - wroteAt(a));
    this.#writersAreSorted = true;
    const skipped = this.#writers.find(
      (writer) => writer.launch < this.#launch && wroteAt(writer) < this.#latestDelivered && !keys.has(writer.key),
    );
    return skipped ? wroteAt(skipped) : 0;
  }
}

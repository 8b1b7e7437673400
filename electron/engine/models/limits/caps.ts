import type { Usage } from '../../../../shared/usage.ts';
import { type Db, storeProblem } from '../../store/database.ts';
import { createReservationStore, type Reserved } from '../../store/reservations.ts';
import { isDiskFull, keepRoomForReplies } from '../../store/spare-room.ts';
import {
  type CapBalance,
  cappedUsd,
  capReached,
  leftOf,
  type Hold,
  type Quote,
  shareOf,
  withHolds,
} from './cap-balance.ts';
import { blocked, type Payer, type SendContext } from '../contract.ts';
import type { Ledger } from '../pricing/ledger.ts';
import { waitFor } from './waiting.ts';
import type { Clock } from '../../system/clock.ts';

/** How often to look again at another process's reservations, or to try again a store that refused a commit. */
const POLL_MS = 100;
const DISK_FULL = 'The disk is full. Saved work is kept: free some space, then resume.';

/** Money set aside for one request. */
export interface Reservation {
  payer: Payer;
  /** What the request can still cost. */
  usd: number;
}

interface Waiter {
  quote: () => Quote;
  context: SendContext;
  admit: (reservation: Reservation) => void;
  refuse: (reason: unknown) => void;
  isTold?: boolean;
}

type Decision = { usd: number } | { refusal: unknown } | 'wait';

/**
 * A request starts only once its worst case is set aside under both caps. All the charges, releases and reservations
 * of one turn of the event loop share a transaction. A run is live in one process only, so the store needs to hold
 * just each process's total, for the daily cap.
 */
export class Caps {
  readonly #db;
  readonly #clock;
  readonly #ledger;
  readonly #store;
  readonly #dailyCapUsd;
  readonly #inFlight = new Set<Reservation>();
  readonly #waiting = new Set<Waiter>();
  #elsewhere: Reserved = { usd: 0, requests: 0 };
  #holds = (): Hold[] => [];
  #nextCommit: Promise<void> | undefined;
  #cancelPoll: (() => void) | undefined;

  constructor(
    { db, home, clock }: { db: Db; home: string; clock: Clock },
    ledger: Ledger,
    dailyCapUsd: (project: string) => number,
  ) {
    this.#db = db;
    this.#clock = clock;
    this.#ledger = ledger;
    this.#store = createReservationStore(db, home, clock);
    this.#dailyCapUsd = dailyCapUsd;
  }

  /** A batch outlives its process, so what it can cost is read from the store. */
  countHolds(holds: () => Hold[]): void {
    this.#holds = holds;
  }

  /** Rejects with the `blocked` error if what is left can't cover the request. */
  async reserve(quote: () => Quote, context: SendContext): Promise<Reservation> {
    let granted: Reservation | undefined;
    try {
      return await waitFor<Reservation>(context, (resolve, refuse) => {
        const waiter = {
          quote,
          context,
          refuse,
          admit: (reservation: Reservation) => resolve((granted = reservation)),
        };
        this.#waiting.add(waiter);
        void this.#commitSoon();
        return () => this.#waiting.delete(waiter);
      });
    } catch (reason) {
      // Admitted in the very tick in which it was aborted.
      if (granted) await this.release(granted);
      throw reason;
    }
  }

  /** Turns part of a reservation into spend, and frees what it holds beyond `mostLeftUsd`. */
  charge(reservation: Reservation, usage: Usage, mostLeftUsd = Infinity): void {
    reservation.usd = Math.max(0, Math.min(mostLeftUsd, reservation.usd - cappedUsd(usage)));
    this.#ledger.accrue(reservation.payer, usage);
    void this.#commitSoon();
  }

  /** Gives back part of a reservation. */
  free(reservation: Reservation, usd: number): void {
    reservation.usd = Math.max(0, reservation.usd - usd);
    void this.#commitSoon();
  }

  /** Resolves once the request's charges have been offered to the store. */
  release(reservation: Reservation): Promise<void> {
    this.#inFlight.delete(reservation);
    return this.#commitSoon();
  }

  /** For work that goes on without asking. Throws the `blocked` error unless `usd` is free for its next step. */
  renew(reservation: Reservation, usd: number): void {
    reservation.usd = 0;
    const short = this.#balances()(reservation.payer).find((balance) => leftOf(balance) - balance.reserved.usd < usd);
    if (short) throw capReached(short, { leastUsd: usd, unpriced: false });
    reservation.usd = usd;
    void this.#commitSoon();
  }

  close(reason: unknown): void {
    for (const waiter of this.#waiting) waiter.refuse(reason);
    this.#waiting.clear();
    this.#inFlight.clear();
    if (this.#nextCommit || this.#cancelPoll) this.#commit();
    this.#cancelPoll?.();
    this.#store.close();
  }

  #commitSoon(): Promise<void> {
    return (this.#nextCommit ??= new Promise((resolve) => {
      setImmediate(() => {
        this.#nextCommit = undefined;
        this.#commit();
        resolve();
      });
    }));
  }

  #commit(): void {
    this.#cancelPoll?.();
    this.#cancelPoll = undefined;
    if (!this.#db.open) return;
    const admitted = new Map<Waiter, Reservation>();
    try {
      this.#ledger.commit(() => {
        this.#elsewhere = this.#store.ofOthers();
        if (this.#waiting.size > 0) this.#admit(admitted);
        if (admitted.size > 0) keepRoomForReplies(this.#db, this.#inFlight.size);
        this.#store.save(totalOf(this.#inFlight));
      });
    } catch (error) {
      for (const reservation of admitted.values()) this.#inFlight.delete(reservation);
      const problem = storeProblem(error);
      for (const waiter of this.#waiting) waiter.refuse(problem ? blocked('storage', problem.message) : error);
      this.#cancelPoll = this.#clock.after(POLL_MS, () => this.#commit());
      return;
    }
    for (const [waiter, reservation] of admitted) {
      this.#waiting.delete(waiter);
      waiter.admit(reservation);
    }
    if (this.#waiting.size > 0) this.#keepWaiting();
  }

  #keepWaiting(): void {
    this.#cancelPoll = this.#clock.after(POLL_MS, () => this.#commit());
    for (const waiter of this.#waiting) {
      if (waiter.isTold) continue;
      waiter.isTold = true;
      waiter.context.onWait?.({ kind: 'cap', why: 'Near the cap: waiting for requests in flight', until: null });
    }
  }

  /** Conversations go first, then agents in order, so that small requests can't starve a large one of their run. */
  #admit(admitted: Map<Waiter, Reservation>): void {
    const balancesOf = this.#balances();
    const exhausted = new Set<CapBalance>();
    const isFull = isDiskFull(this.#db);
    const isAgent = ({ context }: Waiter) => Number(context.payer.run !== undefined);
    for (const waiter of [...this.#waiting].sort((a, b) => isAgent(a) - isAgent(b))) {
      const { payer } = waiter.context;
      const balances = balancesOf(payer);
      if (balances.some((balance) => exhausted.has(balance))) continue;
      const decision = isFull
        ? { refusal: blocked('storage', DISK_FULL) }
        : decide(balances, waiter.quote(), exhausted);
      if (decision === 'wait') continue;
      if ('refusal' in decision) {
        this.#waiting.delete(waiter);
        waiter.refuse(decision.refusal);
        continue;
      }
      const reservation = { payer, usd: decision.usd };
      this.#inFlight.add(reservation);
      admitted.set(waiter, reservation);
      for (const { reserved } of balances) {
        reserved.usd += decision.usd;
        reserved.requests++;
      }
    }
  }

  /** Reads each balance once, however many payers share it. */
  #balances(): (payer: Payer) => CapBalance[] {
    const holds = this.#holds();
    const today = withHolds(
      { kind: 'dailyCap', capUsd: 0, spent: this.#ledger.today(), reserved: totalOf(this.#inFlight) },
      // A batch whose account has been removed is never collected, and must not take from every day's cap.
      holds.filter(({ isPast }) => !isPast),
    );
    today.reserved.usd += this.#elsewhere.usd;
    today.reserved.requests += this.#elsewhere.requests;
    const [days, runs] = [new Map<string, CapBalance>(), new Map<string, CapBalance>()];
    return ({ project, run }) => {
      const bound = run?.dailyCapUsd === undefined ? project : run.id;
      const daily = days.get(bound) ?? { ...today, capUsd: run?.dailyCapUsd ?? this.#dailyCapUsd(project) };
      days.set(bound, daily);
      if (!run) return [daily];
      const own =
        runs.get(run.id) ??
        withHolds(
          {
            kind: 'runCap',
            capUsd: run.capUsd(),
            spent: this.#ledger.ofRun(run.id),
            reserved: totalOf([...this.#inFlight].filter(({ payer }) => payer.run?.id === run.id)),
          },
          holds.filter(({ runId }) => runId === run.id),
        );
      runs.set(run.id, own);
      return [own, daily];
    };
  }
}

/** A request is refused only for money already spent. Money that is just reserved makes it wait, since some may come back. */
function decide(balances: CapBalance[], quote: Quote, exhausted: Set<CapBalance>): Decision {
  if (quote.mostUsd === 0) return { usd: 0 };
  const reached = balances.find((balance) => leftOf(balance) < quote.leastUsd);
  if (reached) return { refusal: capReached(reached, quote) };
  let usd = quote.mostUsd;
  for (const balance of balances) {
    const share = shareOf(balance, quote);
    if (share === undefined) {
      exhausted.add(balance);
      return 'wait';
    }
    usd = Math.min(usd, share);
  }
  return { usd };
}

function totalOf(reservations: Iterable<Reservation>): Reserved {
  const total = { usd: 0, requests: 0 };
  for (const { usd } of reservations) {
    total.usd += usd;
    total.requests++;
  }
  return total;
}

import type { Pause } from '../../shared/protocol/model.ts';
import { ModelError, type Wait } from './contract.ts';
import type { Fault } from './faults.ts';

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;
/** A 429 whose reset is further off than this is a usage limit. */
const USAGE_LIMIT_MS = 60_000;
const MAX_CUTS = 3;
/** More than a few agents could lose over all their attempts, so the fault lies with the connection. */
const MAX_CUTS_IN_OUTAGE = 100;
/** An endpoint that has never answered is more likely mistyped than down. */
const MAX_TRIES_NEVER_REACHED = 3;
const MAX_TRIES_WHILE_OTHERS_SUCCEED = 7;
/** A minute or so of back-off. */
const MAX_TRIES_IN_OUTAGE = 9;
/** Rate limits pass, so they get about half an hour. */
const MAX_TRIES_LIMITED = 60;

/** `shared` waits hold back every request to the model; the others, only this one. */
export type Verdict = { error: ModelError } | { wait: Wait & { until: number }; shared: boolean };

/** How one model on one account has been answering, over all requests. */
export class Health {
  served = 0;
  failuresInARow = 0;
  cutsInARow = 0;
  /** Back-offs since a request was last served. Refusals that arrive during one count as the same. */
  rounds = 0;
  #roundEndsAt = 0;

  noteServed(): void {
    this.served++;
    this.failuresInARow = 0;
    this.cutsInARow = 0;
    this.rounds = 0;
  }

  /** When the shared back-off ends. */
  backOff(): number {
    if (this.rounds === 0 || Date.now() >= this.#roundEndsAt) this.#roundEndsAt = Date.now() + backoffMs(++this.rounds);
    return this.#roundEndsAt;
  }
}

/** Judges the successive faults of one request. */
export function createRetries(health: Health, usageLimitWaitMs: () => number): (fault: Fault) => Verdict {
  const servedAtStart = health.served;
  let [cuts, failures] = [0, 0];

  function giveUp({ kind, cause, message }: Fault): ModelError | undefined {
    const outage = () => blocked('outage', `${message} Asking again didn't help; go on once it is put right.`);
    switch (kind) {
      case 'account':
        return blocked('account', message);
      case 'contextFull':
        return new ModelError({ kind }, message);
      case 'rejected':
        // A wrong URL would fail every agent in turn.
        return cause === 'url' && health.served === 0 ? blocked('account', message) : new ModelError({ kind }, message);
      case 'cut':
        if (++health.cutsInARow < MAX_CUTS_IN_OUTAGE)
          return ++cuts >= MAX_CUTS ? new ModelError({ kind: 'lost' }, message) : undefined;
        health.cutsInARow = 0;
        return outage();
      case 'limited':
      case 'overloaded':
        if (health.rounds < (kind === 'limited' ? MAX_TRIES_LIMITED : MAX_TRIES_IN_OUTAGE)) return undefined;
        health.rounds = 0;
        return outage();
      case 'unreachable':
        return ++failures >= (health.served === 0 ? MAX_TRIES_NEVER_REACHED : MAX_TRIES_IN_OUTAGE)
          ? outage()
          : undefined;
      case 'server': {
        const failsAlone = health.served > servedAtStart && health.failuresInARow <= failures + 1;
        if (++failures >= MAX_TRIES_WHILE_OTHERS_SUCCEED && failsAlone)
          return new ModelError({ kind: 'rejected' }, message);
        return failures >= MAX_TRIES_IN_OUTAGE ? outage() : undefined;
      }
    }
  }

  return (fault) => {
    health.failuresInARow++;
    const error = giveUp(fault);
    if (error) return { error };
    const { kind, message, retryAfterMs = 0 } = fault;
    if (retryAfterMs > USAGE_LIMIT_MS) return usageLimit(message, retryAfterMs, usageLimitWaitMs());
    const shared = kind === 'limited' || kind === 'overloaded';
    const backoffEndsAt = shared ? health.backOff() : Date.now() + backoffMs(cuts + failures);
    return { wait: { kind: 'retry', why: message, until: Math.max(Date.now() + retryAfterMs, backoffEndsAt) }, shared };
  };
}

function backoffMs(tries: number): number {
  return Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (tries - 1)) * (1 - Math.random() / 4);
}

function usageLimit(why: string, resetInMs: number, longestWaitMs: number): Verdict {
  const until = Date.now() + resetInMs;
  if (resetInMs <= longestWaitMs) return { wait: { kind: 'limit', why, until }, shared: true };
  return { error: blocked('limit', `${why} It resets at ${new Date(until).toLocaleString()}; go on then.`, until) };
}

function blocked(kind: Pause['kind'], message: string, resetsAt?: number): ModelError {
  const pause = { kind, message, at: Date.now(), ...(resetsAt && { resetsAt }) };
  return new ModelError({ kind: 'blocked', pause }, message);
}

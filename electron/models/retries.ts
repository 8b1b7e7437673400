import type { Pause } from '../../shared/protocol/model.ts';
import { ModelError, type Wait } from './contract.ts';
import type { Fault } from './faults.ts';
import type { Governor } from './governor.ts';

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;
/** A 429 whose reset is further off than this is a usage limit. */
const USAGE_LIMIT_MS = 60_000;
const MAX_CUTS = 3;
/** An endpoint that has never answered is more likely mistyped than down. */
const MAX_TRIES_NEVER_REACHED = 3;
const MAX_TRIES_WHILE_OTHERS_SUCCEED = 7;
/** About a minute of back-off. */
const MAX_TRIES_IN_OUTAGE = 9;
/** Rate limits pass, so they get about half an hour. */
const MAX_TRIES_LIMITED = 60;

/** `shared` waits hold back every request to the model; the others, only this one. */
export type Verdict = { error: ModelError } | { wait: Wait & { until: number }; shared: boolean };

/** Judges the successive faults of one request. */
export function createRetries(governor: Governor, usageLimitWaitMs: () => number): (fault: Fault) => Verdict {
  const servedAtStart = governor.served;
  let servedAtLastFault = servedAtStart;
  let [cuts, serverFaults, triesSinceService] = [0, 0, 0];

  function giveUp({ kind, message }: Fault): ModelError | undefined {
    const outage = () => blocked('outage', `${message} Tried ${triesSinceService} times; try again later.`);
    switch (kind) {
      case 'account':
        return blocked('account', message);
      case 'contextFull':
      case 'rejected':
        return new ModelError({ kind }, message);
      case 'cut':
        return ++cuts >= MAX_CUTS ? new ModelError({ kind: 'lost' }, message) : undefined;
      case 'limited':
        return triesSinceService >= MAX_TRIES_LIMITED ? outage() : undefined;
      case 'overloaded':
        return triesSinceService >= MAX_TRIES_IN_OUTAGE ? outage() : undefined;
      case 'server':
      case 'unreachable': {
        const failsAlone = governor.served > servedAtStart && governor.failedInARow <= serverFaults + 1;
        if (++serverFaults >= MAX_TRIES_WHILE_OTHERS_SUCCEED && failsAlone && kind === 'server') {
          return new ModelError({ kind: 'rejected' }, message);
        }
        const neverReached = kind === 'unreachable' && governor.served === 0;
        return serverFaults >= (neverReached ? MAX_TRIES_NEVER_REACHED : MAX_TRIES_IN_OUTAGE) ? outage() : undefined;
      }
    }
  }

  return (fault) => {
    triesSinceService = governor.served > servedAtLastFault ? 1 : triesSinceService + 1;
    servedAtLastFault = governor.served;
    const error = giveUp(fault);
    if (error) return { error };
    const { kind, message, retryAfterMs = 0 } = fault;
    if (retryAfterMs > USAGE_LIMIT_MS) return usageLimit(message, retryAfterMs, usageLimitWaitMs());
    const shared = kind === 'limited' || kind === 'overloaded';
    const tries = shared ? triesSinceService : cuts + serverFaults;
    const backoffMs = Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (tries - 1)) * (1 - Math.random() / 4);
    return { wait: { kind: 'retry', why: message, until: Date.now() + Math.max(retryAfterMs, backoffMs) }, shared };
  };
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

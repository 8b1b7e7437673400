import type { TimerRequest } from '../../script/sandbox/requests/timer.ts';
import type { Call, CallKind, Executor, ExecutorContext } from './call-kind.ts';

const FIRED = { outputTokens: 0 };

/** `setTimeout`. Its firing is recorded, so that a race against it has the same winner on every resume. */
export const timerCalls: CallKind<TimerRequest> = {
  key: ({ delayMs }) => `timer ${delayMs}`,
  // In `await agent('a'); await sleep(5); await agent('b')`, the cause of b is a.
  isCause: false,
  limit: { calls: 100_000, message: 'The script set more than 100,000 timers, which is the limit.' },
  standIn: ({ delayMs }) => ({ afterMs: delayMs, outcome: FIRED }),
  // An agent that runs again gets its whole timeout again.
  onRelaunch: () => 'discard',
  createExecutor,
};

function createExecutor(context: ExecutorContext): Executor<TimerRequest> {
  const { ports, run, journal } = context;
  const queued = new Set<Call<TimerRequest>>();
  const cancels = new Map<Call, () => void>();

  function end(call: Call): void {
    cancels.delete(call);
    // A pilot may have deferred it since it started. It is queued again when it may run.
    if (context.isDeferred(call.record.id)) return;
    try {
      journal.end(call.record);
      ports.calls.end(run.id, [{ record: call.record, outcome: FIRED }]);
      context.onEnded(call, FIRED);
    } catch (error) {
      context.onFault(error);
    }
  }

  return {
    queue(call) {
      if (!context.isDeferred(call.record.id) && !cancels.has(call)) queued.add(call);
    },
    start() {
      for (const call of queued) {
        const cancel = ports.clock.after(call.request.delayMs, () => end(call));
        cancels.set(call, cancel);
      }
      queued.clear();
    },
    end,
    waitsOnTime: () => cancels.size + queued.size > 0,
    cancel(call) {
      cancels.get(call)?.();
      cancels.delete(call);
      queued.delete(call);
    },
    // On a pause too, or the script would give up on agents that are only waiting.
    suspend() {
      for (const cancel of cancels.values()) cancel();
      cancels.clear();
    },
  };
}

import type { Bridge } from './bridge.ts';
import type { watchRaces } from './races.ts';

export type Waiting = ReturnType<typeof createWaiting>;
type Waiter = (value: unknown, error: string | undefined) => void;

/** What the script waits for: the host answers each id once, through `settle`. */
export function createWaiting(
  { ask, awaitedRequests, errorFor, here, NativePromise }: Bridge,
  noteAnswer: ReturnType<typeof watchRaces>,
) {
  const { parse } = JSON;
  const waiting = new Map<number, Waiter>();

  const onAnswer = (requestId: number, waiter: Waiter) => void waiting.set(requestId, waiter);

  /** `stack` is the call's, since by the time of the answer no line of the script is running. */
  function answerTo(requestId: number, stack: string | undefined): Promise<unknown> {
    return new NativePromise((resolve, reject) => {
      onAnswer(requestId, (value, message) => {
        if (message === undefined) resolve(value);
        else reject(errorFor(message, 'Error', { stack, requestId }));
      });
    });
  }

  /** Makes a request and gives the promise of its answer. A request that the host refuses rejects, and never throws. */
  function request(kind: string, ...values: unknown[]): Promise<unknown> {
    let requestId: number | undefined;
    const answer = (async () => {
      requestId = ask<number>('request', kind, ...values);
      return answerTo(requestId, here());
    })();
    if (requestId !== undefined) noteAnswer(answer, requestId);
    return answer;
  }

  function cancel(kind: string, requestId: number): void {
    if (ask<boolean>('cancel', kind, requestId)) waiting.delete(requestId);
  }

  function settle(id: number, value: unknown, error: string | undefined): void {
    const waiter = waiting.get(id);
    waiting.delete(id);
    awaitedRequests.delete(id);
    waiter?.(typeof value === 'string' ? parse(value) : value, error);
  }

  return { request, answerTo, onAnswer, cancel, settle };
}

import type { Bridge } from './bridge.ts';

/**
 * Tells the host when a race begins and ends, and which agents are in it. A race is a `Promise.race`, a `Promise.any`,
 * a `new Promise` whose executor waits on several agents' answers, or a `Promise.withResolvers` that is followed at
 * once by such waiting.
 * Gives the function that notes which agent a promise stands for.
 */
export function watchRaces({
  ask,
  awaitedRequests,
  NativePromise,
}: Bridge): (answer: Promise<unknown>, requestId: number) => void {
  const requestIds = new WeakMap<object, number>();

  function watch(outcome: Promise<unknown>, agents: number[], others: number): Promise<unknown> {
    const raceId = ask<number>('raceBegan', agents, others);
    const end = () => ask('raceEnded', raceId);
    outcome.then(end, end);
    return outcome;
  }

  for (const name of ['race', 'any'] as const) {
    const native: (this: unknown, entrants: Iterable<object>) => Promise<unknown> = Promise[name];
    Reflect.set(Promise, name, function (this: unknown, entrants: Iterable<object>) {
      if (typeof entrants?.[Symbol.iterator] !== 'function') return native.call(this, entrants);
      const list = [...entrants];
      const agents = list.flatMap((entrant) => requestIds.get(entrant) ?? []);
      return watch(native.call(this, list), agents, list.length - agents.length);
    });
  }

  const nativeThen = Reflect.get(Promise.prototype, 'then');
  /** The agents that the running executor has waited on. */
  let awaited: Set<number> | undefined;
  /** Those that have been given a `then`, or waited on in any way, since the latest `withResolvers` of this turn. */
  let deferred: Record<'chained' | 'awaited', Set<number>> | undefined;
  Reflect.set(Promise.prototype, 'then', function (this: object, ...handlers: unknown[]) {
    const requestId = (awaited ?? deferred) && requestIds.get(this);
    if (requestId !== undefined) (awaited ?? deferred?.chained)?.add(requestId);
    return Reflect.apply(nativeThen, this, handlers);
  });
  const nativeWithResolvers: (this: unknown) => PromiseWithResolvers<unknown> = Reflect.get(Promise, 'withResolvers');
  Reflect.set(Promise, 'withResolvers', function (this: unknown) {
    const { promise, resolve, reject } = nativeWithResolvers.call(this);
    const own = (deferred = { chained: new Set(), awaited: new Set() });
    void NativePromise.resolve().then(() => (deferred = undefined));
    let isSettled = false;
    // It counts as a race only once it is settled, since it may be just a way to cancel some other race.
    const ending = (settle: (value: unknown) => void) => (value: unknown) => {
      const agents = [...(own.chained.size > 0 ? own.chained : own.awaited)];
      if (!isSettled && agents.length > 1) ask('raceEnded', ask<number>('raceBegan', agents, 0));
      isSettled = true;
      settle(value);
    };
    return { promise, resolve: ending(resolve), reject: ending(reject) };
  });
  globalThis.Promise = new Proxy(NativePromise, {
    construct(target, parameters, newTarget) {
      const [outer, own] = [awaited, new Set<number>()];
      awaited = own;
      try {
        const outcome = Reflect.construct(target, parameters, newTarget);
        return own.size > 1 ? watch(outcome, [...own], 0) : outcome;
      } finally {
        awaited = outer;
      }
    },
    // On the proxy, `Promise.resolve(promise)` would wrap the promise, and so change the order of callbacks.
    get(target, name, receiver) {
      const value = Reflect.get(target, name, receiver);
      return typeof value === 'function' &&
        receiver === Promise &&
        typeof name === 'string' &&
        Object.hasOwn(target, name)
        ? value.bind(NativePromise)
        : value;
    },
  });

  // Every way of waiting on a promise, even `await`, first reads its constructor.
  const onFirstWait = {
    configurable: true,
    get(this: object) {
      Reflect.deleteProperty(this, 'constructor');
      const requestId = requestIds.get(this);
      if (requestId !== undefined) {
        awaitedRequests.add(requestId);
        (awaited ?? deferred?.awaited)?.add(requestId);
      }
      return this.constructor;
    },
  };
  return (answer, requestId) => {
    requestIds.set(answer, requestId);
    Reflect.defineProperty(answer, 'constructor', onFirstWait);
  };
}

import type { Bridge } from './bridge.ts';

/** One call of a stage, or of a function given to `parallel`. Fan-outs and stages are numbered as they are called. */
export type StageCall = [stage: number, fanOut: number, size: number, index: number];

/** Knows which item of a `pipeline` or `parallel` the running code belongs to, once `follow` has been called. */
export interface Items {
  /** It slows every `await`, so only a pilot asks for it. */
  follow: () => void;
  /** The stages that the running code is in, outermost first. */
  currentStages: () => StageCall[];
  /** Gives the function through which a new fan-out calls its items' code. */
  openFanOut: (size: number) => (index: number, work: () => unknown) => unknown;
}

/**
 * QuickJS has no `AsyncLocalStorage`. But its jobs run in the order in which they were queued, so a job of ours that is
 * queued just before one of the script's can say whose that is. The script's own jobs keep their order.
 */
export function createItems({ ask, NativePromise }: Bridge): Items {
  /** How many times in a row an item is followed through an `await` of a value that is no promise. */
  const PLAIN_AWAITS = 2;
  const nativeThen = Reflect.get(NativePromise.prototype, 'then');
  const settled = NativePromise.resolve();
  let current: StageCall[] = [];
  let [isFollowing, isQueuing] = [false, false];
  let [fanOuts, stages] = [0, 0];

  function queueAfter(promise: Promise<unknown>, job: () => void): void {
    isQueuing = true;
    void nativeThen.call(promise, job, job);
    isQueuing = false;
  }

  /** Nothing tells of an `await` of a plain value, so a job is queued ahead of any that the code may now make. */
  function enter(within: StageCall[], awaitsLeft = PLAIN_AWAITS): void {
    current = within;
    queueAfter(settled, () => (awaitsLeft > 0 ? enter(within, awaitsLeft - 1) : (current = [])));
  }

  function follow(): void {
    isFollowing = true;
    // Every way of waiting on a promise, even `await`, first reads its constructor.
    Reflect.defineProperty(NativePromise.prototype, 'constructor', {
      get(this: unknown) {
        const within = current;
        if (!isQueuing && this instanceof NativePromise) queueAfter(this, () => enter(within));
        return NativePromise;
      },
    });
  }

  function openFanOut(size: number) {
    const [outer, fanOut] = [current, ++fanOuts];
    return (index: number, work: () => unknown): unknown => {
      if (!isFollowing) return work();
      const stage = ++stages;
      enter([...outer, [stage, fanOut, size, index]]);
      try {
        const result = work();
        if (result instanceof NativePromise) queueAfter(result, () => ask('stageEnded', stage));
        return result;
      } finally {
        enter(outer);
      }
    };
  }

  return { follow, currentStages: () => current, openFanOut };
}

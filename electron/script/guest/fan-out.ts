import type { Bridge } from './bridge.ts';

type Stage = (previous: unknown, item: unknown, index: number) => unknown;

export function createFanOut({ ask, show, originOf }: Bridge, maxItems: number) {
  const isFunction = (value: unknown) => typeof value === 'function';

  function listOf(name: string, given: unknown, usage: string): unknown[] {
    if (!Array.isArray(given)) throw new TypeError(usage);
    if (given.length <= maxItems) return Array.from(given);
    throw new RangeError(
      `${name}() was given ${given.length} items; the limit is ${maxItems} a call. Work in batches.`,
    );
  }

  function swallow(label: string, error: unknown): null {
    ask('swallowed', label, show(error), originOf(error));
    return null;
  }

  async function pipeline(items: unknown, ...stages: Stage[]): Promise<unknown[]> {
    const list = listOf('pipeline', items, 'pipeline() takes an array of items, then its stages.');
    if (!stages.every(isFunction)) throw new TypeError('Every stage of pipeline() must be a function.');
    const follow = async (item: unknown, index: number) => {
      let value = await item;
      for (const stage of stages) {
        if (value === null) break;
        value = await stage(value, item, index);
      }
      return value;
    };
    return Promise.all(
      list.map((item, index) => follow(item, index).catch((error) => swallow(`pipeline[${index}]`, error))),
    );
  }

  async function parallel(thunks: unknown, ...rest: unknown[]): Promise<unknown[]> {
    const usage = 'parallel() takes one array of functions, not promises: parallel([() => agent(…), () => agent(…)]).';
    const list = listOf('parallel', thunks, usage);
    if (!list.every(isFunction)) throw new TypeError(usage);
    if (rest.some((extra) => isFunction(extra) || (Array.isArray(extra) && extra.some(isFunction))))
      throw new TypeError(usage);
    // Called after the current statements, as in Claude Code, so a function may use a constant declared below it.
    const call = async (thunk: Function): Promise<unknown> => Promise.resolve().then(() => thunk());
    return Promise.all(list.map((thunk, index) => call(thunk).catch((error) => swallow(`parallel[${index}]`, error))));
  }

  return { pipeline, parallel };
}

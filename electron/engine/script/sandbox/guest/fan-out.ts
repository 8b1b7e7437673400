import type { Bridge } from './bridge.ts';
import type { CopyOf } from './copying.ts';
import type { Items } from './items.ts';

type Stage = (previous: unknown, item: unknown, index: number) => unknown;

export function createFanOut(
  { ask, errorFor, show, originOf }: Bridge,
  { openFanOut }: Items,
  copyOf: CopyOf,
  maxItems: number,
) {
  const isFunction = (value: unknown) => typeof value === 'function';

  function listOf(name: string, given: unknown, usage: string): unknown[] {
    if (!Array.isArray(given)) throw errorFor(usage, 'TypeError');
    if (given.length <= maxItems) return Array.from(given);
    throw errorFor(
      `${name}() was given ${given.length} items; the limit is ${maxItems} a call. Work in batches.`,
      'RangeError',
    );
  }

  function swallow(label: string, error: unknown): null {
    ask('swallowed', label, show(error), originOf(error));
    return null;
  }

  /** Such as `src/a.ts (pipeline[98])`. An object goes by the field that names it, if it has one. */
  function itemLabel(item: unknown, index: number): string {
    const place = `pipeline[${index}]`;
    if (item instanceof Promise) return place;
    const fields = ['label', 'name', 'path', 'file', 'title', 'id'];
    const values: unknown[] = fields.map((field) => Object.getOwnPropertyDescriptor(Object(item), field)?.value);
    const name = show(values.find((value) => value && typeof value !== 'object') ?? item).replace(/\s+/g, ' ');
    return `${name.length > 120 ? `${name.slice(0, 119)}…` : name} (${place})`.trim();
  }

  async function pipeline(items: unknown, ...stages: Stage[]): Promise<unknown[]> {
    const list = listOf('pipeline', items, 'pipeline() takes an array of items, then its stages.');
    if (list.length > 0 && !stages.every(isFunction))
      throw errorFor('Every stage of pipeline() must be a function.', 'TypeError');
    const asItem = openFanOut(list.length);
    const follow = async (item: unknown, index: number) => {
      let value = await item;
      for (const stage of stages) {
        if (value === null) break;
        value = await asItem(index, () => stage(value, item, index));
      }
      return value;
    };
    const results = await Promise.all(
      list.map((item, index) => follow(item, index).catch((error) => swallow(itemLabel(item, index), error))),
    );
    return copyOf(results, "pipeline()'s results");
  }

  async function parallel(thunks: unknown, ...rest: unknown[]): Promise<unknown[]> {
    const usage = 'parallel() takes one array of functions, not promises: parallel([() => agent(…), () => agent(…)]).';
    const list = listOf('parallel', thunks, usage);
    if (!list.every(isFunction)) throw errorFor(usage, 'TypeError');
    if (rest.some((extra) => extra !== undefined)) ask('warn', `Ignored all but the first argument: ${usage}`);
    const asItem = openFanOut(list.length);
    // Called after the current statements, as in Claude Code, so a function may use a constant declared below it.
    const call = async (thunk: Function, index: number) => Promise.resolve().then(() => asItem(index, () => thunk()));
    const results = await Promise.all(
      list.map((thunk, index) => call(thunk, index).catch((error) => swallow(`parallel[${index}]`, error))),
    );
    return copyOf(results, "parallel()'s results");
  }

  return { pipeline, parallel };
}

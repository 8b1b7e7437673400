import type { Bridge } from './bridge.ts';

/** `log`, `console` and `budget`, and the way out for the script's result. */
export function createReporting({ ask, awaitedRequests, show }: Bridge, total: number | null, maxDepth: number) {
  const { stringify } = JSON;
  const writer =
    (level: string) =>
    (...values: unknown[]) =>
      ask('log', level, values.map(show).join(' '));
  const log = writer('info');
  const console = { log, info: log, debug: log, dir: log, table: log, warn: writer('warning'), error: writer('error') };
  const spent = () => ask<number>('spent');
  const budget = Object.freeze({
    total,
    spent,
    remaining: () => (total === null ? Infinity : Math.max(0, total - spent())),
  });

  const path: unknown[] = [];

  function inspect(this: object, key: string): unknown {
    // Use the value itself and ignore its `toJSON`, as Claude Code does.
    const value: unknown = Reflect.get(this, key);
    while (path.length > 0 && path.at(-1) !== this) path.pop();
    if (path.push(value) > maxDepth) throw new Error(`it is nested past the limit of ${maxDepth} levels`);
    if (
      value instanceof Function ||
      value instanceof Map ||
      value instanceof Set ||
      value instanceof Promise ||
      value instanceof Date
    ) {
      ask('warn', `The result's "${key}" is a ${value.constructor.name}, whose content JSON cannot hold.`);
    }
    return value;
  }

  function resultJson(result: unknown): string | undefined {
    if (typeof result === 'function') throw new Error('The script returned a function. A result must be JSON.');
    try {
      return stringify(result, inspect);
    } catch (error) {
      throw `The script's result cannot be written as JSON: ${show(error)}.`;
    }
  }

  const finish = (result: unknown) => ask('returned', resultJson(result), [...awaitedRequests]);
  return { globals: { log, console, budget }, finish };
}

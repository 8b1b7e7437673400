// The functions in this folder run inside QuickJS. Each is sent there as its own source text, so it may use only its
// parameters and the language's globals: no imported value, and nothing else from its file.

export type HostCall =
  | 'request'
  | 'cancel'
  | 'load'
  | 'phase'
  | 'log'
  | 'warn'
  | 'swallowed'
  | 'raceBegan'
  | 'raceEnded'
  | 'stageEnded'
  | 'spent'
  | 'native'
  | 'reword'
  | 'jsonFault'
  | 'returned'
  | 'failed';

/** Calls the host. Only JSON text crosses. */
export type Ask = <T = void>(call: HostCall, ...values: unknown[]) => T;

/** Where in the script an error belongs, and the agent that threw it, if one did. */
export interface ErrorOrigin {
  stack: string | undefined;
  requestId?: number;
}

export interface Bridge {
  ask: Ask;
  /** The unanswered requests that something waits on. The host needs them only at the end, and calling it is slow. */
  awaitedRequests: Set<number>;
  /** The script's `Promise` is a slower stand-in, which watches for races. */
  NativePromise: PromiseConstructor;
  /** The engine's own stack text for the caller's place. */
  here: () => string | undefined;
  /** An error of the workflow's own functions. As in Claude Code, it is plain data and no `instanceof Error`. */
  errorFor: (message: string, kind?: string, origin?: ErrorOrigin) => Error;
  /** Gives an error that the engine made the words that it has in Claude Code. Anything else is left alone. */
  reword: (error: unknown) => unknown;
  /** Any value in words, without ever throwing. */
  show: (value: unknown) => string;
  originOf: (error: unknown) => ErrorOrigin | undefined;
  fail: (error: unknown) => void;
}

export function createBridge(host: (json: string) => string, namesByOpening: Record<string, string>): Bridge {
  const { parse, stringify } = JSON;
  const EngineError = Error;
  const here = () => new EngineError().stack;
  const origins = new WeakMap<object, ErrorOrigin>();

  const ask: Ask = (call, ...values) => {
    const { value, error, name } = parse(host(stringify([call, ...values])));
    if (error === undefined) return value;
    throw call === 'native' ? new (name === 'TypeError' ? TypeError : RangeError)(error) : errorFor(error, name);
  };

  const isError = (value: unknown): value is Error => value instanceof Error || origins.has(value as object);

  function errorFor(message: string, kind = 'Error', origin: ErrorOrigin = { stack: here() }): Error {
    const name = Object.entries(namesByOpening).find(([opening]) => message.startsWith(opening))?.[1] ?? kind;
    const text = `${name}: ${message}`;
    const error = { name, message, stack: text, toString: () => text };
    origins.set(error, origin);
    return error;
  }

  function reword(error: unknown): unknown {
    // Only errors made by QuickJS itself have a stack that doesn't begin with their name and message.
    if (!(error instanceof Error) || typeof error.stack !== 'string' || !error.stack.startsWith('    at '))
      return error;
    const frames = error.stack.replace(/^.*\(fanout:.*\)\n/gm, '');
    Reflect.set(error, 'message', ask('reword', error.message, error.stack));
    Reflect.set(error, 'stack', `${error.name}: ${error.message}\n${frames}`);
    return error;
  }

  function show(value: unknown): string {
    try {
      if (isError(value)) {
        reword(value);
        const isPlain = value.name === 'Error' || Object.values(namesByOpening).includes(value.name);
        return isPlain ? value.message : `${value.name}: ${value.message}`;
      }
      return typeof value === 'object' ? stringify(value) : String(value as string);
    } catch {
      return '[a value that cannot be shown]';
    }
  }

  function originOf(error: unknown): ErrorOrigin | undefined {
    return isError(error) ? (origins.get(error) ?? { stack: error.stack }) : undefined;
  }

  return {
    ask,
    awaitedRequests: new Set(),
    NativePromise: Promise,
    here,
    errorFor,
    reword,
    show,
    originOf,
    fail: (error) => ask('failed', show(error), originOf(error)?.stack),
  };
}

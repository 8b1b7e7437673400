// The functions in this folder run inside QuickJS. Each is sent there as its own source text, so it may use only its
// parameters and the language's globals: no imported value, and nothing else from its file.

export type HostCall =
  | 'agent'
  | 'timer'
  | 'clearTimer'
  | 'load'
  | 'phase'
  | 'log'
  | 'warn'
  | 'swallowed'
  | 'spent'
  | 'native'
  | 'returned'
  | 'failed';

/** Calls the host. Only JSON text crosses. */
export type Ask = <T = void>(call: HostCall, ...values: unknown[]) => T;

/** Where in the script an error belongs, and the agent that threw it, if one did. */
export interface Origin {
  stack: string | undefined;
  requestId?: number;
}

export interface Bridge {
  ask: Ask;
  /** The error that the script gets for the host's message. */
  errorFor: (message: string, kind?: string) => Error;
  /** Any value in words, without ever throwing. */
  show: (value: unknown) => string;
  origins: WeakMap<object, Origin>;
  originOf: (error: unknown) => Origin | undefined;
  fail: (error: unknown) => void;
}

export function createBridge(host: (json: string) => string, namesByOpening: Record<string, string>): Bridge {
  const { parse, stringify } = JSON;
  const origins = new WeakMap<object, Origin>();

  const ask: Ask = (call, ...values) => {
    const { value, error, name } = parse(host(stringify([call, ...values])));
    if (error === undefined) return value;
    throw errorFor(error, name);
  };

  function errorFor(message: string, kind?: string): Error {
    const error = new (kind === 'TypeError' ? TypeError : kind === 'RangeError' ? RangeError : Error)(message);
    const named = Object.entries(namesByOpening).find(([opening]) => message.startsWith(opening));
    return named ? Object.assign(error, { name: named[1] }) : error;
  }

  function show(value: unknown): string {
    try {
      if (value instanceof Error) {
        const isPlain = value.name === 'Error' || Object.values(namesByOpening).includes(value.name);
        return isPlain ? value.message : `${value.name}: ${value.message}`;
      }
      return typeof value === 'object' ? stringify(value) : String(value as string);
    } catch {
      return '[a value that cannot be shown]';
    }
  }

  function originOf(error: unknown): Origin | undefined {
    return error instanceof Error ? (origins.get(error) ?? { stack: error.stack }) : undefined;
  }

  return {
    ask,
    errorFor,
    show,
    origins,
    originOf,
    fail: (error) => ask('failed', show(error), originOf(error)?.stack),
  };
}

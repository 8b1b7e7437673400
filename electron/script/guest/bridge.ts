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
  /** Any value in words, without ever throwing. */
  show: (value: unknown) => string;
  origins: WeakMap<object, Origin>;
  originOf: (error: unknown) => Origin | undefined;
  fail: (error: unknown) => void;
}

export function createBridge(host: (json: string) => string): Bridge {
  const { parse, stringify } = JSON;
  const origins = new WeakMap<object, Origin>();

  const ask: Ask = (call, ...values) => {
    const { value, error, name } = parse(host(stringify([call, ...values])));
    if (error === undefined) return value;
    throw new (name === 'TypeError' ? TypeError : name === 'RangeError' ? RangeError : Error)(error);
  };

  function show(value: unknown): string {
    try {
      if (value instanceof Error) return value.name === 'Error' ? value.message : `${value.name}: ${value.message}`;
      return typeof value === 'object' ? stringify(value) : String(value as string);
    } catch {
      return '[a value that cannot be shown]';
    }
  }

  function originOf(error: unknown): Origin | undefined {
    return error instanceof Error ? (origins.get(error) ?? { stack: error.stack }) : undefined;
  }

  return { ask, show, origins, originOf, fail: (error) => ask('failed', show(error), originOf(error)?.stack) };
}

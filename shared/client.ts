import { Problem } from './problem.ts';
import type { Call, CommandInput, CommandName, CommandOutput } from './protocol/commands.ts';
import type { Batch } from './protocol/events.ts';
import type { ClientMessage, HostMessage } from './protocol/wire.ts';

export interface RemoteClient {
  call: Call;
  receive: (message: HostMessage) => void;
  /** Rejects every call that still waits, as when the connection is lost. */
  failAll: (problem: Problem) => void;
}

/** Matches replies to calls, over any transport. */
export function createClient(send: (message: ClientMessage) => void, onBatch: (batch: Batch) => void): RemoteClient {
  const waiting = new Map<number, { resolve(output: unknown): void; reject(problem: Problem): void }>();
  let lastId = 0;

  async function call<Name extends CommandName>(command: Name, input: CommandInput<Name>) {
    const id = ++lastId;
    try {
      const output = await new Promise<unknown>((resolve, reject) => {
        waiting.set(id, { resolve, reject });
        send({ id, command, input });
      });
      // The host is built from the same table of commands as the page that it serves.
      return output as CommandOutput<Name>;
    } finally {
      waiting.delete(id);
    }
  }

  return {
    call,
    receive(message) {
      if (message.kind === 'batch') onBatch(message.batch);
      else if (message.kind === 'reply') waiting.get(message.id)?.resolve(message.output);
      else waiting.get(message.id)?.reject(new Problem(message.code, message.message));
    },
    failAll(problem) {
      for (const pending of waiting.values()) pending.reject(problem);
    },
  };
}

import { z } from 'zod';
import { checked } from '../../../shared/checked.ts';
import { messageOf, Problem } from '../../../shared/problem.ts';
import { type Call, type CommandName, commands, type Handlers } from '../../../shared/protocol/commands.ts';
import { ClientMessage, type HostMessage } from '../../../shared/protocol/wire.ts';
import { recheckFiles } from '../config/fresh.ts';
import { storeProblem } from '../store/database.ts';
import type { Session } from './session.ts';

const Subject = z.object({ runId: z.string(), conversationId: z.string() }).partial();

const isCommand = (name: string): name is CommandName => Object.hasOwn(commands, name);

/** Every host's commands are parsed here, and every failure leaves as a `Problem`. */
export function createDispatch(handlers: Handlers, session: Session, evictIdle: () => void) {
  const { onFault, rootOf } = session.services;

  function problemOf(error: unknown): Problem {
    const known = error instanceof Problem ? error : storeProblem(error);
    if (known) return known;
    onFault(error);
    return new Problem('fault', `Fanout hit a fault of its own: ${messageOf(error)}`, { cause: error });
  }

  /** Gives a promise only if the handler does. */
  function handle(name: string, input: unknown): unknown {
    if (session.isClosed) throw new Problem('closed', 'Fanout has been closed.');
    if (!isCommand(name)) throw new Problem('bad-command', `There is no command "${name.slice(0, 80)}".`);
    const parsed = checked<unknown>(commands[name].input, input, 'the input');
    recheckFiles();
    evictIdle();
    // A session may name another project's run, as `resume` can. From then on it gets that project's events too.
    const root = rootOf(Subject.parse(parsed));
    if (root !== undefined) session.roots.add(root);
    // The table pairs each name with its input, which the compiler can't follow through a union.
    return (handlers[name] as (input: unknown) => unknown)(parsed);
  }

  const call = (async (name: string, input: unknown) => {
    try {
      return await handle(name, input);
    } catch (error) {
      throw problemOf(error);
    }
  }) as Call;

  function connect(send: (message: HostMessage) => void) {
    let open = true;
    const unsubscribe = session.channel.subscribe((batch) => send({ kind: 'batch', batch }));

    async function answer({ id, command, input }: ClientMessage): Promise<void> {
      try {
        const started = handle(command, input);
        // Reply in the same turn where possible. A batch sent in between would reach the page before an older snapshot.
        const output = started instanceof Promise ? await started : started;
        if (open) send({ kind: 'reply', id, output });
      } catch (error) {
        const { code, message } = problemOf(error);
        if (open) send({ kind: 'refusal', id, code, message });
      }
    }

    return {
      /** A message that is not a command has no id to answer, and is dropped. */
      receive(message: unknown): void {
        const parsed = ClientMessage.safeParse(message);
        if (open && parsed.success) void answer(parsed.data);
      },
      close(): void {
        open = false;
        unsubscribe();
      },
    };
  }

  return { call, connect };
}

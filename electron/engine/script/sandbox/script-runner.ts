import { messageOf } from '../../../../shared/problem.ts';
import { placeIn, READS_LAST_MATCH, SCRIPT_FILE, wrapChild, wrapScript } from './guest-source.ts';
import { createInterpreter, type Interpreter } from './interpreter.ts';
import { isRecord } from '../../../../shared/json.ts';
import { OUT_OF_MEMORY, TOO_DEEP } from '../limits.ts';
import { ScriptHost } from './script-host.ts';
import type { FromWorker, ToWorker } from './worker-messages.ts';

/** The limit on computing is for each delivery, so deliveries share a message only while they are quick. */
const MAX_SHARED_MS = 50;

/** Runs one script, a message at a time. This is all that a sandbox's worker does. */
export async function createScriptRunner(): Promise<(message: ToWorker) => FromWorker> {
  let host: ScriptHost;
  const interpreter = await createInterpreter({
    answer: (json) => host.answer(json),
    hasFailed: () => host?.ending?.status === 'failed',
  });

  function answerTo(message: ToWorker): FromWorker {
    try {
      if (message.kind === 'start') host = new ScriptHost(message.launch);
      advance(interpreter, host, message);
    } catch (error) {
      const stack = error instanceof Error && isRecord(error.cause) ? error.cause.stack : undefined;
      host.fail({ message: error instanceof RangeError ? TOO_DEEP : messageOf(error), ...placeIn(stack) });
    }
    if (interpreter.isOutOfMemory()) host.ending = { status: 'failed', error: { message: OUT_OF_MEMORY } };
    const load = host.ending ? undefined : host.loads.shift();
    return load ? { kind: 'load', load } : { kind: 'tick', tick: host.takeTick() };
  }

  // It outlives a message, because a tick that loads a workflow takes several.
  let takenAhead = 0;
  return (message) => {
    const until = performance.now() + MAX_SHARED_MS;
    let answer = answerTo(message);
    if (message.kind === 'deliver') {
      takenAhead = 0;
      for (const delivery of message.ahead ?? []) {
        if (!ledToNothing(answer) || performance.now() > until) break;
        answer = answerTo({ kind: 'deliver', delivery });
        takenAhead++;
      }
    }
    if (answer.kind === 'tick' && takenAhead > 0) answer.tick.takenAhead = takenAhead;
    return answer;
  };
}

function ledToNothing(answer: FromWorker): boolean {
  if (answer.kind === 'load') return false;
  const { requests, cancelled, notes, ending } = answer.tick;
  return !ending && requests.length + cancelled.length + notes.length === 0;
}

/** One name for each distinct child, however often it runs. */
function childFile(host: ScriptHost, source: string): string {
  return [...host.sources].find(([, known]) => known === source)?.[0] ?? `child-${host.sources.size}.js`;
}

function advance(interpreter: Interpreter, host: ScriptHost, message: ToWorker): void {
  const compile = (source: string, fileName = childFile(host, source)) => {
    host.sources.set(fileName, source);
    if (READS_LAST_MATCH.test(source)) interpreter.call('keepLastMatch');
    return interpreter.compile(source, fileName);
  };
  switch (message.kind) {
    case 'start': {
      const { body, argsJson, budgetTokens, followsItems } = message.launch;
      const args = argsJson === undefined ? '' : `,"args":${argsJson}`;
      const launchJson = `{"budgetTokens":${budgetTokens},"followsItems":${followsItems}${args}}`;
      return interpreter.call('start', compile(wrapScript(body), SCRIPT_FILE), launchJson);
    }
    case 'deliver': {
      const { id, json, error } = message.delivery;
      host.noteDelivery(message.delivery);
      return interpreter.call('settle', id, json, error);
    }
    case 'loaded': {
      const { loaded } = message;
      if ('error' in loaded) return interpreter.call('settle', loaded.id, undefined, loaded.error);
      return interpreter.call('settle', loaded.id, compile(wrapChild(loaded.body)));
    }
  }
}

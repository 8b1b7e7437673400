import { parentPort } from 'node:worker_threads';
import { createScriptRunner } from './script-runner.ts';
import type { ToWorker } from './worker-messages.ts';

let runner = createScriptRunner();

async function reply(message: ToWorker): Promise<void> {
  const answer = (await runner)(message);
  parentPort?.postMessage(answer);
  // The thread may be given another script, which must find nothing of this one.
  if (answer.kind === 'tick' && answer.tick.ending) runner = createScriptRunner();
}

parentPort?.on('message', (message: ToWorker) => void reply(message));

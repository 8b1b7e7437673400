import path from 'node:path';
import { Worker } from 'node:worker_threads';

/** worker.ts beside the source, worker.js beside the bundle. */
const WORKER_FILE = path.join(import.meta.dirname, `worker${path.extname(import.meta.filename)}`);
/** The thread's stack must outlast QuickJS's own, so that deep recursion is an error in the script and not a crash. */
const RESOURCE_LIMITS = { stackSizeMb: 32, maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 2 };
const KEPT_MS = 1000;
/** Long enough for a model to write a script. */
const WARM_MS = 120_000;

/** Threads that wait for a script, each with the timer that ends it. They never keep the process alive. */
const spares = new Map<Worker, NodeJS.Timeout>();

const spawn = () => new Worker(WORKER_FILE, { env: {}, execArgv: [], resourceLimits: RESOURCE_LIMITS });

function addSpare(worker: Worker, keptMs: number): void {
  worker.unref();
  // A spare that fails is dropped: the run's own thread will meet the same fault and report it.
  worker.once('error', () => spares.delete(worker));
  spares.set(worker, setTimeout(() => spares.delete(worker) && void worker.terminate(), keptMs).unref());
}

/** Starts threads ahead of need, which takes their start-up off the path of the next run or forecast. */
export function warmSandbox(threads = 1): void {
  while (spares.size < threads) addSpare(spawn(), WARM_MS);
}

/** Keeps a thread whose script has ended for a moment. Its next script gets a new interpreter, with new memory. */
export function keepThread(worker: Worker): void {
  for (const event of ['message', 'messageerror', 'error', 'exit']) worker.removeAllListeners(event);
  addSpare(worker, KEPT_MS);
}

export function takeThread(): Worker {
  const [worker = spawn()] = spares.keys();
  clearTimeout(spares.get(worker));
  spares.delete(worker);
  worker.ref();
  return worker;
}

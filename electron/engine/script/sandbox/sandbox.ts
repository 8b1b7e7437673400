import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../../../shared/problem.ts';
import type { Delivery, Sandbox, SandboxOptions, ScriptTick } from '../contract.ts';
import { MAX_COMPUTE_MS, OUT_OF_MEMORY, TOO_DEEP } from '../limits.ts';
import type { FromWorker, Load, Loaded, ToWorker } from './worker-messages.ts';

/** worker.ts beside the source, worker.js beside the bundle. */
const WORKER_FILE = path.join(import.meta.dirname, `worker${path.extname(import.meta.filename)}`);
/** The thread's stack must outlast QuickJS's own, so that deep recursion is an error in the script and not a crash. */
const RESOURCE_LIMITS = { stackSizeMb: 32, maxOldGenerationSizeMb: 1024, maxYoungGenerationSizeMb: 2 };

let spare: Worker | undefined;

/** Starts a worker ahead of need, which takes its start-up off the next run's path. It never keeps the process alive. */
export function warmSandbox(): void {
  if (spare) return;
  const worker = spawn();
  worker.unref();
  // A spare that cannot start is dropped: the run's own worker will meet the same fault and report it.
  worker.once('error', () => {
    if (spare === worker) spare = undefined;
  });
  spare = worker;
}

export function openSandbox(options: SandboxOptions): Sandbox {
  const worker = spare ?? spawn();
  spare = undefined;
  worker.ref();
  return new WorkerSandbox(worker, options);
}

function spawn(): Worker {
  return new Worker(WORKER_FILE, { env: {}, execArgv: [], resourceLimits: RESOURCE_LIMITS });
}

class WorkerSandbox implements Sandbox {
  readonly #worker: Worker;
  readonly #options: SandboxOptions;
  #pending: ((tick: ScriptTick) => void) | undefined;
  #cancelDeadline: (() => void) | undefined;
  #ending: ScriptTick['ending'];
  #terminated: Promise<unknown> | undefined;

  constructor(worker: Worker, options: SandboxOptions) {
    this.#worker = worker;
    this.#options = options;
    worker.on('message', (message: FromWorker) => {
      if (message.kind === 'tick') this.#finishTick(message.tick);
      else if (!this.#ending) this.#post({ kind: 'loaded', loaded: this.#load(message.load) });
    });
    worker.on('error', (error: NodeJS.ErrnoException) => {
      this.#fail(
        error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? OUT_OF_MEMORY : `The script's sandbox crashed: ${messageOf(error)}`,
      );
    });
    // A tick that can't be copied from the worker would otherwise be waited for until the time limit.
    worker.on('messageerror', () => this.#fail(TOO_DEEP));
    worker.on('exit', () => this.#fail("The script's sandbox ended unexpectedly."));
  }

  start(): Promise<ScriptTick> {
    const { script, argsJson, budgetTokens, maxAgents } = this.#options;
    return this.#tick({ kind: 'start', launch: { body: script.body, argsJson, budgetTokens, maxAgents } });
  }

  deliver(delivery: Delivery, ahead?: Delivery[]): Promise<ScriptTick> {
    return this.#tick({ kind: 'deliver', delivery, ahead });
  }

  cpuMs(): Promise<number> {
    return this.#worker.cpuUsage().then(
      ({ user, system }) => (user + system) / 1000,
      () => 0,
    );
  }

  async close(): Promise<void> {
    this.#fail('The script was stopped.');
    await this.#terminated;
  }

  #tick(message: ToWorker): Promise<ScriptTick> {
    if (this.#ending) return Promise.resolve({ requests: [], cancelled: [], notes: [], ending: this.#ending });
    if (this.#pending) throw new Error('A delivery was made before the previous tick ended.');
    this.#limitTick();
    return new Promise((resolve) => {
      this.#pending = resolve;
      this.#post(message);
    });
  }

  /**
   * A tick is timed from outside, because QuickJS's interrupt handler goes uncalled during long native calls. Only the
   * time that the worker was busy counts, so a finished tick doesn't fail because its message was slow to be read.
   */
  #limitTick(): void {
    const { clock, computeLimitMs = MAX_COMPUTE_MS } = this.#options;
    const busyMs = () => this.#worker.performance.eventLoopUtilization().active;
    const limitAt = busyMs() + computeLimitMs;
    const check = () => {
      const leftMs = limitAt - busyMs();
      if (leftMs > 0) this.#cancelDeadline = clock.after(leftMs, check);
      else
        this.#fail(
          `The script computed for ${computeLimitMs / 1000} s without a pause, which is the limit. Look for a loop that never ends.`,
        );
    };
    this.#cancelDeadline = clock.after(computeLimitMs, check);
  }

  #post(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  #load({ id, ref }: Load): Loaded {
    try {
      return { id, body: this.#options.loadWorkflow(ref).body };
    } catch (error) {
      return { id, error: messageOf(error) };
    }
  }

  #fail(message: string): void {
    this.#finishTick({ requests: [], cancelled: [], notes: [], ending: { status: 'failed', error: { message } } });
  }

  #finishTick(tick: ScriptTick): void {
    if (this.#ending) return;
    this.#ending = tick.ending;
    if (tick.ending) this.#terminated = this.#worker.terminate();
    this.#cancelDeadline?.();
    this.#pending?.(tick);
    this.#pending = undefined;
  }
}

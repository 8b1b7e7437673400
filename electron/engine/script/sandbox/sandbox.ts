import type { Worker } from 'node:worker_threads';
import { messageOf } from '../../../../shared/problem.ts';
import type { Delivery, Sandbox, SandboxOptions, ScriptTick } from '../contract.ts';
import { MAX_COMPUTE_MS, OUT_OF_MEMORY, TOO_DEEP } from '../limits.ts';
import { keepThread, takeThread } from './threads.ts';
import type { FromWorker, Load, Loaded, ToWorker } from './worker-messages.ts';

export { warmSandbox } from './threads.ts';

export const openSandbox = (options: SandboxOptions): Sandbox => new WorkerSandbox(takeThread(), options);

class WorkerSandbox implements Sandbox {
  readonly #worker: Worker;
  readonly #options: SandboxOptions;
  #pending: ((tick: ScriptTick) => void) | undefined;
  #cancelDeadline: (() => void) | undefined;
  #ending: ScriptTick['ending'];
  #cpuMsBefore: Promise<number> | undefined;
  #terminated: Promise<unknown> | undefined;

  constructor(worker: Worker, options: SandboxOptions) {
    this.#worker = worker;
    this.#options = options;
    // A thread may have run other scripts before.
    if (options.keepsThread) this.#cpuMsBefore = this.#threadCpuMs();
    worker.on('message', (message: FromWorker) => {
      if (message.kind === 'tick') this.#finishTick(message.tick, options.keepsThread);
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
    const { script, argsJson, budgetTokens, maxAgents, followsItems = false } = this.#options;
    return this.#tick({
      kind: 'start',
      launch: { body: script.body, argsJson, budgetTokens, maxAgents, followsItems },
    });
  }

  deliver(delivery: Delivery, ahead?: Delivery[]): Promise<ScriptTick> {
    return this.#tick({ kind: 'deliver', delivery, ahead });
  }

  async cpuMs(): Promise<number> {
    const [before = 0, now] = await Promise.all([this.#cpuMsBefore, this.#threadCpuMs()]);
    return this.#ending ? 0 : now - before;
  }

  #threadCpuMs(): Promise<number> {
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

  #finishTick(tick: ScriptTick, keepsThread = false): void {
    if (this.#ending) return;
    this.#ending = tick.ending;
    if (tick.ending && keepsThread) keepThread(this.#worker);
    else if (tick.ending) this.#terminated = this.#worker.terminate();
    this.#cancelDeadline?.();
    this.#pending?.(tick);
    this.#pending = undefined;
  }
}

import type { RunStatus } from '../../../../shared/protocol/run.ts';
import { inSlices } from '../scheduling/slices.ts';
import type { Call, Executor, ExecutorContext } from './call-kind.ts';
import { CALL_KINDS } from './kinds.ts';
import { StandIns, USUAL_LIST_LENGTH } from './stand-ins.ts';

/** Carries out all of a launch's calls, each through the executor of its kind. In a rehearsal, stand-ins end them. */
export class Executors {
  readonly #context: ExecutorContext;
  readonly #byKind: Record<string, Executor> = {};
  readonly #all: Executor[];
  readonly #standIns: StandIns | undefined;

  constructor(context: ExecutorContext) {
    this.#context = context;
    for (const [name, kind] of Object.entries(CALL_KINDS)) this.#byKind[name] = kind.createExecutor(context);
    this.#all = Object.values(this.#byKind);
    if (context.run.rehearsal)
      this.#standIns = new StandIns({
        project: context.project,
        plan: context.runConfig.plan,
        listLength: USUAL_LIST_LENGTH,
        saysYes: () => true,
      });
  }

  get busy(): boolean {
    return this.#all.some(({ running }) => running?.size);
  }

  /** Commits one tick's calls, and starts those that may start. */
  async take(calls: Call[], cancelled: Call[]): Promise<void> {
    const { ports, run } = this.#context;
    for (const call of cancelled) (this.#standIns ?? this.#of(call)).cancel?.(call);
    for (const call of calls) this.#of(call).prepare?.(call);
    const enlist = (slice: Call[]) => {
      ports.commit(() => {
        for (const call of slice) {
          this.#of(call).show?.(call);
          ports.calls.save(run.id, call.record);
          if (!call.replayed) (this.#standIns ?? this.#of(call)).queue(call);
        }
      });
      this.start();
    };
    // Short slices first, so that the request which fills the cache leaves before hundreds of its siblings are set up.
    await inSlices(calls, enlist, 1);
  }

  /** For calls that were deferred when they were taken. */
  queue(calls: Call[]): void {
    for (const call of calls) this.#of(call).queue(call);
    this.start();
  }

  start(): void {
    for (const executor of this.#all) if (this.#context.mayStart()) executor.start();
  }

  /** For when the script can do no more until a call ends. */
  endStandIns(): void {
    this.#standIns
      ?.next()
      .then((endings) => {
        for (const { call, outcome } of endings) if (this.#context.mayStart()) this.#of(call).end(call, outcome);
      })
      .catch((error: unknown) => this.#context.onFault(error));
  }

  suspend(how: 'pause' | 'abort'): void {
    for (const executor of this.#all) executor.suspend(how);
  }

  async drained(): Promise<void> {
    await Promise.all(this.#all.flatMap(({ running = [] }) => [...running]));
  }

  async leave(status: RunStatus, raceLosers: number[] = []): Promise<void> {
    for (const executor of this.#all) await executor.leave?.(status, new Set(raceLosers));
  }

  /** Returns false unless the call with that id is unfinished. */
  steer(id: number, intent: 'stop' | 'restart'): boolean {
    return this.#all.some((executor) => executor.steer?.(id, intent));
  }

  answer(id: number, answer: string): boolean {
    return this.#all.some((executor) => executor.answer?.(id, answer));
  }

  get waitsOnTime(): boolean {
    return this.#all.some((executor) => executor.waitsOnTime?.());
  }

  liveText(id: number): string {
    return this.#all.map((executor) => executor.liveText?.(id) ?? '').join('');
  }

  #of({ request: { kind } }: Call): Executor {
    const executor = this.#byKind[kind];
    if (!executor) throw new Error(`No executor takes a call of kind ${kind}`);
    return executor;
  }
}

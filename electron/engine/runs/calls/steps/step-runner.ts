import { Problem } from '../../../../../shared/problem.ts';
import type { RunStatus } from '../../../../../shared/protocol/run.ts';
import { CallPutOff } from '../../../agents/tool-calls.ts';
import { ModelError } from '../../../models/contract.ts';
import { MAX_STEP_OUTPUT_BYTES, MIB } from '../../../script/limits.ts';
import type { StepRequest } from '../../../script/sandbox/requests/step.ts';
import type { CallResult } from '../../../store/calls.ts';
import { storeProblem } from '../../../store/database.ts';
import { COMMANDS_AT_ONCE } from '../../../tools/shell/bash.ts';
import { type FinalEnding, LEFT_BEHIND, STOPPED_BY_USER } from '../agent-endings.ts';
import type { Executor, ExecutorContext } from '../call-kind.ts';
import type { StepCall } from '../step.ts';
import { cutOffCommands } from './cut-off.ts';
import { performStep, questionOf } from './perform.ts';
import { describeStep, labelOfStep, phaseOfStep, summariseStep } from './step-text.ts';

const ABANDONED = 'The script returned before this step had finished. Look for a missing await.';
const TOO_MUCH = `The run’s steps passed their limit of ${MAX_STEP_OUTPUT_BYTES / MIB} MiB of output.`;

/** A command that waits here has not begun, so a crash leaves no doubt about it. */
const createLanes = () => ({
  commands: { queued: new Set<Step>(), free: COMMANDS_AT_ONCE },
  others: { queued: new Set<Step>(), free: 16 },
});

interface Step {
  call: StepCall;
  /** Set while it runs. */
  abort?: AbortController;
  pause?: AbortController;
  intent?: 'stop' | 'restart';
}

/** The unfinished steps of one launch: queues them, runs them and commits their endings. */
export class StepRunner implements Executor<StepRequest> {
  readonly running = new Set<Promise<void>>();
  readonly #context: ExecutorContext;
  readonly #lanes = createLanes();
  readonly #unfinished = new Map<number, Step>();
  #cutOff: Set<string> | undefined;
  #outputBytes = 0;

  constructor(context: ExecutorContext) {
    this.#context = context;
  }

  show(call: StepCall): void {
    const { ports, run, progress } = this.#context;
    const { request, record, replayed } = call;
    const { input } = request;
    const saved = record.state.status === 'done' ? { ...record.state, reused: true } : record.state;
    const names = { step: input.step, label: labelOfStep(request), phase: phaseOfStep(request) };
    progress.add(record, { ...names, state: replayed ? saved : { status: 'queued' } });
    // This counts from the call, since a script may return without waiting for it.
    if (input.step === 'fail' && !run.rehearsal) progress.noteNotPassing(input.reason);
    if (replayed) return;
    this.#unfinished.set(record.id, { call });
    if (input.step === 'shell' && this.#wasCutOff(record.key)) progress.updateStep(record, { hasBegun: true });
    const options = JSON.stringify(input, ['ignore', 'timeoutMs', 'choices', 'details', 'unattended']);
    ports.calls.savePrompt(run.id, record.id, describeStep(input), options);
  }

  queue({ record }: StepCall): void {
    const step = this.#unfinished.get(record.id);
    if (step && !this.#context.isDeferred(record.id)) this.#queue(step);
  }

  start(): void {
    for (const lane of Object.values(this.#lanes)) {
      for (const step of lane.queued) {
        if (lane.free === 0) break;
        lane.queued.delete(step);
        lane.free--;
        const work: Promise<void> = this.#work(step)
          .catch((error: unknown) => this.#context.onFault(error))
          .then(() => {
            lane.free++;
            this.running.delete(work);
            this.#context.onFree();
          });
        this.running.add(work);
      }
    }
  }

  end({ record }: StepCall, { json = 'null', error }: CallResult): void {
    const step = this.#unfinished.get(record.id);
    if (step)
      this.#end(step, error === undefined ? done(step, json) : { status: 'failed', message: error, throws: true });
  }

  answer(id: number, answer: string): boolean {
    const step = this.#unfinished.get(id);
    if (!step?.call.record.question) return false;
    this.#context.progress.updateStep(step.call.record, { question: undefined, answer, state: { status: 'queued' } });
    this.#queue(step);
    return true;
  }

  steer(id: number, intent: 'stop' | 'restart'): boolean {
    const step = this.#unfinished.get(id);
    if (step?.abort) {
      step.intent = intent;
      step.abort.abort();
    } else if (step && intent === 'stop') this.#end(step, STOPPED_BY_USER);
    return step !== undefined;
  }

  suspend(how: 'pause' | 'abort'): void {
    for (const step of this.#unfinished.values()) step[how]?.abort();
  }

  async leave(status: RunStatus): Promise<void> {
    const { progress } = this.#context;
    for (const { call } of this.#unfinished.values()) {
      const { record, request } = call;
      if (record.step === 'fail') {
        progress.setState(record, { status: 'done', summary: summariseStep(request.input, 'null'), reused: false });
      } else if (status === 'completed') {
        progress.setState(record, { status: 'stopped', why: 'The script returned without it' });
        if (record.step === 'shell' || record.step === 'apply') progress.noteSwallowed(record.label, ABANDONED);
      } else if (!record.question || LEFT_BEHIND[status].status !== 'paused') {
        progress.setState(record, LEFT_BEHIND[status]);
      }
    }
    this.#unfinished.clear();
  }

  #wasCutOff(key: string): boolean {
    const { ports, run } = this.#context;
    this.#cutOff ??= cutOffCommands(run.launch > 1 ? ports.calls.history(run.id).records : [], run.launch);
    return this.#cutOff.delete(key);
  }

  #laneOf({ call }: Step) {
    return this.#lanes[call.record.step === 'shell' ? 'commands' : 'others'];
  }

  #queue(step: Step): void {
    const { ports, progress } = this.#context;
    const { record } = step.call;
    const question = questionOf(step.call, ports.interactive);
    if (!question) return void this.#laneOf(step).queued.add(step);
    progress.updateStep(record, {
      question,
      state: { status: 'approval', wants: record.step === 'ask' ? 'Waits for your answer' : 'Cut off. Run it again?' },
    });
  }

  async #work(step: Step): Promise<void> {
    const { progress } = this.#context;
    const { record } = step.call;
    const [abort, pause] = [new AbortController(), new AbortController()];
    Object.assign(step, { abort, pause });
    const ending = await this.#attempt(step, { signal: abort.signal, pauseSignal: pause.signal });
    const { intent } = step;
    Object.assign(step, { abort: undefined, pause: undefined, intent: undefined });
    if (ending) return this.#end(step, ending);
    if (intent === 'stop') return this.#end(step, STOPPED_BY_USER);
    if (intent !== 'restart') return progress.setState(record, { status: 'paused' });
    progress.updateStep(record, { hasBegun: false, state: { status: 'queued' } });
    this.#queue(step);
  }

  /** Gives nothing if the step was interrupted. */
  async #attempt(step: Step, signals: Parameters<typeof performStep>[2]): Promise<FinalEnding | undefined> {
    try {
      if (this.#outputBytes > MAX_STEP_OUTPUT_BYTES) throw new Problem('too-large', TOO_MUCH);
      const json = await performStep(this.#context, step.call, signals);
      this.#outputBytes += Buffer.byteLength(json);
      return done(step, json);
    } catch (error) {
      if (storeProblem(error)) throw error;
      if (error instanceof Problem)
        return { status: 'failed', message: `fanout.${step.call.record.step}(): ${error.message}`, throws: true };
      if (error instanceof ModelError && error.fault.kind === 'blocked')
        this.#context.onPause({ ...error.fault.pause, at: this.#context.ports.clock.now() });
      if (error instanceof CallPutOff) this.#context.progress.updateStep(step.call.record, { hasBegun: false });
      if (error instanceof CallPutOff || signals.signal.aborted || signals.pauseSignal.aborted) return undefined;
      throw error;
    }
  }

  #end(step: Step, ending: FinalEnding): void {
    const { progress, journal } = this.#context;
    const { record } = step.call;
    const outcome = progress.endAgent(record, ending, journal.nextNumber());
    this.#laneOf(step).queued.delete(step);
    this.#unfinished.delete(record.id);
    this.#context.onEnded(step.call, outcome);
  }
}

function done({ call }: Step, json: string): FinalEnding {
  return { status: 'done', json, summary: summariseStep(call.request.input, json) };
}

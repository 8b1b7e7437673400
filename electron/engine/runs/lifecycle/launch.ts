import { messageOf, Problem } from '../../../../shared/problem.ts';
import { missingProject } from '../../agents/obstacles.ts';
import { inForce } from '../../config/settings/folder-choices.ts';
import type { ScriptEnding, ScriptNote } from '../../script/contract.ts';
import { storeProblem } from '../../store/database.ts';
import type { RestingState, RunRecord } from '../../store/run-record.ts';
import type { Control } from '../../store/runs.ts';
import { every } from '../../system/clock.ts';
import { isLarge } from '../forecast/large-run.ts';
import { runRow } from '../progress/rows.ts';
import { RunProgress } from '../progress/run-progress.ts';
import { createModelResolver } from '../scheduling/model-resolver.ts';
import { openPlanSandbox } from '../replay/children.ts';
import { Executors } from '../calls/executors.ts';
import { Journal } from '../replay/journal.ts';
import { ScriptDriver } from '../replay/script-driver.ts';
import type { RunPorts } from '../ports.ts';
import { rehearsalStop } from '../forecast/rehearsal.ts';
import { pauseFor } from './questions.ts';
import { writeResultFile } from './run-files.ts';
import type { RunConfig } from './run-config.ts';
import { isPassingNote, type StateEvent } from './transition.ts';
import { watchNotes } from '../steering/note-watch.ts';
import { Pilot } from '../steering/pilot.ts';
import { pilotPause } from '../steering/pilot-report.ts';
import { LaunchReuse } from '../reuse/launch-reuse.ts';
import type { StoredCall } from '../../store/call-record.ts';

/** How often the pane's state is stored, and other processes' controls are read. */
const TICK_MS = 250;

/** One execution of a run's script, by the process that owns the run. A pause ends it; resuming is another launch. */
export class Launch {
  readonly progress: RunProgress;
  readonly executors: Executors;
  /** Resolves with the run as the launch left it. `stored` is false if the store could not take that. */
  readonly settled: Promise<{ run: RunRecord; stored: boolean }>;
  readonly #ports: RunPorts;
  readonly #run: RunRecord;
  readonly #driver: ScriptDriver;
  readonly #reuse: LaunchReuse;
  readonly #warned = new Set<string>();
  readonly #runConfig: RunConfig;
  readonly #isNoteOwed: () => boolean;
  readonly #launchAgain: (previous: RunRecord) => void;
  readonly #pilot: Pilot | undefined;
  /** Set once the pilot's agents have finished, while the rest is being priced. */
  #pilotEnding: Promise<void> | undefined;

  /** `launchAgain` starts the launch that takes a note to agents that have answered. */
  constructor(ports: RunPorts, run: RunRecord, runConfig: RunConfig, launchAgain: (previous: RunRecord) => void) {
    const project = ports.projectFor(runConfig.plan);
    const resolver = createModelResolver(ports.models, project, runConfig, (text) => this.#warn(text));
    this.#ports = ports;
    this.#run = run;
    this.progress = new RunProgress(ports, run, {
      isLarge(size) {
        const settings = project.config.settings();
        return isLarge(size, settings, inForce(runConfig.plan, settings).ultracode);
      },
    });
    this.progress.update({});
    this.#runConfig = runConfig;
    this.#launchAgain = launchAgain;
    this.#isNoteOwed = watchNotes(ports, run.id, this.progress);
    const { pilot } = runConfig.overrides;
    this.#pilot = pilot === undefined || run.rehearsal ? undefined : new Pilot(pilot);
    const history = ports.calls.history(run.id);
    const journal = new Journal(history, run.launch);
    this.#reuse = new LaunchReuse(ports, run, runConfig, (text) => this.#warn(text));
    this.executors = new Executors({
      ports,
      project,
      run: runRow(run),
      runConfig,
      resolver,
      progress: this.progress,
      journal,
      reuse: this.#reuse,
      mayStart: () => this.#mayStart(),
      isDeferred: (id) => this.#pilot?.defers(id) ?? false,
      onEnded: (call, outcome) => {
        this.#reuse.noteEnded(call.record);
        this.#driver.deliver(call, outcome);
      },
      onPause: (pause) => this.#dispatch({ type: 'pauseAsked', pause }),
      onFault: (error) => this.#fail(error),
      onFree: () => this.#guard(() => this.#advance()),
    });
    const sandbox = openPlanSandbox(runConfig.plan, project, ports.clock, { followsItems: this.#pilot !== undefined });
    this.#driver = new ScriptDriver(sandbox, journal, {
      resolver,
      onRefused: (error) => this.#warn(error),
      onTick: ({ calls, cancelled, notes }) => {
        for (const note of notes) this.#note(note);
        this.#pilot?.take(calls, cancelled);
        return this.executors.take(calls, cancelled);
      },
      savedOutcome: ({ record }) => ports.calls.outcome(run.id, record.ended ?? 0),
      onCaughtUp: () => this.#advance(),
      onIdle: () => {
        this.executors.endStandIns();
        this.#noteIfIdle();
      },
    });
    this.settled = this.#play(history.records);
  }

  /** Returns false for an agent that is not unfinished. */
  control(control: Control): boolean {
    if (control.action === 'answer')
      return this.progress.state.status !== 'ending' && this.#answer(control.agentId, control.answer);
    if ('agentId' in control)
      return this.executors.steer(control.agentId, control.action === 'stopAgent' ? 'stop' : 'restart');
    const pause = { kind: 'user', message: 'Paused by you.', at: this.#ports.clock.now() } as const;
    this.#dispatch(control.action === 'pause' ? { type: 'pauseAsked', pause } : { type: 'stopAsked' });
    return true;
  }

  /**
   * The script already has an answer that a note has made out of date. Only a new launch can give it a different one.
   */
  readNotes(): void {
    if (!this.#isNoteOwed()) return;
    const message = 'A note is waiting for agents that had finished.';
    this.#dispatch({ type: 'pauseAsked', pause: { kind: 'note', message, at: this.#ports.clock.now() } });
  }

  interrupt(): void {
    this.#dispatch({ type: 'ended', next: { status: 'interrupted' } });
  }

  /** Applies an event, and then makes the script and its calls follow the new state. Returns whether it changed. */
  #dispatch(event: StateEvent): boolean {
    if (!this.progress.apply(event)) return false;
    if (this.progress.state.status === 'pausing') {
      this.executors.suspend('pause');
      this.#noteIfIdle();
    } else {
      this.executors.suspend('abort');
      this.#reuse.stop();
      void this.#driver.halt();
    }
    return true;
  }

  async #play(records: StoredCall[]): Promise<{ run: RunRecord; stored: boolean }> {
    const stopTicking = every(this.#ports.clock, TICK_MS, () => this.#guard(() => this.#tick()));
    let returned: Extract<ScriptEnding, { status: 'returned' }> | undefined;
    try {
      // The script starts only once the caller has registered this launch.
      await Promise.resolve();
      if (!this.#run.rehearsal) await this.#reuse.review(records);
      const ending = await this.#driver.play();
      // A script that returns just after Stop has no result.
      if (ending && this.#dispatch({ type: 'ended', next: this.#stateAfter(ending) }) && ending.status === 'returned')
        returned = ending;
    } catch (error) {
      if (!this.#reuse.wasCutShort(error)) this.#fail(error);
    }
    await Promise.all([this.#driver.halt(), this.executors.drained(), this.#pilotEnding]);
    stopTicking();
    if (returned) this.#reuse.pruneCache();
    const { state } = this.progress;
    if (state.status === 'ending') await this.executors.leave(state.next.status, returned?.raceLosers);
    return this.#settle(returned && (returned.json ?? 'null'));
  }

  #tick(): void {
    for (const control of this.#ports.runs.takeControls(this.#run.id)) this.control(control);
    this.readNotes();
    const missing = missingProject(this.#run.project, this.#ports.clock);
    if (missing) this.#dispatch({ type: 'pauseAsked', pause: missing });
    this.progress.save();
  }

  #note(note: ScriptNote): void {
    if (note.kind === 'phase') {
      this.progress.totals.phase(note.title);
      this.progress.update({});
    } else if (note.kind === 'log') this.progress.log(note.level, note.text);
    else this.progress.noteSwallowed(note.label, note.message);
  }

  #warn(text: string): void {
    if (!this.#warned.has(text)) this.progress.log('warning', text);
    this.#warned.add(text);
  }

  #mayStart(): boolean {
    return this.#driver.wantsLiveWork && this.progress.state.status === 'running';
  }

  #advance(): void {
    this.executors.start();
    this.#noteIfIdle();
  }

  #noteIfIdle(): void {
    if (!this.#driver.idle || this.executors.busy) return;
    const question = this.progress.totals.counts.needApproval > 0 && this.progress.record().questions?.[0];
    // With only the user left to wait for, the run pauses, and so can wait for days. In a window, timers run out first.
    if (question && !(this.#ports.interactive && this.executors.waitsOnTime))
      this.#dispatch({ type: 'pauseAsked', pause: pauseFor(question, this.#ports.clock.now()) });
    this.#dispatch({ type: 'idled' });
    if (this.#pilot && this.#mayStart() && !this.#pilotEnding) this.#fillOrEnd(this.#pilot);
  }

  #fillOrEnd(pilot: Pilot): void {
    if (pilot.isSleeping) return;
    const admitted = pilot.fill();
    if (admitted.length > 0) return this.executors.queue(admitted);
    if (!pilot.isDeferring) return;
    this.#pilotEnding = pilotPause(this.#ports, this.progress.summary(), this.#runConfig, pilot.size)
      .then((pause) => void this.#dispatch({ type: 'pauseAsked', pause }))
      .catch((error: unknown) => this.#fail(error));
  }

  #answer(stepId: number, answer: string): boolean {
    if (!this.executors.answer(stepId, answer)) return false;
    this.#guard(() => this.#advance());
    return true;
  }

  #stateAfter(ending: ScriptEnding): RestingState {
    if (ending.status === 'returned') return { status: 'completed' };
    const { error } = ending;
    return { status: 'failed', error: this.#run.rehearsal ? { ...error, message: rehearsalStop(error) } : error };
  }

  #guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    // Much can go wrong once the folder has gone, and none of it is the run's fault.
    const pause = missingProject(this.#run.project, this.#ports.clock);
    this.#dispatch({ type: 'ended', next: pause ? { status: 'paused', pause } : this.#stateAfterFault(error) });
  }

  #stateAfterFault(error: unknown): RestingState {
    const problem = storeProblem(error);
    if (!problem) return { status: 'failed', error: { message: `Fanout hit a fault of its own: ${messageOf(error)}` } };
    return { status: 'paused', pause: { kind: 'storage', message: problem.message, at: this.#ports.clock.now() } };
  }

  #settle(result: string | undefined): { run: RunRecord; stored: boolean } {
    const { progress } = this;
    try {
      if (result !== undefined && !this.#run.rehearsal) writeResultFile(this.#ports.places, this.#run, result);
      const goesOn = this.#ports.commit(() => {
        this.readNotes();
        // Other processes must never see the run at rest between its two launches.
        if (!isPassingNote(progress.state)) progress.apply({ type: 'drained' });
        if (result !== undefined) this.#ports.runs.saveResult(this.#run, result);
        progress.save();
        return isPassingNote(progress.state);
      });
      if (goesOn) this.#goOn();
      return { run: progress.record(), stored: true };
    } catch (error) {
      progress.apply({ type: 'drained' });
      progress.apply({ type: 'saveFailed', next: this.#stateAfterFault(error) });
      return { run: progress.record(), stored: false };
    }
  }

  #goOn(): void {
    const { progress } = this;
    progress.apply({ type: 'drained' });
    try {
      this.#launchAgain(progress.record());
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const pause = { kind: 'note', message: error.message, at: this.#ports.clock.now() } as const;
      progress.apply({ type: 'saveFailed', next: { status: 'paused', pause } });
      progress.save();
    }
  }
}

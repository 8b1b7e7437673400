import type { AgentState } from '../../../../shared/protocol/agent.ts';
import type { LogLine, RunRow } from '../../../../shared/protocol/run.ts';
import { wasSkipped } from '../../../../shared/run-text.ts';
import { addUsage, totalTokens, type Usage } from '../../../../shared/usage.ts';
import type { AgentRecord, RowRecord, StepRecord } from '../../store/call-record.ts';
import type { CallResult } from '../../store/calls.ts';
import { type RunRecord, type RunState, statusOf } from '../../store/run-record.ts';
import type { Failures } from '../../store/runs.ts';
import { endingState, type FinalEnding, outcomeOf, RESTARTED } from '../calls/agent-endings.ts';
import { type StateEvent, transition } from '../lifecycle/transition.ts';
import type { RunPorts } from '../ports.ts';
import { agentRow, questionsOf, runRow } from './rows.ts';
import { RunTotals } from './run-totals.ts';
import type { ReuseNote } from '../../../../shared/protocol/reuse.ts';

/** A shorter wait is a back-off, not a usage limit. */
const LONG_WAIT_MS = 30_000;
const MAX_REASONS = 20;

/** Given only by the process that is executing the run. */
interface Execution {
  isLarge(size: { agents: number; tokens: number }): boolean;
}

let instances = 0;

/**
 * The one owner of a run's record, its agents' records and its log, whether the run is live, paused or orphaned.
 * Every change is made here, published as rows, and committed by `save` or, where a crash must not lose it, at once.
 */
export class RunProgress {
  readonly totals: RunTotals;
  readonly agents = new Map<number, RowRecord>();
  readonly lines: LogLine[] = [];
  /** Errors that `pipeline` or `parallel` turned into `null`. */
  readonly swallowed: Failures = [];
  readonly #ports: RunPorts;
  readonly #execution: Execution | undefined;
  /**
   * Makes this object's feed keys unique. With equal keys, a later owner of the run would replace this one's unsent
   * rows.
   */
  readonly #feedKey = ++instances;
  readonly #openedAt: number;
  readonly #unsaved = new Set<RowRecord>();
  readonly #unsent = new Set<RowRecord>();
  readonly #asking = new Set<StepRecord>();
  readonly #waitingUntil = new Map<number, number>();
  readonly #inBatchSince = new Map<number, number>();
  #run: RunRecord;
  #linesSaved = 0;
  #linesSent = 0;
  #swallowedSaved = 0;
  #denialCount = 0;
  #dirty = true;

  constructor(ports: RunPorts, run: RunRecord, execution?: Execution) {
    this.#ports = ports;
    this.#execution = execution;
    this.#run = run;
    this.#openedAt = ports.clock.steadyNow();
    this.totals = new RunTotals(run.phases);
  }

  get state(): RunState {
    return this.#run.state;
  }

  /** Moves the run to its next state. Returns whether the event changed anything. */
  apply(event: StateEvent): boolean {
    const state = transition(this.state, event);
    if (state === this.state) return false;
    // A run whose process died is taken to have ended when it was last saved, not when its death was noticed.
    const at = event.type === 'orphaned' ? this.#run.runningSince : this.#ports.clock.now();
    const atRest = { ...this.#elapsed(), runningSince: null, endedAt: state.status === 'paused' ? null : at };
    this.#run = { ...this.#run, state, ...(statusOf(state) !== 'running' && atRest) };
    this.#changed();
    return true;
  }

  record(): RunRecord {
    const run = this.#run;
    const { counts } = this.totals;
    const usage = this.#ports.models.ledger.ofRun(run.id);
    const mayGoOn = ['running', 'paused'].includes(statusOf(run.state));
    const rest = mayGoOn ? this.totals.remaining('guess') : null;
    const size = { agents: counts.total, tokens: totalTokens(usage) + (rest?.tokens ?? 0) };
    const projectedUsd = rest && usage.unpricedTokens === 0 ? usage.costUsd + rest.usd : run.projectedUsd;
    const swallowedBefore = run.failureCount - run.counts.failed;
    return {
      ...run,
      ...this.#elapsed(),
      large: this.#execution?.isLarge(size) ?? run.large,
      waitingUntil: this.#waitingUntil.size > 0 ? Math.max(...this.#waitingUntil.values()) : null,
      inBatch: this.#inBatch(),
      counts: { ...counts },
      reuse: counts.reused + this.totals.reuse.outOfDate > 0 ? { ...this.totals.reuse } : undefined,
      failureCount: counts.failed + swallowedBefore + this.swallowed.length,
      denialCount: this.#denialCount,
      questions: questionsOf(this.#asking),
      phases: this.totals.rows(),
      usage,
      projectedUsd: mayGoOn ? projectedUsd : null,
    };
  }

  summary(): RunRow {
    return runRow(this.record());
  }

  update(change: Partial<Pick<RunRecord, 'partial' | 'raceLosers' | 'notPassing'>>): void {
    this.#run = { ...this.#run, ...change };
    this.#changed();
  }

  /** Counts an agent that clients already know of. */
  load(agent: RowRecord): void {
    this.agents.set(agent.id, agent);
    this.totals.add(agent);
    if (agent.kind === 'step' && agent.question) this.#asking.add(agent);
    this.#denialCount += agent.denials.length;
  }

  add(agent: RowRecord, fields: Partial<RowRecord>): void {
    this.load(Object.assign(agent, fields, { order: this.agents.size }));
    if (wasSkipped(agent.state)) this.update({ partial: true });
    this.send(agent);
  }

  setState(agent: RowRecord, state: AgentState): void {
    const now = this.#ports.clock.now();
    this.totals.setState(agent, state);
    const until = state.status === 'waiting' ? state.until : null;
    if (until !== null && until > now + LONG_WAIT_MS) this.#waitingUntil.set(agent.id, until);
    else this.#waitingUntil.delete(agent.id);
    if (state.status === 'waiting' && state.inBatchSince) this.#inBatchSince.set(agent.id, state.inBatchSince);
    else this.#inBatchSince.delete(agent.id);
    const working = { startedAt: agent.startedAt ?? now, activeAt: now };
    this.#change(agent, { state, ...(state.status === 'running' && working) });
  }

  /** Commits at once, since neither an answer nor the start of a command may be lost in a crash. */
  updateStep(step: StepRecord, change: Partial<StepRecord>): void {
    this.#ports.calls.save(this.#run.id, { ...step, ...change });
    if (change.state) this.setState(step, change.state);
    this.#change(step, change);
    if (step.question) this.#asking.add(step);
    else this.#asking.delete(step);
  }

  noteNotPassing(reason: string): void {
    this.update({ notPassing: [...new Set(this.#run.notPassing).add(reason)].slice(0, MAX_REASONS) });
  }

  /** Call it before the agent ends. */
  noteReuse(agent: RowRecord, reuse: ReuseNote): void {
    this.#change(agent, { reuse });
  }

  noteOutput(agent: RowRecord): void {
    this.#change(agent, { activeAt: this.#ports.clock.now() });
  }

  charge(agent: RowRecord, usage: Usage): void {
    this.totals.charge(agent, usage);
    this.#change(agent, { usage: addUsage(agent.usage, usage) });
  }

  noteDenial(agent: RowRecord, rule: string): void {
    if (agent.denials.includes(rule)) return;
    this.#denialCount++;
    this.#change(agent, { denials: [...agent.denials, rule] });
    this.#ports.calls.save(this.#run.id, agent);
  }

  /** The agent's coming answer takes in the user's notes up to this one. */
  setLastNote(agent: AgentRecord, lastNote: number | undefined): void {
    if (lastNote !== agent.lastNote) this.#change(agent, { lastNote });
  }

  setCutAt(agent: AgentRecord, cutAtTokens: number | undefined): void {
    if (cutAtTokens !== agent.cutAtTokens) this.#change(agent, { cutAtTokens });
  }

  loseAttempt(agent: RowRecord, loss: RowRecord['lostAttempts'][number]): void {
    this.#change(agent, { lostAttempts: [...agent.lostAttempts, loss] });
    this.#ports.calls.save(this.#run.id, agent);
  }

  /** Sets aside what the agent has done so far, so that it next begins from its prompt. */
  startOver(agent: RowRecord): void {
    if (agent.startedAt === null) return;
    this.#ports.commit(() => {
      this.#ports.transcripts.abandon(this.#run.id, agent.id, RESTARTED);
      this.loseAttempt(agent, 'restarted');
    });
  }

  /** Ends an agent for good, at the number `ended` on the run's counter. Gives what the script is to receive. */
  endAgent(agent: RowRecord, ending: FinalEnding, ended: number): CallResult {
    const outcome = outcomeOf(ending, agent);
    this.endAgents([{ record: agent, ending, ended, outcome }]);
    return outcome;
  }

  /** The same for several agents, in one commit. */
  endAgents(endings: { record: RowRecord; ending: FinalEnding; ended: number; outcome: CallResult }[]): void {
    const endedAt = this.#ports.clock.now();
    const changes = endings.map(({ record: agent, ending, ended, outcome }) => {
      const change = { ended, state: endingState(ending), endedAt };
      return { agent, change, record: { ...agent, ...change }, outcome };
    });
    // Commit first: a result that the user has seen must survive a crash.
    this.#ports.calls.end(this.#run.id, changes);
    for (const { agent, change } of changes) {
      this.setState(agent, change.state);
      this.#change(agent, change);
      this.#unsaved.delete(agent);
    }
  }

  noteSwallowed(label: string, message: string): void {
    this.swallowed.push({ label, message });
    this.log('error', `${label}: ${message}`);
  }

  log(level: LogLine['level'], text: string): void {
    this.lines.push({ id: this.lines.length + 1, at: this.#ports.clock.now(), level, text });
    this.#changed();
    const { id: runId, launch } = this.#run;
    this.#ports.publish(`log ${this.#feedKey}`, () => {
      const lines = this.lines.slice(this.#linesSent);
      this.#linesSent = this.lines.length;
      return { type: 'run.logged', runId, launch, lines };
    });
  }

  /** Publishes the agent's row. */
  send(agent: RowRecord): void {
    this.#changed();
    this.#unsent.add(agent);
    const { id: runId, launch } = this.#run;
    this.#ports.publish(`agents ${this.#feedKey}`, () => {
      const agents = Array.from(this.#unsent, agentRow);
      this.#unsent.clear();
      return { type: 'agents.updated', runId, launch, agents };
    });
  }

  /** Commits what has changed, for other processes and for after a crash. A run at rest has no owning process. */
  save(): void {
    if (!this.#dirty) return;
    const { runs, calls, owner, commit } = this.#ports;
    const run = this.record();
    commit(() => {
      for (const agent of this.#unsaved) calls.save(run.id, agent);
      for (const line of this.lines.slice(this.#linesSaved)) runs.addLogLine(run, line);
      if (this.swallowed.length > this.#swallowedSaved) runs.saveSwallowed(run, this.swallowed);
      runs.save(run, statusOf(run.state) === 'running' ? owner.id : null);
    });
    this.#unsaved.clear();
    this.#linesSaved = this.lines.length;
    this.#swallowedSaved = this.swallowed.length;
    this.#dirty = false;
  }

  #inBatch(): RunRecord['inBatch'] {
    const { size: agents } = this.#inBatchSince;
    return agents === 0 ? undefined : { agents, since: Math.min(...this.#inBatchSince.values()) };
  }

  /** The time worked up to now. It is measured on the steady clock, so setting the system's clock back loses none. */
  #elapsed(): Pick<RunRecord, 'elapsedMs' | 'runningSince'> {
    const { elapsedMs, runningSince } = this.#run;
    if (!this.#execution || runningSince === null) return { elapsedMs, runningSince };
    const { clock } = this.#ports;
    return { elapsedMs: elapsedMs + clock.steadyNow() - this.#openedAt, runningSince: clock.now() };
  }

  #change(agent: RowRecord, change: Partial<RowRecord>): void {
    this.#unsaved.add(Object.assign(agent, change));
    this.send(agent);
  }

  #changed(): void {
    this.#dirty = true;
    this.#ports.publish(`run ${this.#run.id}`, () => ({ type: 'run.updated', run: this.summary() }));
  }
}

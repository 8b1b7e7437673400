import type { RunStatus } from '../../../../shared/protocol/run.ts';
import type { AgentEnding, AgentHooks, Note } from '../../agents/contract.ts';
import { missingProject } from '../../agents/obstacles.ts';
import { createPace } from '../../models/limits/pace.ts';
import { createSharedPrefixes } from '../../models/cache/shared-prefixes.ts';
import { budgetRefusal } from '../../script/limits.ts';
import type { AgentRecord } from '../../store/call-record.ts';
import type { CallResult } from '../../store/calls.ts';
import { gather } from '../../system/gather.ts';
import { oncePerTick } from '../../system/once-per-tick.ts';
import { buildJob, buildScope, type JobParts } from '../calls/agent-job.ts';
import { begunWith, isSkipped, startingFields } from '../progress/agent-start.ts';
import type { AgentSetup } from './model-resolver.ts';
import { earlyPause } from '../forecast/early-pause.ts';
import {
  LEFT_BEHIND,
  LOST_RACE,
  outcomeOf,
  SKIPPED,
  STOPPED_BY_USER,
  type FinalEnding,
} from '../calls/agent-endings.ts';
import type { AgentRequest } from '../../script/sandbox/requests/agent.ts';
import type { AgentCall } from '../calls/agent.ts';
import type { Executor, ExecutorContext } from '../calls/call-kind.ts';
import { modeOfRun } from '../lifecycle/run-mode.ts';
import { LentSlots } from './lent-slots.ts';
import { inSlices } from './slices.ts';
import { isFor } from '../steering/notes.ts';

const paceStarts = createPace();

interface Agent {
  call: AgentCall;
  record: AgentRecord;
  setup: AgentSetup;
  liveText: string;
  /** When it was called or last sent back to the queue, by `performance.now()`. */
  calledAt: number;
  /** The newest note that it has been given. */
  lastNote?: number;
  /** Set while it has a slot. */
  abort?: AbortController;
  pause?: AbortController;
  intent?: 'stop' | 'restart';
  /** Its work is over, so it can no longer be stopped or restarted, but its ending has yet to be committed. */
  isEnding?: boolean;
}

interface Finished {
  agent: Agent;
  ending: FinalEnding;
  /** What the script is given, where that doesn't follow from the ending. */
  outcome?: CallResult;
}

/** The unfinished agents of one launch: queues them, runs them and commits their endings. */
export class AgentPool implements Executor<AgentRequest> {
  /** One promise for each agent that has a slot. */
  readonly running = new Set<Promise<void>>();
  readonly #queued = new Set<Agent>();
  readonly #context: ExecutorContext;
  readonly #unfinished = new Map<number, Agent>();
  readonly #sharedPrefixes = createSharedPrefixes();
  readonly #lent = new LentSlots();
  /** A note that comes between two reads is like any that comes a moment too late: the launch passes it on. */
  readonly #notes;
  readonly #missingProject;
  /** A commit costs more than the endings in it, so agents that end at the same moment share one. */
  readonly #endWithOthers = gather((finished: Finished[]): void[] => (this.#end(finished), []));
  #skipped: Agent[] = [];
  #notYetShown = 0;

  constructor(context: ExecutorContext) {
    this.#context = context;
    this.#notes = oncePerTick(() => context.ports.notes.after(context.run.id));
    this.#missingProject = oncePerTick(() => missingProject(context.run.project, context.ports.clock));
  }

  /** Siblings share a cached prefix, which can only be found once all their prompts are known. */
  prepare({ request, replayed }: AgentCall): void {
    if (replayed) return;
    this.#sharedPrefixes.note(request.prompt);
    this.#notYetShown++;
  }

  show(call: AgentCall): void {
    const { ports, run, progress, resolver } = this.#context;
    const { request, record } = call;
    const setup = resolver.setupOf(request, begunWith(record));
    progress.add(record, startingFields(record, call, setup));
    if (call.replayed) return this.#context.reuse.noteReplayed(record);
    this.#notYetShown--;
    this.#unfinished.set(record.id, { call, record, setup, liveText: '', calledAt: performance.now() });
    // For a claimed record too, since a full disk may have taken the record and refused its prompt.
    ports.calls.savePrompt(run.id, record.id, request.prompt, JSON.stringify(request.options));
  }

  queue({ request, record }: AgentCall): void {
    const agent = this.#unfinished.get(record.id);
    if (!agent) return;
    if (isSkipped(this.#context.runConfig, request, record)) this.#skipped.push(agent);
    else if (!this.#context.isDeferred(record.id)) this.#queued.add(agent);
  }

  start(): void {
    const skipped = this.#skipped;
    this.#skipped = [];
    for (const agent of skipped) this.#end([{ agent, ending: SKIPPED }]);
    if (this.#queued.size + this.#lent.size === 0) return;
    const { concurrency } = this.#context.project.config.settings();
    const hasRoom = () => this.running.size - this.#lent.size < concurrency;
    this.#lent.giveBack(hasRoom);
    if (!this.#context.mayStart()) return;
    for (const agent of this.#queued) {
      if (!hasRoom()) return;
      this.#queued.delete(agent);
      const work: Promise<void> = this.#work(agent)
        .catch((error: unknown) => this.#context.onFault(error))
        .then(() => {
          this.running.delete(work);
          this.#context.onFree();
        });
      this.running.add(work);
    }
  }

  end({ record }: AgentCall, { json = 'null', outputTokens }: CallResult): void {
    const agent = this.#unfinished.get(record.id);
    if (agent) this.#end([{ agent, ending: { status: 'done', json }, outcome: { json, outputTokens } }]);
  }

  liveText(agentId: number): string {
    return this.#unfinished.get(agentId)?.liveText ?? '';
  }

  steer(agentId: number, intent: 'stop' | 'restart'): boolean {
    const agent = this.#unfinished.get(agentId);
    if (agent?.isEnding) return false;
    if (agent?.abort) {
      agent.intent = intent;
      agent.abort.abort();
    } else if (agent && intent === 'restart') this.#context.progress.startOver(agent.record);
    else if (agent && (this.#queued.delete(agent) || this.#context.isDeferred(agentId)))
      this.#end([{ agent, ending: STOPPED_BY_USER }]);
    return agent !== undefined;
  }

  suspend(how: 'pause' | 'abort'): void {
    // All agents share one abort reason, since making an error for each would capture a stack trace each time.
    const { reason } = AbortSignal.abort();
    for (const agent of this.#unfinished.values()) agent[how]?.abort(reason);
  }

  async leave(status: RunStatus, raceLosers: ReadonlySet<number>): Promise<void> {
    const { progress } = this.#context;
    const left = [...this.#unfinished.values()];
    this.#unfinished.clear();
    const lostRace = ({ call }: Agent) => raceLosers.has(call.request.id);
    if (left.some(lostRace)) progress.update({ raceLosers: left.filter(lostRace).length });
    await inSlices(left, (agents) => {
      for (const agent of agents) progress.setState(agent.record, lostRace(agent) ? LOST_RACE : LEFT_BEHIND[status]);
      try {
        progress.save();
      } catch (error) {
        this.#context.onFault(error);
      }
    });
  }

  async #work(agent: Agent): Promise<void> {
    const { progress } = this.#context;
    const ending = await this.#attempt(agent);
    const { intent } = agent;
    Object.assign(agent, { abort: undefined, pause: undefined, intent: undefined, liveText: '' });
    agent.calledAt = performance.now();
    // A note may have come while its answer was being checked, or its worktree saved.
    const lacksNote = ending.status === 'done' && this.#notesAfter(agent, agent.lastNote ?? 0).length > 0;
    agent.isEnding = ending.status !== 'suspended' && !lacksNote;
    if (ending.status !== 'suspended' && !lacksNote) return this.#endWithOthers({ agent, ending });
    if (intent === 'stop') return this.#end([{ agent, ending: STOPPED_BY_USER }]);
    if (intent === 'restart') this.#context.progress.startOver(agent.record);
    if (ending.status === 'suspended' && ending.pause) this.#context.onPause(ending.pause);
    if ((intent === 'restart' || lacksNote) && this.#context.mayStart()) return this.#work(agent);
    progress.setState(agent.record, { status: intent === 'restart' ? 'queued' : 'paused' });
    this.#queued.add(agent);
  }

  async #attempt(agent: Agent): Promise<AgentEnding> {
    const { ports, project, run, runConfig, progress } = this.#context;
    const { record, setup } = agent;
    const { request } = agent.call;
    const [abort, pause] = [new AbortController(), new AbortController()];
    Object.assign(agent, { abort, pause });
    await paceStarts();
    if (abort.signal.aborted || pause.signal.aborted) return { status: 'suspended' };
    const missing = this.#missingProject();
    if (missing) return { status: 'suspended', pause: missing };
    const spent = record.startedAt === null ? this.#overBudget() : undefined;
    if (spent !== undefined) return { status: 'failed', message: spent, throws: true };
    if (!setup.model) {
      return { status: 'suspended', pause: { kind: 'account', message: setup.problem ?? '', at: ports.clock.now() } };
    }
    const isNew = run.launch === 1 && record.startedAt === null;
    const taken = await this.#takeSaved(agent, isNew);
    if (taken) return taken;
    progress.setState(record, { status: 'running', activity: 'Starting' });
    const { plan } = runConfig;
    const parts: JobParts = {
      run,
      plan,
      request,
      record,
      setup,
      model: setup.model,
      config: project.config,
      calledAt: agent.calledAt,
      isNew,
      prefixCuts: this.#sharedPrefixes.cuts(request.prompt),
      unfinishedAgents: () => this.#unfinished.size + this.#notYetShown,
      mode: () => modeOfRun(ports, project, run.id),
      onNotice: (text) => progress.log('warning', text),
      onUsage(usage) {
        progress.charge(record, usage);
        if (run.conversationId !== null) ports.onSpend(run.conversationId);
      },
    };
    return project.runAgent(buildJob(parts), {
      scope: buildScope(parts),
      signal: abort.signal,
      pauseSignal: pause.signal,
      withoutSlot: (wait) =>
        this.#lent.lend(agent, wait, AbortSignal.any([abort.signal, pause.signal]), () => this.#context.onFree()),
      ...this.#hooks(agent),
    });
  }

  /** Gives the agent's ending if an earlier result answers for it. */
  async #takeSaved(agent: Agent, isNew: boolean): Promise<AgentEnding | undefined> {
    const { call, record, setup } = agent;
    const { reuse, progress } = this.#context;
    const hasNotes = () => this.#notesAfter(agent, 0).length > 0;
    try {
      const { note, ending } = await reuse.begin(call, setup, { isNew, hasNotes });
      if (agent.intent) return { status: 'suspended' };
      if (note) progress.noteReuse(record, note);
      return ending;
    } catch (error) {
      if (reuse.wasCutShort(error)) return { status: 'suspended' };
      throw error;
    }
  }

  /** A fan-out makes all its calls before anything is spent, so the budget is looked at again as each one starts. */
  #overBudget(): string | undefined {
    const { runConfig, progress } = this.#context;
    if (runConfig.plan.budgetTokens === null) return undefined;
    const spent = progress.totals.rows().reduce((sum, { usage }) => sum + usage.outputTokens, 0);
    return budgetRefusal(spent, runConfig.plan.budgetTokens);
  }

  #notesAfter({ record }: Agent, id: number): Note[] {
    return this.#notes().filter((note) => note.id > id && isFor(note, record));
  }

  #hooks(agent: Agent): Omit<AgentHooks, 'scope' | 'signal' | 'pauseSignal'> {
    const { ports, run, progress, journal } = this.#context;
    const { record } = agent;
    return {
      onState: (state) => progress.setState(record, state),
      onOutput(text) {
        agent.liveText = text;
        progress.noteOutput(record);
      },
      notesAfter: (id) => {
        const notes = this.#notesAfter(agent, id);
        agent.lastNote = notes.at(-1)?.id ?? (id || undefined);
        return notes;
      },
      mayEnd: () => (agent.isEnding = agent.intent === undefined),
      cutAtTokens: () => record.cutAtTokens,
      onCutAt: (tokens) => progress.setCutAt(record, tokens),
      onPause: (pause) => this.#context.onPause(pause),
      onAttemptLost: (loss) => progress.loseAttempt(record, loss),
      takeNews: () => this.#context.reuse.takeNews(record),
      beforeEffect() {
        // What it writes in its own worktree can't make another call's result stale.
        if (agent.call.request.options.isolation ?? agent.setup.type?.isolation) return;
        const changed = journal.beforeEffect(record);
        if (changed.length > 0) ports.commit(() => changed.forEach((each) => ports.calls.save(run.id, each)));
      },
      onDenial: (rule) => progress.noteDenial(record, rule),
    };
  }

  #end(finished: Finished[]): void {
    const { progress, journal } = this.#context;
    const endings = finished.map(({ agent, ending, outcome = outcomeOf(ending, agent.record) }) => {
      progress.setLastNote(agent.record, agent.lastNote);
      return { agent, record: agent.record, ending, ended: journal.nextNumber(), outcome };
    });
    progress.endAgents(endings);
    for (const { record } of endings) this.#unfinished.delete(record.id);
    for (const { agent, outcome } of endings) {
      this.#context.onEnded(agent.call, outcome);
      this.#pauseIfAmiss(agent.record);
    }
  }

  #pauseIfAmiss(record: AgentRecord): void {
    const { ports, run, runConfig, progress } = this.#context;
    if (!ports.interactive || run.rehearsal || runConfig.overrides.waivedPhases.includes(record.phase)) return;
    const money = { spentUsd: ports.models.ledger.ofRun(run.id).costUsd, capUsd: run.capUsd };
    const pause = earlyPause(progress.totals, record, money, ports.clock.now());
    if (pause) this.#context.onPause(pause);
  }
}

import { settle, startTime, worksElsewhere } from './runtime.ts';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { inOneLook } from '../../electron/engine/config/fresh.ts';
import { type CrashPoint, onCrashPoint } from '../../electron/engine/system/crash-points.ts';
import type { AgentRow } from '../../shared/protocol/agent.ts';
import type { Call } from '../../shared/protocol/commands.ts';
import type { Snapshot } from '../../shared/protocol/events.ts';
import type { RunReport, RunRow } from '../../shared/protocol/run.ts';
import { freezeDisk } from '../support/crash.ts';
import { createInProcessModel } from '../support/fake-model/in-process.ts';
import { APP_ROOT } from '../support/workspace.ts';
import { addressOf, BATCH_ROUTE, BatchService, hangUp } from './batch-service.ts';
import { must } from './contract.ts';
import { createFolders } from './folders.ts';
import { createKnowledge } from './knowledge.ts';
import type { SentRequest } from './moves.ts';
import type { Scenario } from './scenario.ts';
import { served } from './servers.ts';

// Loaded only now that scripts' threads have been replaced.
const { startEngine } = await import('../../electron/engine/app/engine.ts');

/** The engine is given a `fetch` that stays in the process. A request that goes round it arrives here, and ends the search. */
const tripwire = createServer(() => {
  throw new Error('A model request did not use the fetch that the engine was given.');
}).unref();
await once(tripwire.listen(0, '127.0.0.1'), 'listening');
export const MODEL_URL = `http://127.0.0.1:${(tripwire.address() as AddressInfo).port}`;

/** What a window would show. */
interface View {
  snapshot: Snapshot;
  run: RunRow;
  agents: AgentRow[];
  steps: AgentRow[];
  report: RunReport;
}

/** One engine and the world around it. Actions change it, and promises read it. */
export class Simulation {
  readonly scenario;
  readonly clock;
  readonly folders;
  readonly known;
  readonly model = createInProcessModel((request) => this.step.requests.push(request));
  readonly batches = new BatchService({
    hasCrashed: () => this.#thaw !== undefined,
    onRequest: (request) => {
      this.step.requests.push(request);
      this.step.batched.push(request);
    },
    malformed: this.model.malformed,
  });
  /** The actions, crash points and rarer outcomes that have occurred. A search counts them. */
  readonly seen = new Set<string>();
  /** What the engine logged as faults of its own. */
  readonly faults: string[] = [];
  /** What has happened since the last step began. */
  step = newStep();
  view!: View;
  runId = '';
  conversationId: string | null = null;
  /** The engine crashes when it next passes this point. */
  crashAt: CrashPoint | undefined;
  #engine;
  #thaw: (() => void) | undefined;
  readonly #stopListening = onCrashPoint((point) => {
    if (point === 'turn.committed' && !this.step.crash) this.step.hasCommittedTurn = true;
    if (point === 'batch.collected' && !this.#thaw) this.batches.justCollected++;
    // A program that is writing can't be held still while the disk is copied.
    if (point === this.crashAt && !worksElsewhere()) this.crash(point);
  });

  constructor(scenario: Scenario, seed: number) {
    this.scenario = scenario;
    this.clock = startTime(seed);
    this.folders = createFolders(scenario);
    this.known = createKnowledge(scenario);
    Object.assign(served, { pages: 0, mcpCalls: 0 });
    this.#engine = this.#open();
  }

  readonly call: Call = (name, input) => this.#engine.call(name, input);

  beginStep(): void {
    this.step = newStep();
  }

  crash(point: CrashPoint | 'at rest'): void {
    this.crashAt = undefined;
    this.step.crash = point;
    this.known.crashes++;
    this.seen.add(`crash: ${point}`);
    const [thawDisk, servedSoFar] = [freezeDisk([this.folders.home, this.folders.project]), { ...served }];
    this.#thaw = () => {
      thawDisk();
      // The engine lives on until it is closed, but a dead one would reach no server.
      Object.assign(served, servedSoFar);
    };
  }

  /** Closes the engine and opens another. After a crash, the new one finds the disk as it was at that instant. */
  async #reopen(): Promise<void> {
    await this.#closeEngine();
    this.#thaw?.();
    this.#thaw = undefined;
    this.#engine = this.#open();
  }

  /** Looks at an engine that is at rest. One that has crashed is replaced first. */
  async look(): Promise<void> {
    if (this.#thaw || this.step.quits) {
      await this.#reopen();
      await this.rest();
    }
    const { call } = this;
    const runId = (this.runId ||= (await call('run.search', {}))[0]?.id ?? '');
    // Each command would otherwise check all the settings files again.
    const [snapshot, { run, agents: rows }, report] = await inOneLook(() =>
      Promise.all([call('app.snapshot', {}), call('run.open', { runId }), call('run.report', { runId })]),
    );
    const [agents, steps] = [rows.filter(({ step }) => !step), rows.filter(({ step }) => step)];
    this.step.wasRunning = this.view?.run.status === 'running';
    this.step.endedRun ||= this.step.wasRunning && ['completed', 'failed'].includes(run.status);
    this.step.wasReplying ||= this.view?.snapshot.conversations.some(({ replying }) => replying) ?? false;
    this.view = { snapshot, run, agents, steps, report };
  }

  async close(): Promise<void> {
    this.#stopListening();
    await this.#closeEngine();
    this.folders.remove();
  }

  async rest(): Promise<void> {
    do await settle();
    while (this.clock.fireNext(0));
  }

  async #closeEngine(): Promise<void> {
    this.crashAt = undefined;
    let isClosed = false;
    void this.#engine.close().then(() => (isClosed = true));
    await this.rest();
    must(isClosed, 'The engine never closed');
  }

  #open() {
    const { home, project, user } = this.folders;
    const places = { PATH: process.env.PATH, HOME: user, USERPROFILE: user, FANOUT_HOME: home };
    const engine = startEngine({
      appRoot: APP_ROOT,
      env: { ...places, ANTHROPIC_API_KEY: 'first-dummy-key', ANTHROPIC_BASE_URL: MODEL_URL },
      clock: this.clock,
      fetch: (url, init) => {
        if (BATCH_ROUTE.test(addressOf(url))) return this.batches.fetch(url, init);
        // The engine lives on after a crash until it is closed, and must not be billed for keeping a cache warm.
        return this.#thaw ? Promise.reject(hangUp()) : this.model.fetch(url, init);
      },
      log: (text) => {
        if (!this.#thaw) this.faults.push(text);
      },
    });
    return { call: engine.openSession({ host: 'browser', project }).call, close: engine.close };
  }
}

function newStep() {
  return {
    /** Those that reached the model. */
    requests: [] as SentRequest[],
    /** Those of them that came in a batch. */
    batched: [] as SentRequest[],
    /** The keys of the turns that the model answered in full. */
    answered: [] as string[],
    replies: 0,
    quits: false,
    wasRunning: false,
    endedRun: false,
    /** A reply in the conversation was already under way when the step began. */
    wasReplying: false,
    /** A sibling is released as a reply begins, so the engine can crash before it has stored that reply. */
    hasCommittedTurn: false,
    crash: undefined as CrashPoint | 'at rest' | undefined,
    /** Further parts of the step. Each begins once the engine is at rest and has been looked at. */
    followUps: [] as (() => unknown)[],
    /** Checks of the step's own outcome, which an action leaves for when the engine is at rest. A crash voids them. */
    expectations: [] as (() => void)[],
  };
}

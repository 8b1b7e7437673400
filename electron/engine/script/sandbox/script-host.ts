import type { ScriptError } from '../../../../shared/protocol/workflow.ts';
import { displayName } from './requests/agent-options.ts';
import type { Delivery, ScriptEnding, ScriptTick, WorkflowRef } from '../contract.ts';
import { reworded } from './error-wording.ts';
import { placeIn } from './guest-source.ts';
import type { HostCall } from './guest/bridge.ts';
import { ItemPlaces } from './item-places.ts';
import { jsonFault } from './json-fault.ts';
import { isRecord } from '../../../../shared/json.ts';
import { MAX_MEMORY_BYTES, MAX_RESULT_BYTES, MIB, OUT_OF_MEMORY, TOO_DEEP } from '../limits.ts';
import { callNative } from './native-methods.ts';
import { Races } from './races.ts';
import { REQUEST_KINDS, type ScriptRequest } from './requests/kinds.ts';
import type { RequestKind } from './requests/request-kind.ts';
import { cut, TickNotes } from './tick-notes.ts';
import type { ScriptLaunch, Load } from './worker-messages.ts';

interface OpenKind {
  read: (id: number, values: unknown[]) => ScriptRequest;
  inRace: RequestKind<unknown>['inRace'];
  /** The ids of its unanswered requests. */
  waiting: Set<number>;
}

/** Answers a script's calls and enforces the run's limits. Nothing that comes from the script is trusted. */
export class ScriptHost {
  ending: ScriptEnding | undefined;
  /** The `workflow()` calls that wait for their script. */
  readonly loads: Load[] = [];
  /** What has been compiled, by file name. */
  readonly sources = new Map<string, string>();

  readonly #notes = new TickNotes();
  readonly #races = new Races();
  readonly #places = new ItemPlaces();
  readonly #kinds = new Map<unknown, OpenKind>();
  /** Those of the current tick. */
  readonly #requests = new Map<number, ScriptRequest>();
  readonly #cancelled: number[] = [];
  #nextId = 1;
  #spentTokens = 0;
  #tickBytes = 0;

  constructor(launch: ScriptLaunch) {
    for (const [name, { createReader, inRace }] of Object.entries(REQUEST_KINDS)) {
      const waiting = new Set<number>();
      const read = createReader({
        launch,
        notes: this.#notes,
        places: this.#places,
        spentTokens: () => this.#spentTokens,
        waitingCount: () => waiting.size,
        countBytes: (bytes) => this.#countBytes(bytes),
      });
      this.#kinds.set(name, { read, inRace, waiting });
    }
  }

  answer(json: string): string {
    try {
      const [call, ...values]: [HostCall, ...unknown[]] = JSON.parse(json);
      return JSON.stringify({ value: this.#calls[call](...values) });
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      return JSON.stringify({ error: error.message, name: error.name });
    }
  }

  noteDelivery({ id, outputTokens = 0 }: Delivery): void {
    this.#races.noteDelivery(id);
    for (const { waiting } of this.#kinds.values()) waiting.delete(id);
    this.#spentTokens += outputTokens;
  }

  fail(error: ScriptError): void {
    this.ending ??= { status: 'failed', error };
  }

  takeTick(): ScriptTick {
    if (this.#kinds.values().every(({ waiting }) => waiting.size === 0)) {
      this.fail({
        message: 'The script waits on a promise that can never finish: no agent or timer is left to settle it.',
      });
    }
    const requests = [...this.#requests.values()];
    this.#requests.clear();
    this.#tickBytes = 0;
    const cancelled = this.#cancelled.splice(0);
    return { requests, cancelled, notes: this.#notes.take(), ...(this.ending && { ending: this.ending }) };
  }

  readonly #calls: Record<HostCall, (...values: unknown[]) => unknown> = {
    request: (kind, ...values) => this.#request(kind, values),
    cancel: (kind, id) => this.#cancel(kind, Number(id)),
    load: (ref) => this.#load(workflowRef(ref)),
    phase: (title) => this.#phase(displayName(title)),
    log: (level, text) => this.#notes.log(level === 'warning' || level === 'error' ? level : 'info', String(text)),
    warn: (text) => this.#notes.warn(String(text)),
    swallowed: (label, message, origin) =>
      this.#swallowed(String(label), String(message), isRecord(origin) ? origin : {}),
    raceBegan: (agents, others) => this.#races.begin(idsIn(agents), Number(others)),
    raceEnded: (id) => this.#races.end(Number(id)),
    stageEnded: (stage) => this.#places.endStage(Number(stage)),
    spent: () => this.#spentTokens,
    native: (name, receiver, values) => callNative(String(name), String(receiver), values),
    reword: (message, stack) => reworded(String(message), String(stack), this.sources),
    jsonFault: (text) => jsonFault(String(text)),
    returned: (json, awaited) => this.#returned(typeof json === 'string' ? json : undefined, idsIn(awaited)),
    failed: (message, stack) => this.fail({ message: failureText(String(message)), ...placeIn(stack) }),
  };

  #request(name: unknown, values: unknown[]): number {
    const kind = this.#kinds.get(name);
    if (!kind) throw new TypeError('There is no such kind of call.');
    const request = kind.read(this.#nextId, values);
    kind.waiting.add(request.id);
    this.#races.noteRequest(request.id, kind.inRace);
    this.#requests.set(request.id, request);
    return this.#nextId++;
  }

  #cancel(name: unknown, id: number): boolean {
    if (!this.#kinds.get(name)?.waiting.delete(id)) return false;
    // A request that is made and cancelled in one tick never leaves the sandbox.
    if (!this.#requests.delete(id)) this.#cancelled.push(id);
    return true;
  }

  /** QuickJS can share one string between many requests, but each becomes a copy of its own once it leaves. */
  #countBytes(bytes: number): void {
    this.#tickBytes += bytes;
    if (this.#tickBytes > MAX_MEMORY_BYTES) {
      this.#requests.clear();
      this.fail({ message: OUT_OF_MEMORY });
    }
    if (this.ending?.status === 'failed') throw new Error('The run has failed.');
  }

  #load(ref: WorkflowRef): number {
    const id = this.#nextId++;
    this.loads.push({ id, ref });
    return id;
  }

  #phase(title: string | undefined): string | null {
    if (title !== undefined) this.#notes.enterPhase(title);
    return title ?? null;
  }

  #swallowed(label: string, message: string, origin: Record<string, unknown>): void {
    const requestId = typeof origin.requestId === 'number' ? origin.requestId : undefined;
    const { line } = placeIn(origin.stack);
    this.#notes.swallowed(cut(line === undefined ? label : `${label}, line ${line}`), failureText(message), requestId);
  }

  #returned(json: string | undefined, awaited: number[]): void {
    if (json !== undefined && Buffer.byteLength(json) > MAX_RESULT_BYTES) {
      this.fail({
        message: `The script's result is over the limit of ${MAX_RESULT_BYTES / MIB} MiB. Return a summary, and have agents write the rest to files.`,
      });
    }
    const raceLosers = this.#races.losers(new Set(awaited));
    this.ending ??= {
      status: 'returned',
      ...(json !== undefined && { json }),
      ...(raceLosers.length > 0 && { raceLosers }),
    };
  }
}

const idsIn = (list: unknown): number[] => (Array.isArray(list) ? list.map(Number) : []);

function failureText(message: string): string {
  if (message.includes('InternalError: stack overflow')) return TOO_DEEP;
  return /InternalError: (out of memory|string too long)/.test(message) ? OUT_OF_MEMORY : cut(message);
}

function workflowRef(ref: unknown): WorkflowRef {
  if (typeof ref === 'string') return { name: ref };
  if (isRecord(ref) && typeof ref.scriptPath === 'string') return { scriptPath: ref.scriptPath };
  if (isRecord(ref) && typeof ref.name === 'string') return { name: ref.name };
  throw new TypeError("workflow() takes a saved workflow's name, or { scriptPath }.");
}

import type { Effort } from '../../../shared/protocol/model.ts';
import type { ScriptError, WorkflowMeta } from '../../../shared/protocol/workflow.ts';
import type { Clock } from '../system/clock.ts';
import type { ScriptRequest } from './sandbox/requests/kinds.ts';

export type JsonSchema = Record<string, unknown>;

export interface ParsedScript {
  /** With LF line ends and no BOM. */
  source: string;
  /** SHA-256 of `source`, in hex. */
  hash: string;
  meta: WorkflowMeta;
  /** The source as it is run, on the same lines: `meta` is blanked out, and each `catch` block opens with a hook. */
  body: string;
  /** The arguments of `workflow()` calls that are written as literals. `dynamic` if any other call exists. */
  children: { refs: WorkflowRef[]; dynamic: boolean };
}

export type ParseResult = { ok: true; script: ParsedScript } | { ok: false; error: ScriptError };

export type WorkflowRef = { name: string } | { scriptPath: string };

/** Checked: a bad value or unknown key has been dropped with a warning, and an unusable schema has thrown. */
export interface AgentOptions {
  label?: string;
  schema?: JsonSchema;
  model?: string;
  effort?: Effort;
  agentType?: string;
  isolation?: 'worktree';
  stallMs?: number;
  disallowedTools?: string[];
  bashCommandClamp?: string[];
  check?: string;
}

export type ScriptNote =
  | { kind: 'phase'; title: string }
  | { kind: 'log'; level: 'info' | 'warning' | 'error'; text: string }
  /** An error that `pipeline` or `parallel` turned into `null`. `requestId` is set if an agent threw it. */
  | { kind: 'swallowed'; label: string; message: string; requestId?: number };

/** `json` is absent for `undefined`. `raceLosers` are the requests of agents that another agent beat, if any did. */
export type ScriptEnding =
  | { status: 'returned'; json?: string; raceLosers?: number[] }
  | { status: 'failed'; error: ScriptError };

/** One turn of the script's event loop: all that it did from one delivery until it could do no more. */
export interface ScriptTick {
  requests: ScriptRequest[];
  /** The ids of earlier ticks' requests that the script no longer waits on, as after `clearTimeout`. */
  cancelled: number[];
  notes: ScriptNote[];
  ending?: ScriptEnding;
  /** How many of the deliveries that were sent ahead it has had too. Only the last one led to anything. */
  takenAhead?: number;
}

/** The answer to a request: a value as JSON text, an error to throw, or neither for `undefined`. */
export interface Delivery {
  id: number;
  json?: string;
  error?: string;
  /** Added to `budget.spent()`. */
  outputTokens?: number;
}

export interface SandboxOptions {
  script: ParsedScript;
  /** JSON text; absent for `undefined`. */
  argsJson?: string;
  budgetTokens: number | null;
  maxAgents: number;
  clock: Clock;
  /** How long one tick may take; 30 s unless given. */
  computeLimitMs?: number;
  /** Another script is likely to follow at once, so the thread is kept for it. */
  keepsThread?: boolean;
  /** Each call says which item of a `pipeline` or `parallel` it is for. */
  followsItems?: boolean;
  /** Finds what `workflow()` names. A throw reaches the script, catchably. */
  loadWorkflow(ref: WorkflowRef): ParsedScript;
}

/**
 * A script advances only in ticks, so whatever a tick asks for was caused by that tick's delivery. Ticks never
 * reject: a broken limit, a crash of the worker, `close()`, or waiting on nothing is a `failed` ending.
 */
export interface Sandbox {
  start(): Promise<ScriptTick>;
  /**
   * One at a time: await each tick before the next delivery. While a delivery leads to nothing, as most of a large
   * fan-out's do, the script is given the next of `ahead` at once, which spares a message to its thread and back.
   */
  deliver(delivery: Delivery, ahead?: Delivery[]): Promise<ScriptTick>;
  /** The processor time that this sandbox alone has used, or 0 once it has ended. */
  cpuMs(): Promise<number>;
  close(): Promise<void>;
}

import type { Effort, Pause } from '../../../shared/protocol/model.ts';
import type { Usage } from '../../../shared/usage.ts';
import type { Media } from '../../../shared/protocol/media.ts';

/** Transcripts store these as they are, so they are only ever added to. */
export type Block =
  /** `shared` marks a prefix that sibling prompts have in common: a cache breakpoint follows it. `phase` is OpenAI's label on a reply. */
  | { type: 'text'; text: string; shared?: true; phase?: 'commentary' | 'final_answer' }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: string; is_error?: boolean; media?: Media[] }
  /** Thinking and the like, which goes back unchanged to the wire format that made it. `text` is what may be shown. */
  | { type: 'opaque'; format: string; raw: unknown; text?: string; sources?: string[] };

/** The one field of a tool call's input when the model's arguments were no JSON object. It holds them as text. */
export const BROKEN_INPUT = 'INVALID_JSON';

export interface Message {
  role: 'user' | 'assistant';
  content: Block[];
}

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

/** A model id on an account, after aliases and allowlists. */
export interface ResolvedModel {
  account: string;
  id: string;
  contextTokens: number;
  /** The user's own coding agent runs the whole agent; `send` can't be used. */
  outside: boolean;
}

export interface ModelRequest {
  model: ResolvedModel;
  effort: Effort | null;
  /** Most stable first. */
  system: string[];
  tools: ToolSpec[];
  messages: Message[];
}

export interface ModelReply {
  content: Block[];
  stop: 'end' | 'tools' | 'pause' | 'length' | 'refusal' | 'discard';
  /** The provider's category for a refusal, if it gave one. */
  refusalCategory?: string;
  usage: Usage;
}

/** Whom a request is charged to. The ledger adds every request under each of these. */
export interface Payer {
  /** The project's root, whose settings apply. */
  project: string;
  conversationId?: string;
  run?: {
    id: string;
    agentId: number;
    phase: string;
    capUsd: () => number;
    /** As the run's own flags set them, which this process may lack. */
    dailyCapUsd?: number;
    concurrency?: number;
    /** Among how many agents the cap is shared, where that is fewer than the concurrency allows. */
    unfinishedAgents?: () => number;
  };
  /** Called for every charge, failed attempts and side requests included, once the ledger has it. A long reply is charged in parts. */
  onUsage?: (usage: Usage) => void;
  /** Tells the user something about the model, such as a feature that it refuses. */
  onNotice?: (text: string) => void;
}

/** Why a request has not been sent yet. Time spent waiting doesn't count towards a stall. */
export interface Wait {
  kind: 'slot' | 'batch' | 'cache' | 'cap' | 'retry' | 'limit';
  why: string;
  until: number | null;
  /** Set once it is in a batch: when that was sent. */
  inBatchSince?: number;
}

/** One turn of an agent in a run. Only these can go in a batch. */
export interface AgentTurn {
  transcriptId: number;
  /** How many replies came before it. */
  turn: number;
  economy: boolean;
  /** Its transcript began in this launch, so it has no request in a batch unless `economy` is on. */
  isNew?: boolean;
  isAnswer: (reply: ModelReply) => boolean;
  withoutSlot: (wait: () => Promise<void>) => Promise<void>;
  /** Told when the agent leaves batches for live requests. */
  onLive: (why: string) => void;
}

export interface SendContext {
  payer: Payer;
  agent?: AgentTurn;
  signal: AbortSignal;
  /** Ends a wait, by rejecting with its reason, but lets a request that has been sent finish. */
  pauseSignal?: AbortSignal;
  /** Any output but a ping. `text` is all of this attempt's visible text so far. */
  onOutput?: (text: string) => void;
  /** The limit at which an earlier reply to this request was cut off, as in another process. */
  cutAtTokens?: number;
  /** A reply was cut off at this limit, and is to be asked for again. */
  onCutAt?: (tokens: number) => void;
  /** `null` when the request goes out. */
  onWait?: (wait: Wait | null) => void;
}

export type ModelFault =
  /** A cap, a long usage limit, a bad key or a lasting outage: pause, and ask again later. */
  | { kind: 'blocked'; pause: Omit<Pause, 'at'> }
  | { kind: 'contextFull' }
  /** The stream was cut or fell silent, retries included. */
  | { kind: 'lost' }
  | { kind: 'rejected' };

export class ModelError extends Error {
  readonly fault: ModelFault;

  constructor(fault: ModelFault, message: string) {
    super(message);
    this.name = 'ModelError';
    this.fault = fault;
  }
}

export function blocked(kind: Pause['kind'], message: string, resetsAt?: number): ModelError {
  const pause = { kind, message, ...(resetsAt && { resetsAt }) };
  return new ModelError({ kind: 'blocked', pause }, message);
}

/** Passes the caps, the limiter and the wait for the cache, and charges the ledger. Rejects with a `ModelError` or a signal's reason. */
export type Send = (request: ModelRequest, context: SendContext) => Promise<ModelReply>;

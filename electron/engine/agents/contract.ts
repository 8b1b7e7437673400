import type { AgentState } from '../../../shared/protocol/agent.ts';
import type { Effort, Pause } from '../../../shared/protocol/model.ts';
import type { ResolvedModel } from '../models/contract.ts';
import type { JsonSchema } from '../script/contract.ts';
import type { ToolSessionOptions } from '../tools/contract.ts';

/** What an agent is to do. It is plain data: whatever can change while the agent runs is in `AgentHooks`. */
export interface AgentJob {
  runId: string;
  agentId: number;
  /** It is known never to have started, so the store need not be asked for its earlier turns. */
  isNew?: boolean;
  prompt: string;
  /** Where the prefixes that `prompt` shares with its siblings end, in order. */
  prefixCuts: number[];
  model: ResolvedModel;
  effort: Effort | null;
  /** Its requests go in batches where that is cheaper. */
  economy?: boolean;
  schema?: JsonSchema;
  /** A command that must succeed in its workspace before its answer counts. */
  check?: string;
  /** An agent type's own prompt, with its skills. */
  typePrompt?: string;
  maxTurns: number;
  /** Its agent type set `maxTurns`. */
  hasOwnTurnLimit?: boolean;
  stallMs: number;
  session: Pick<ToolSessionOptions, 'tools' | 'disallowedTools' | 'isolation' | 'calledAt'>;
  /** Attempts already given up, oldest first. The sixth ends the agent. */
  lostAttempts: AttemptLoss[];
}

export type AttemptLoss = 'stalled' | 'lost' | 'restarted';

/** Something that the user has told the agent since the script called it. */
export interface Note {
  id: number;
  text: string;
}

export interface AgentHooks {
  /** Its notes that are newer than the one with this id. The agent must take them all in before it answers. */
  notesAfter(id: number): Note[];
  /** What the agent may do at this moment, and who pays for it. */
  scope: ToolSessionOptions['scope'];
  /** Ends the agent at once, keeping its committed turns. */
  signal: AbortSignal;
  /** Ends the agent at its next turn. */
  pauseSignal: AbortSignal;
  onState(state: Extract<AgentState, { status: 'running' | 'approval' | 'retrying' | 'waiting' }>): void;
  /** A sign of life, with the reply's text so far. */
  onOutput(text: string): void;
  onAttemptLost(loss: AttemptLoss): void;
  beforeEffect(): void;
  /** Lets another agent work while this one waits in a batch. */
  withoutSlot?: (wait: () => Promise<void>) => Promise<void>;
  onDenial(rule: string): void;
  /** Asked once it has its ending. False if the user has just stopped or restarted it, which then counts instead. */
  mayEnd?(): boolean;
  /** The limit at which its latest reply was cut off and discarded, if it was. */
  cutAtTokens?(): number | undefined;
  onCutAt?(tokens: number | undefined): void;
  /** What has changed since it was interrupted, given once. */
  takeNews?(): string | undefined;
  /** Pauses the whole run, which aborts `pauseSignal`. */
  onPause(pause: Pause): void;
}

export type AgentEnding =
  /** `reused` is set where the answer was taken from another run. */
  | { status: 'done'; json: string; flag?: string; reused?: { outputTokens: number } }
  /** `agent()` throws the message, or else gives `json`, which is `null` unless it is set. */
  | { status: 'failed'; message: string; throws: boolean; json?: string }
  /** By either signal, or by `pause`. Running the job again goes on from its last turn. */
  | { status: 'suspended'; pause?: Pause };

/** Continues the agent's open transcript, if it has one. Rejects only if the store fails. */
export type RunAgent = (job: AgentJob, hooks: AgentHooks) => Promise<AgentEnding>;

import type { StoredTranscript } from '../store/transcripts.ts';
import type { Clock } from '../system/clock.ts';
import type { ToolSession } from '../tools/contract.ts';
import type { Answers, Review } from './answer.ts';
import type { Checked } from './check.ts';
import type { AgentEnding, AgentHooks, AgentJob } from './contract.ts';
import type { Sightings } from './sightings.ts';

/** One agent, as the supervisor hands it to a driver. */
export interface Agent {
  job: AgentJob;
  hooks: AgentHooks;
  clock: Clock;
  /** The transcript that it goes on from, if it has begun before. */
  earlier: StoredTranscript | undefined;
  sightings: Sightings;
  /** Opens its tools and its worktree. The supervisor closes them. */
  openSession: () => Promise<ToolSession>;
  /** Decides whether what it has said so far ends its work. */
  review: (answers: Answers) => Review;
  /** Runs the agent's check, which may change its ending or send it back to work. The session must be open. */
  check: (ending: AgentEnding, timesSentBack: number) => Promise<Checked>;
}

/** One way to get a model to do an agent's work. */
export interface Driver {
  /** Calls `work` once the driver can take the agent, or else ends the agent itself. */
  admit?(agent: Pick<Agent, 'job' | 'hooks'>, work: () => Promise<AgentEnding>): Promise<AgentEnding>;
  begin(agent: Agent): Promise<Attempts>;
}

export interface Attempts {
  /** Rejects with `AttemptLost` to be tried again. `retrying` says why the attempt before this one was given up. */
  run(retrying: string | undefined): Promise<AgentEnding>;
  /** Records in the transcript that an attempt, counted from 1, was given up. */
  noteLoss(attempt: number, why: string): void;
}

/** Ends the agent from deep inside a driver. */
export class AgentEnded extends Error {
  readonly ending: AgentEnding;

  constructor(ending: AgentEnding) {
    super(ending.status);
    this.ending = ending;
  }
}

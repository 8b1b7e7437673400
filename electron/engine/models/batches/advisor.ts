import type { Clock } from '../../system/clock.ts';
import type { RequestShape } from '../cache/request-shape.ts';
import type { AgentTurn, ModelReply, ModelRequest, SendContext } from '../contract.ts';
import { phaseKey } from '../limits/expectations.ts';
import { waitFor } from '../limits/waiting.ts';
import type { Route } from '../send.ts';
import { PhaseOutlook } from './phase-outlook.ts';

/** Among fewer agents with small prompts, sending one at full price would give up too much of the saving. */
const LEAST_AGENTS_TO_SAMPLE = 10;
/** From this size, a first turn that is wasted in a batch costs more than its half-price reply saves. */
const LARGE_PROMPT_TOKENS = 1000;
const LONGEST_SAMPLE_MS = 300_000;
const MAX_PHASES_KEPT = 1000;

export interface TurnRequest {
  request: ModelRequest;
  context: SendContext;
  agent: AgentTurn;
  route: Route;
  shape: RequestShape;
}

interface Phase {
  outlook: PhaseOutlook;
  /** The agent that runs live, so that the others know how long they will be. */
  sample?: { transcriptId: number; until: number; waiting: Set<() => void> };
  isSampled: boolean;
}

/**
 * Chooses between a batch and a live request. A first turn in a batch is wasted money for an agent that goes on for
 * long, since it leaves nothing in the cache. So one agent of a phase goes ahead live, and shows which kind they are.
 */
export class Advisor {
  readonly #clock;
  readonly #phases = new Map<string, Phase>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async favoursBatch(asked: TurnRequest): Promise<boolean> {
    const { context, agent, route, shape } = asked;
    const phase = this.#phaseOf(asked);
    const shared = sharedTokens(shape);
    const own = shape.tokens - shared;
    if (!phase.isSampled && agent.turn === 0) {
      const leastAgents = own < LARGE_PROMPT_TOKENS ? LEAST_AGENTS_TO_SAMPLE : 2;
      if (!phase.sample && (context.payer.run?.unfinishedAgents?.() ?? 0) >= leastAgents) {
        const until = this.#clock.steadyNow() + LONGEST_SAMPLE_MS;
        phase.sample = { transcriptId: agent.transcriptId, until, waiting: new Set() };
      }
      if (phase.sample?.transcriptId === agent.transcriptId) return false;
      await this.#awaitSample(phase, context);
    }
    const price = route.priceAt(shape.tokens);
    // With no price to go by, the user's choice stands.
    if (!price) return true;
    const writesOwn = route.batches?.cachesWholePrompt ?? false;
    return phase.outlook.favoursBatch({ turn: agent.turn, shared, own, price, writesOwn });
  }

  /** Takes in how a request ended: with no reply, if it failed. */
  note(asked: TurnRequest, reply: ModelReply | undefined, wasBatched: boolean): void {
    const { agent, shape } = asked;
    const phase = this.#phaseOf(asked);
    const isLast = !reply || agent.isAnswer(reply);
    if (reply) phase.outlook.noteReply(agent.turn, reply.usage, isLast);
    if (reply && wasBatched) phase.outlook.noteBatchedReply(reply.usage, sharedTokens(shape));
    if (shape.earlierTokens > 0) phase.outlook.noteGrowth(shape.tokens - shape.earlierTokens);
    if (!isLast || phase.sample?.transcriptId !== agent.transcriptId) return;
    phase.isSampled = true;
    for (const wake of phase.sample.waiting) wake();
  }

  async #awaitSample({ sample }: Phase, context: SendContext): Promise<void> {
    const leftMs = (sample?.until ?? 0) - this.#clock.steadyNow();
    if (!sample || leftMs <= 0) return;
    context.onWait?.({ kind: 'cache', why: 'Waiting for one agent to show whether a batch is cheaper', until: null });
    await waitFor(context, (wake) => {
      sample.waiting.add(wake);
      return this.#clock.after(leftMs, wake);
    });
  }

  #phaseOf({ context, request }: TurnRequest): Phase {
    if (this.#phases.size > MAX_PHASES_KEPT) this.#phases.clear();
    const key = `${request.model.id} ${phaseKey(context.payer)}`;
    const phase = this.#phases.get(key) ?? { outlook: new PhaseOutlook(), isSampled: false };
    this.#phases.set(key, phase);
    return phase;
  }
}

const sharedTokens = ({ prefixes }: RequestShape): number => prefixes.at(-1)?.tokens ?? 0;

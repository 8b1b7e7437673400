import type { RunRow } from '../../../shared/protocol/run.ts';
import { addUsage, NO_USAGE, type TokenCounts, totalTokens } from '../../../shared/usage.ts';
import { charactersPerTokenOf } from '../models/cache/request-shape.ts';
import { cappedUsd } from '../models/limits/cap-balance.ts';
import { AFTER_CUT } from '../models/limits/worst-case.ts';
import { type StoredCall, isAgent, isAnswered, type AgentRecord } from '../store/call-record.ts';
import type { CallResult } from '../store/calls.ts';
import { begunWith, isSkipped } from './progress/agent-start.ts';
import { createModelResolver, phaseOf } from './scheduling/model-resolver.ts';
import { scaled, withPrompt, ASSUMED_USE } from './forecast/estimate.ts';
import { likeAgents } from './forecast/like-agents.ts';
import type { AgentCall } from './calls/agent.ts';
import type { RunPorts } from './ports.ts';
import { rehearse } from './forecast/rehearsal.ts';
import type { RunConfig } from './lifecycle/run-config.ts';
import { takerFor } from './reuse/offer.ts';
import { reviewRecords } from './reuse/review.ts';
import { reopenForNotes } from './steering/notes.ts';
import { usageOfAgent } from '../models/pricing/prices.ts';

const LIMIT_MS = 5000;
/** With no finished agent to go by, the one that has used most is taken to be this far through its work. */
const ASSUMED_PROGRESS = 1 / 6;
/** An agent that has already used more than the usual still has at least this share of the usual to go. */
const LEAST_SHARE_LEFT = 0.25;
const LONGEST_REPLY_TOKENS = 128_000;

export interface RemainingAgent {
  phase: string;
  /** The script has already called it. */
  isCalled: boolean;
  /** It has had a reply, so it keeps its model and is never skipped. */
  hasBegun: boolean;
  /** An account can serve its model. */
  isServed: boolean;
  /** What it has yet to cost, as a cap counts it. */
  usd: number;
  /** The same, as it is likely to turn out, with no margin for a cold cache. */
  likelyUsd: number;
  /** The most that one of its requests could cost, with a reply of at least this length. */
  worstRequestUsd(outputTokens: number): number;
}

/** Plays the rest of a paused run under `runConfig`, later phases included, and prices each agent that it would run. */
export async function remainingWork(ports: RunPorts, run: RunRow, runConfig: RunConfig) {
  const project = ports.projectFor(runConfig.plan);
  const history = ports.calls.history(run.id);
  const usual = usualUse(history.records);
  reopenForNotes(history.records, ports.notes.after(run.id));
  const { signal } = new AbortController();
  await reviewRecords(ports, { runId: run.id, runConfig, records: history.records, signal });
  const resolver = createModelResolver(ports.models, project, runConfig, () => {});
  const answer = answerLikeSiblings(runConfig);
  const { plan } = runConfig;
  const taker = plan.reuse && takerFor(ports, plan, resolver, { runId: run.id, records: history.records });
  const played = await rehearse(ports, {
    plan,
    resolver,
    take: taker?.take,
    from: { run, history },
    limitMs: LIMIT_MS,
    answer,
  });

  const toRun = played.agents.filter(
    ({ request, record, replayed }) =>
      !replayed && !taker?.saved.has(record.id) && !isSkipped(runConfig, request, record),
  );
  const likeUse = likeAgents(played.agents);
  const agents = toRun.map((call): RemainingAgent => {
    const { record, request } = call;
    const begun = begunWith(record);
    const { model } = resolver.setupOf(request, begun);
    const priceAt = model ? ports.models.priceOf(model, run.project) : () => null;
    const charactersPerToken = charactersPerTokenOf(model?.id ?? '');
    const promptTokens = request.prompt.length / charactersPerToken;
    const cost = (tokens: TokenCounts) => cappedUsd(usageOfAgent(tokens, priceAt, promptTokens));
    const whole = withPrompt(usual.of(phaseOf(request)), promptTokens);
    const { cutAtTokens = 0 } = record;
    const replyTokens = Math.max(
      whole.outputTokens,
      ports.models.usualReplyTokens(run.id, phaseOf(request)),
      Math.min(LONGEST_REPLY_TOKENS, cutAtTokens * AFTER_CUT.wanted),
    );
    const cutReplyUsd = cost({ ...NO_USAGE, outputTokens: cutAtTokens * AFTER_CUT.least });
    const used = begun ? record.usage : NO_USAGE;
    // The cache may have expired during the pause, so what it has read so far is paid for again.
    const usd =
      Math.max(cost(whole) - cost(used), cost(whole) * LEAST_SHARE_LEFT, cutReplyUsd) + cost(coldContext(used));
    const like = begun ? undefined : likeUse(call, charactersPerToken);
    return {
      phase: phaseOf(request),
      isCalled: record.id <= history.counter,
      hasBegun: begun !== undefined,
      isServed: model !== undefined,
      usd,
      likelyUsd: like ? cost(like) : usd,
      worstRequestUsd: (least) => cost({ ...coldContext(whole), outputTokens: Math.max(least, replyTokens) }),
    };
  });
  return { agents, isRough: usual.isRough || played.ending?.status !== 'returned' };
}

/** All that an agent was sent or wrote, as one write to the cache. */
function coldContext({ inputTokens, outputTokens, cacheWriteTokens }: TokenCounts): TokenCounts {
  return { ...NO_USAGE, cacheWriteTokens: inputTokens + outputTokens + cacheWriteTokens };
}

/** What an agent of a phase uses from start to end: the mean of those that have finished there, or else in the run. */
function usualUse(records: StoredCall[]): { of: (phase: string) => TokenCounts; isRough: boolean } {
  const rows = records.filter(isAgent);
  const done = rows.filter(({ state, reuse }) => state.status === 'done' && !reuse?.from);
  const mean = (some: AgentRecord[]) => scaled(some.map(({ usage }) => usage).reduce(addUsage), 1 / some.length);
  const byPhase = new Map([...Map.groupBy(done, ({ phase }) => phase)].map(([phase, some]) => [phase, mean(some)]));
  if (done.length > 0) {
    const overall = mean(done);
    return { of: (phase) => byPhase.get(phase) ?? overall, isRough: false };
  }
  const [furthest] = rows
    .map(({ usage }) => usage)
    .sort((a, b) => b.costUsd - a.costUsd || totalTokens(b) - totalTokens(a));
  const guess = furthest && totalTokens(furthest) > 0 ? scaled(furthest, 1 / ASSUMED_PROGRESS) : ASSUMED_USE.high;
  return { of: () => guess, isRough: true };
}

/** An agent is expected to answer as its finished siblings did, in turn, so that lists come out at their real length. */
function answerLikeSiblings(runConfig: RunConfig): (call: AgentCall, usual: CallResult) => CallResult {
  const siblings = new Map<string, CallResult[]>();
  return ({ request, record, replayed }, usual) => {
    const kind = JSON.stringify([phaseOf(request), request.options.schema]);
    const answers = siblings.get(kind) ?? [];
    siblings.set(kind, answers);
    if (replayed) {
      if (isAnswered(record)) answers.push(usual);
      return usual;
    }
    if (isSkipped(runConfig, request, record)) return { json: 'null', outputTokens: 0 };
    return answers[request.id % answers.length] ?? usual;
  };
}

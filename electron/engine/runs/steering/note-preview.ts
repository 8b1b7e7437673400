import type { NotePreview } from '../../../../shared/protocol/note.ts';
import type { TokenCounts } from '../../../../shared/usage.ts';
import { sessionToLoad } from '../../agents/outside/answer.ts';
import { charactersPerTokenOf } from '../../models/cache/request-shape.ts';
import type { ResolvedModel } from '../../models/contract.ts';
import { type PriceAt, usageOf } from '../../models/pricing/prices.ts';
import { type AgentRecord, isAgent, isAnswered, type RowRecord } from '../../store/call-record.ts';
import type { NewNote } from '../../store/notes.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunPorts } from '../ports.ts';
import { isFor } from './notes.ts';

/** The words that introduce a note to an agent. */
const WRAPPING_TOKENS = 80;
const CACHE_LIFE_MS = { '5m': 5 * 60_000, '1h': 60 * 60_000 };

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Whom a note would reach among the run's present `rows`, and what it would add to the bill. */
export function previewNote(
  ports: RunPorts,
  run: { id: string; plan: LaunchPlan },
  rows: RowRecord[],
  note: NewNote,
): NotePreview {
  const addressed = rows.filter(isAgent).filter((agent) => isFor(note, agent));
  const unfinished = addressed.filter(({ ended }) => ended === null);
  const answered = addressed.filter(isAnswered);
  const failed = addressed.length - unfinished.length - answered.length;
  const goingOn = note.finished ? answered : [];
  const noteTokens = ({ model }: AgentRecord) => WRAPPING_TOKENS + note.text.length / charactersPerTokenOf(model);
  const cacheLifeMs = CACHE_LIFE_MS[ports.projectFor(run.plan).config.settings().subagentPromptCacheTtl];

  /** One more turn: the whole context again, from the cache if that is still warm, then an answer like the last. */
  function lastTurnAgain(agent: AgentRecord): Partial<TokenCounts> {
    const { contextTokens, replyLength } = ports.transcripts.lastReply(run.id, agent.id);
    const cacheReadTokens = note.at - (agent.endedAt ?? 0) < cacheLifeMs ? contextTokens : 0;
    const outputTokens = replyLength / charactersPerTokenOf(agent.model);
    return { cacheReadTokens, cacheWriteTokens: contextTokens - cacheReadTokens + noteTokens(agent), outputTokens };
  }

  const { price, isOutside } = pricerFor(ports, run.plan);
  const startingOver = new Set(
    goingOn.filter((agent) => isOutside(agent) && !sessionToLoad(ports.transcripts.findOpen(run.id, agent.id))),
  );
  const costs = [
    ...unfinished.map((agent) => price(agent, { cacheWriteTokens: noteTokens(agent) })),
    ...goingOn.map((agent) => (startingOver.has(agent) ? costSoFar(agent) : price(agent, lastTurnAgain(agent)))),
  ];
  const dependents = dependentsOf(goingOn, rows);
  return {
    unfinished: unfinished.length,
    goingOn: goingOn.length,
    ...(startingOver.size > 0 && { startingOver: startingOver.size }),
    leftOut: answered.length - goingOn.length,
    ...(failed > 0 && { failed }),
    usd: costs.every((usd) => usd !== null) ? sum(costs) : null,
    dependents: { agents: dependents.length, usd: sum(dependents.map(({ usage }) => usage.costUsd)) },
  };
}

/** An outside agent may report no cost at all, which is not to say that it was free. */
const costSoFar = ({ usage }: AgentRecord) => (usage.unpricedTokens === 0 && usage.costUsd > 0 ? usage.costUsd : null);

function pricerFor({ models }: RunPorts, plan: LaunchPlan) {
  const known = new Map<string, ResolvedModel & { priceAt: PriceAt }>();
  function modelOf({ model, account }: AgentRecord) {
    const key = `${account} ${model}`;
    const found = known.get(key);
    if (found) return found;
    const wanted = { choice: { model, account }, inherited: plan.model, effort: null, project: plan.project };
    const resolved = models.resolve(wanted).model;
    // What a turn of an outside agent costs is not known until it reports it.
    const priced = { ...resolved, priceAt: resolved.outside ? () => null : models.priceOf(resolved, plan.project) };
    known.set(key, priced);
    return priced;
  }
  function price(agent: AgentRecord, counts: Partial<TokenCounts>): number | null {
    const { outputTokens: output = 0, cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = counts;
    const usage = usageOf({ input: 0, output, cacheRead, cacheWrite, searches: 0 }, modelOf(agent).priceAt);
    return usage.unpricedTokens > 0 ? null : usage.costUsd;
  }
  return { price, isOutside: (agent: AgentRecord) => modelOf(agent).outside };
}

/**
 * The agents that one of `changed` led to, and those that waited for a whole fan-out that it was part of. They may be
 * among `changed` too: if a planner's answer changes, its workers begin again from their new prompts.
 */
function dependentsOf(changed: AgentRecord[], rows: RowRecord[]): AgentRecord[] {
  const followed = new Set(changed.map(({ id }) => id));
  const agents = rows.filter(isAgent);
  const fanOutsEnded = [...Map.groupBy(changed, ({ phase }) => phase).values()].map((inPhase) => {
    const causes = new Set(inPhase.map(({ causedBy }) => causedBy));
    const siblings = agents.filter(({ causedBy }) => causes.has(causedBy));
    return siblings.reduce((last, { ended }) => Math.max(last, ended ?? Infinity), 0);
  });
  const firstEnded = Math.min(...fanOutsEnded);
  const dependents: AgentRecord[] = [];
  for (const row of rows.toSorted((a, b) => a.order - b.order)) {
    if (!followed.has(row.causedBy) && row.id < firstEnded) continue;
    followed.add(row.id);
    if (isAgent(row) && row.startedAt !== null) dependents.push(row);
  }
  return dependents;
}

import type { RelaunchPreview } from '../../../../shared/protocol/run.ts';
import { checkCouldNotRun } from '../../agents/check.ts';
import { canGoOnFromDenial } from '../../agents/denials.ts';
import { type AgentRecord, type StoredCall, isAgent, isAnswered } from '../../store/call-record.ts';
import { createModelResolver, phaseOf } from '../scheduling/model-resolver.ts';
import type { RunPorts } from '../ports.ts';
import { rehearse } from './rehearsal.ts';
import { applyRelaunchRule, deniedToRetry, type RelaunchChoice } from '../replay/relaunch-rule.ts';
import type { RunConfig } from '../lifecycle/run-config.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { reopenForNotes } from '../steering/notes.ts';
import { reasonsOf, takerFor } from '../reuse/offer.ts';
import { mayTakeResults } from '../reuse/result-finder.ts';
import { reviewRecords } from '../reuse/review.ts';

const LIMIT_MS = 5000;

/** Plays the next launch against a copy of the history. With no `choice`, that launch is a plain resume. */
export async function previewLaunch(
  ports: RunPorts,
  run: RunRow,
  runConfig: RunConfig,
  choice: RelaunchChoice | undefined,
): Promise<RelaunchPreview> {
  const project = ports.projectFor(runConfig.plan);
  const history = ports.calls.history(run.id);
  // An agent that runs again is expected to answer as it did before, where it did answer.
  const answered = new Map(history.records.map((record) => [record.id, isAnswered(record) ? record.ended : null]));
  const writing = phasesThatWrite(history.records);
  const denied = keptThroughDenial(ports, run.id, choice ? deniedToRetry(history.records, choice) : []);
  if (choice) applyRelaunchRule(history.records, choice);
  reopenForNotes(history.records, ports.notes.after(run.id));
  const { signal } = new AbortController();
  await reviewRecords(ports, { runId: run.id, runConfig, records: history.records, signal });
  const resolver = createModelResolver(ports.models, project, runConfig, () => {});
  const taker = takerFor(ports, runConfig.plan, resolver, { runId: run.id, records: history.records });
  const mayTake = mayTakeResults(runConfig.plan, history.records);

  const { agents, stepsOutOfDate, ending } = await rehearse(ports, {
    plan: runConfig.plan,
    resolver,
    take: mayTake ? taker.take : undefined,
    from: { run, history },
    listLength: 1,
    limitMs: LIMIT_MS,
    writes: ({ request, record }) => record.effects || (!answered.get(record.id) && writing.has(phaseOf(request))),
    answer({ record, replayed }, usual) {
      const ended = !replayed && answered.get(record.id);
      return ended ? ports.calls.outcome(run.id, ended) : usual;
    },
  });

  const again = agents.filter(({ replayed, record }) => !replayed && !taker.saved.has(record.id));
  const reasons = reasonsOf(again, ({ record }) => record.reuse?.again ?? taker.reasons.get(record.id));
  const outOfDate =
    stepsOutOfDate + agents.filter(({ replayed, record }) => replayed && record.reuse?.outOfDate).length;
  const fromDenial = again.filter(({ record }) => denied.has(record.id) && !record.reuse?.again).length;
  return {
    reused: agents.filter((call) => call.replayed && isAnswered(call.record)).length + taker.saved.size,
    ...(reasons.length > 0 && { reasons }),
    ...(outOfDate > 0 && { outOfDate }),
    ...(stepsOutOfDate > 0 && { stepsOutOfDate }),
    again: again.length,
    ...(fromDenial > 0 && { fromDenial }),
    atLeast: ending?.status !== 'returned' || again.some(({ afterStandIn }) => afterStandIn),
  };
}

function keptThroughDenial({ transcripts }: RunPorts, runId: string, denied: AgentRecord[]): Set<number> {
  const kept = denied.filter(({ id, state }) => canGoOnFromDenial(transcripts, runId, id) || checkCouldNotRun(state));
  return new Set(kept.map(({ id }) => id));
}

/** An agent that has never finished is expected to do as at least half of its phase did. */
function phasesThatWrite(records: StoredCall[]): Set<string> {
  const finished = records.filter(isAgent).filter(isAnswered);
  const phases = [...Map.groupBy(finished, ({ phase }) => phase)];
  const mostWrite = (agents: StoredCall[]) => agents.filter(({ effects }) => effects).length * 2 >= agents.length;
  return new Set(phases.filter(([, agents]) => mostWrite(agents)).map(([title]) => title));
}

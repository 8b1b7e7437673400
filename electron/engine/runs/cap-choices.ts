import type { ModelChoice } from '../../../shared/protocol/model.ts';
import type { CapChoice, CapChoices, RunRow } from '../../../shared/protocol/run.ts';
import { cappedUsd } from '../models/limits/cap-balance.ts';
import { FLOOR_OUTPUT_TOKENS } from '../models/limits/worst-case.ts';
import type { BatchHold } from '../store/batches.ts';
import type { RunPorts } from './ports.ts';
import { type RemainingAgent, remainingWork } from './remaining-work.ts';
import type { RunConfig } from './lifecycle/run-config.ts';

/** A suggested cap leaves room for the rest to cost this many times its estimate. */
const MARGIN = 1.5;

/** The ways in which a run that is paused at or ahead of a cap can reach its end, each with the cap that it needs. */
export async function capChoices(
  ports: RunPorts,
  run: RunRow,
  runConfig: RunConfig,
  model: ModelChoice | undefined,
): Promise<CapChoices> {
  const withOverrides = (change: Partial<RunConfig['overrides']>) =>
    remainingWork(ports, run, { ...runConfig, overrides: { ...runConfig.overrides, ...change } });
  const asItIs = await withOverrides({});
  const phase = run.pause?.phase ?? costliestToStart(asItIs.agents);
  const inPhase = asItIs.agents.filter((agent) => agent.phase === phase);
  const skipped = inPhase.filter(({ hasBegun }) => !hasBegun).length;
  const [onModel, skipping] = await Promise.all([
    model && withOverrides({ model }),
    phase === undefined || skipped === 0
      ? undefined
      : withOverrides({ skipPhases: [...runConfig.overrides.skipPhases, phase] }),
  ]);
  // What open batches can still cost counts against the caps too, and for good if their account has been removed.
  const counts = (hold: BatchHold) => hold.runId === run.id || (run.pause?.kind === 'dailyCap' && !hold.isPast);
  const heldUsd = ports.models.batches.holds().reduce((sum, hold) => sum + (counts(hold) ? hold.usd : 0), 0);
  const finish = choiceOf(run, asItIs.agents, heldUsd);
  const cheaper = onModel?.agents.every(({ isServed }) => isServed)
    ? choiceOf(run, onModel.agents, heldUsd)
    : undefined;
  return {
    finish,
    isRough: asItIs.isRough,
    begun: asItIs.agents.filter(({ hasBegun }) => hasBegun).length,
    onModel: cheaper && cheaper.usd < finish.usd ? cheaper : null,
    skip: skipping && phase !== undefined ? { ...choiceOf(run, skipping.agents, heldUsd), phase, skipped } : null,
  };
}

/** Of the phases that the script has reached, the one whose unstarted agents would cost most. */
function costliestToStart(agents: RemainingAgent[]): string | undefined {
  const waiting = agents.filter(({ hasBegun, isCalled }) => isCalled && !hasBegun);
  const phases = [...Map.groupBy(waiting, ({ phase }) => phase)];
  return phases.sort(([, a], [, b]) => costOf(b) - costOf(a))[0]?.[0];
}

const costOf = (agents: RemainingAgent[]) => agents.reduce((sum, { usd }) => sum + usd, 0);

function choiceOf(run: RunRow, agents: RemainingAgent[], heldUsd: number): CapChoice {
  const usd = costOf(agents);
  // A request is sent only if its worst case fits, so a cap of exactly the cost would stop short of the last one.
  const reserveUsd = agents.reduce((most, agent) => Math.max(most, agent.worstRequestUsd(FLOOR_OUTPUT_TOKENS)), 0);
  // After long replies, the request that was held back asks for more room than a new one would.
  const heldBackUsd = agents.length > 0 ? (run.pause?.requestUsd ?? 0) : 0;
  const roomUsd = usd * MARGIN + Math.max(reserveUsd, heldBackUsd) + heldUsd;
  const neededUsd = cappedUsd(run.usage) + roomUsd;
  return { usd, roomUsd, capUsd: neededUsd <= run.capUsd ? run.capUsd : roundedUp(neededUsd) };
}

/** To two significant digits, and no finer than a cent. */
function roundedUp(usd: number): number {
  const cents = Math.ceil(usd * 100);
  const step = 10 ** Math.max(0, String(cents).length - 2);
  return (Math.ceil(cents / step) * step) / 100;
}

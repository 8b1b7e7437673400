import { countOf, formatUsd, roughlyUsd } from '../../../../shared/format.ts';
import type { Pause } from '../../../../shared/protocol/model.ts';
import type { RunReport, RunRow } from '../../../../shared/protocol/run.ts';
import { finishedCount } from '../../../../shared/run-text.ts';
import { type AgentRecord, isAnswered } from '../../store/call-record.ts';
import type { RunConfig } from '../lifecycle/run-config.ts';
import type { RunPorts } from '../ports.ts';
import { remainingWork } from '../remaining-work.ts';

/** The pause that ends a pilot. The rest of the run is priced at what the pilot's agents cost in each phase. */
export async function pilotPause(ports: RunPorts, run: RunRow, runConfig: RunConfig, size: number): Promise<Pause> {
  const { agents, isRough } = await remainingWork(ports, run, runConfig);
  const tried = `The pilot ran ${countOf(size, 'item')}`;
  const rest = `${isRough ? 'At a rough guess, the' : 'The'} rest is ${countOf(agents.length, 'agent')}`;
  const pause = { kind: 'pilot', at: ports.clock.now(), ...phaseToCorrect(run) } as const;
  if (run.usage.unpricedTokens > 0) return { ...pause, message: `${tried}. ${rest}, at an unknown price.` };
  const restUsd = agents.reduce((sum, { likelyUsd }) => sum + likelyUsd, 0);
  const spent = `${tried}, and the run has cost ${formatUsd(run.usage.costUsd)}`;
  return { ...pause, restUsd, message: `${spent}. ${rest}, for ${roughlyUsd(restUsd)} more.` };
}

/**
 * The pilot's phase, if agents of an earlier one have answered. A note that reached those too could change what the
 * pilot's prompts are made from, and all its work would be done again.
 */
function phaseToCorrect({ phases }: RunRow): Pick<Pause, 'phase'> {
  const at = phases.findIndex(({ counts }) => counts.done > 0 && finishedCount(counts) < counts.total);
  return phases.some(({ counts }, index) => index < at && counts.done > 0) ? { phase: phases[at]?.title } : {};
}

export function pilotAnswers({ calls }: RunPorts, run: RunRow, agents: AgentRecord[]): RunReport['pilot'] {
  return agents.filter(isAnswered).map(({ label, phase, ended }) => {
    return { label, phase, answer: JSON.parse(calls.outcome(run.id, ended ?? 0).json ?? 'null') };
  });
}

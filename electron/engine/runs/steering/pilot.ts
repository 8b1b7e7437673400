import { countOf, formatUsd, roughlyUsd } from '../../../../shared/format.ts';
import type { Pause } from '../../../../shared/protocol/model.ts';
import type { RunReport, RunRow } from '../../../../shared/protocol/run.ts';
import { finishedCount } from '../../../../shared/run-text.ts';
import { type AgentRecord, isAnswered } from '../../store/call-record.ts';
import { type AgentCall, isAgentCall } from '../calls/agent.ts';
import type { Call } from '../calls/call-kind.ts';
import type { RunConfig } from '../lifecycle/run-config.ts';
import type { RunPorts } from '../ports.ts';
import { remainingWork } from '../remaining-work.ts';

/**
 * Chooses the agents of one launch that wait, so that only `size` items of its first larger fan-out run.
 *
 * An agent called by a `pipeline` or `parallel` names its item. Any other fan-out, such as a `Promise.all`, shows only as
 * more than `size` agents at once, and then each of them is taken for an item.
 */
export class Pilot {
  readonly size: number;
  readonly #deferred = new Set<number>();
  /** Until a fan-out is found: the agents that were unfinished when the script last moved. */
  #together: AgentCall[] = [];
  /** From then on: its number, or 0 where it has none, and the calls of the items that run, through all their stages. */
  #found: { fanOut: number; chosen: Set<number> } | undefined;

  constructor(size: number) {
    this.size = size;
  }

  get isDeferring(): boolean {
    return this.#deferred.size > 0;
  }

  defers(id: number): boolean {
    return this.#deferred.has(id);
  }

  /** Sees each tick's calls, in order, before any of them starts. */
  take(calls: Call[]): void {
    this.#together = this.#together.filter(({ record }) => record.ended === null);
    for (const call of calls) {
      if (!this.#found && isAgentCall(call)) this.#lookForFanOut(call);
      if (!this.#found || this.#together.some((other) => other === call)) continue;
      const { id, causedBy } = call.record;
      const { fanOut, chosen } = this.#found;
      const item = isAgentCall(call) ? call.request.items?.find(([number]) => number === fanOut) : undefined;
      if (item ? item[2] < this.size : chosen.has(causedBy)) chosen.add(id);
      else if (isAgentCall(call) && !call.replayed) this.#deferred.add(id);
    }
  }

  #lookForFanOut(call: AgentCall): void {
    const [fanOut = 0] = call.request.items?.find(([, size]) => size > this.size) ?? [];
    const isOneTooMany = beginsItem(call) && this.#together.filter(beginsItem).length >= this.size;
    if (fanOut > 0 || isOneTooMany)
      this.#found = { fanOut, chosen: new Set(this.#together.map(({ record }) => record.id)) };
    else this.#together.push(call);
  }
}

/** The agents of a small `parallel`, such as an item's three votes, count as one. */
const beginsItem = ({ request: { items = [] } }: AgentCall) => items.every(([, , index]) => index === 0);

/** The pause that ends a pilot. The rest of the run is priced at what the pilot's agents cost in each phase. */
export async function pilotPause(ports: RunPorts, run: RunRow, runConfig: RunConfig, size: number): Promise<Pause> {
  const { agents, isRough } = await remainingWork(ports, run, runConfig);
  const tried = `The pilot ran ${countOf(size, 'item')}`;
  const rest = `${isRough ? 'At a rough guess, the' : 'The'} rest is ${countOf(agents.length, 'agent')}`;
  const pause = { kind: 'pilot', at: ports.clock.now(), ...phaseToCorrect(run) } as const;
  if (run.usage.unpricedTokens > 0) return { ...pause, message: `${tried}. ${rest}, at an unknown price.` };
  const restUsd = agents.reduce((sum, { usd }) => sum + usd, 0);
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

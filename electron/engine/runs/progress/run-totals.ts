import type { AgentState } from '../../../../shared/protocol/agent.ts';
import type { ReuseTotals } from '../../../../shared/protocol/reuse.ts';
import type { AgentCounts, PhaseRow } from '../../../../shared/protocol/run.ts';
import { addUsage, NO_USAGE, totalTokens, type Usage } from '../../../../shared/usage.ts';
import type { RowRecord } from '../../store/call-record.ts';

export const noCounts = (): AgentCounts => ({
  total: 0,
  done: 0,
  reused: 0,
  failed: 0,
  stopped: 0,
  active: 0,
  needApproval: 0,
});

export const unfinishedOf = (counts: AgentCounts) => counts.total - counts.done - counts.failed - counts.stopped;

function countsFor(state: AgentState): (keyof AgentCounts)[] {
  switch (state.status) {
    case 'queued':
    case 'paused':
      return ['total'];
    case 'running':
    case 'retrying':
    case 'waiting':
      return ['total', 'active'];
    case 'approval':
      return ['total', 'active', 'needApproval'];
    case 'done':
      return state.reused ? ['total', 'done', 'reused'] : ['total', 'done'];
    case 'failed':
    case 'stopped':
      return ['total', state.status];
  }
}

interface Phase extends PhaseRow {
  /** Agents that began and finished in this launch, and what they used. */
  sampleSize: number;
  sample: Usage;
  /** What the agents that are over have cost. */
  settledUsd: number;
}

/** Counts and usage by phase, kept up one change at a time so that a summary never walks the agents. */
export class RunTotals {
  readonly counts = noCounts();
  readonly reuse: ReuseTotals = { savedUsd: 0, outOfDate: 0 };
  readonly #phases = new Map<string, Phase>();
  /** Agents that began in an earlier launch. They keep their old model, so they say nothing of what the rest will cost. */
  readonly #carriedOver = new Set<number>();

  constructor(declared: readonly { title: string; detail?: string }[]) {
    for (const { title, detail } of declared) Object.assign(this.phase(title), detail === undefined ? {} : { detail });
  }

  phase(title: string): Phase {
    let phase = this.#phases.get(title);
    if (!phase) {
      phase = { title, counts: noCounts(), usage: NO_USAGE, sampleSize: 0, sample: NO_USAGE, settledUsd: 0 };
      this.#phases.set(title, phase);
    }
    return phase;
  }

  add(agent: RowRecord): void {
    if (agent.startedAt !== null) this.#carriedOver.add(agent.id);
    if (agent.kind === 'step') this.phase(agent.phase).steps = (this.phase(agent.phase).steps ?? 0) + 1;
    this.charge(agent, agent.usage);
    this.#count(agent, 1);
  }

  /** Call this before the agent's record changes. */
  setState(agent: RowRecord, state: AgentState): void {
    this.#count(agent, -1);
    this.#count(agent, 1, state);
    if (state.status !== 'done' || state.reused || agent.kind === 'step' || this.#carriedOver.has(agent.id)) return;
    const phase = this.phase(agent.phase);
    phase.sampleSize++;
    phase.sample = addUsage(phase.sample, agent.usage);
  }

  charge(agent: RowRecord, usage: Usage): void {
    const phase = this.phase(agent.phase);
    phase.usage = addUsage(phase.usage, usage);
  }

  rows(): PhaseRow[] {
    return Array.from(this.#phases.values(), ({ title, detail, counts, steps, usage }) => ({
      title,
      ...(detail === undefined ? {} : { detail }),
      counts: { ...counts },
      ...(steps === undefined ? {} : { steps }),
      usage,
    }));
  }

  /**
   * What the unfinished agents have yet to use, at their phase's mean; `null` until one has finished. A phase in which
   * none has is taken at the whole run's mean, or left out where a guess would not do.
   */
  remaining(untried: 'guess' | 'omit'): { usd: number; tokens: number } | null {
    const phases = [...this.#phases.values()];
    const overall = {
      sampleSize: phases.reduce((sum, phase) => sum + phase.sampleSize, 0),
      sample: phases.map((phase) => phase.sample).reduce(addUsage, NO_USAGE),
    };
    if (overall.sampleSize === 0) return null;
    const rest = { usd: 0, tokens: 0 };
    for (const phase of phases) {
      if (phase.sampleSize === 0 && untried === 'omit') continue;
      const { sample, sampleSize } = phase.sampleSize > 0 ? phase : overall;
      const share = unfinishedOf(phase.counts) / sampleSize;
      rest.usd += Math.max(0, sample.costUsd * share - (phase.usage.costUsd - phase.settledUsd));
      rest.tokens += totalTokens(sample) * share;
    }
    return rest;
  }

  #count(agent: RowRecord, change: 1 | -1, state = agent.state): void {
    const phase = this.phase(agent.phase);
    // A step is not an agent, but one that waits for the user must still call for them.
    const names = countsFor(state).filter((name) => agent.kind === 'agent' || name === 'needApproval');
    for (const name of names) {
      this.counts[name] += change;
      phase.counts[name] += change;
    }
    if (state.status === 'done' && state.reused) {
      this.reuse.savedUsd += change * (agent.reuse?.from ?? agent.usage).costUsd;
      if (agent.reuse?.outOfDate !== undefined) {
        this.reuse.outOfDate += change;
        if (agent.kind === 'step') this.reuse.stepsOutOfDate = (this.reuse.stepsOutOfDate ?? 0) + change;
      }
    }
    if (['done', 'failed', 'stopped'].includes(state.status)) phase.settledUsd += change * agent.usage.costUsd;
  }
}

import type { RunStatus } from '../../../shared/protocol/run.ts';
import { type Actions, must } from '../contract.ts';
import { plansOf } from '../scenario.ts';
import type { Simulation } from '../simulation.ts';

const is =
  (...statuses: RunStatus[]) =>
  ({ view }: Simulation) =>
    statuses.includes(view.run.status);
export const isAtCap = ({ view: { run } }: Simulation) =>
  run.status === 'paused' && ['runCap', 'dailyCap', 'projectedCap'].includes(run.pause?.kind ?? '');
const steerable = (sim: Simulation) =>
  is('running', 'paused', 'interrupted')(sim)
    ? sim.view.agents.filter(({ state }) => !['done', 'failed', 'stopped'].includes(state.status))
    : [];

/** These agents may begin again from their prompts. Their later turns then belong to a new transcript. */
export function allowFreshStart({ known }: Simulation, labels: string[]): void {
  // Until a transcript has a tool call, whose id ends the key, nothing tells its turns from another's.
  for (const key of known.boughtTurns)
    if (key.endsWith(' ') && labels.some((label) => key.startsWith(`${label} `))) known.boughtTurns.delete(key);
}

/** A relaunch may run any agent again, since a result from before a new write is stale. */
export function noteRelaunch(sim: Simulation): void {
  allowFreshStart(
    sim,
    plansOf(sim.scenario).map(({ name }) => name),
  );
}

/** `view` is the run as it was before the retry. */
export function noteRetry(sim: Simulation, { report, agents }: Simulation['view']): void {
  const { boughtTurns, stoppedAgents } = sim.known;
  noteRelaunch(sim);
  // A denied agent goes back to its denial, and takes the turns after it again.
  for (const key of boughtTurns)
    if (report.denials.some(({ label }) => key.startsWith(`${label} `))) boughtTurns.delete(key);
  // A stopped agent's record goes stale, like any other, once an earlier agent writes again.
  if (agents.length > 1) stoppedAgents.clear();
}

export const runActions = {
  pause: { weight: 2, when: is('running'), run: ({ call, runId }) => call('run.pause', { runId }) },
  stop: {
    weight: 1.5,
    when: is('running', 'paused', 'interrupted'),
    run(sim) {
      sim.step.expectations.push(() => must(is('stopped')(sim), 'Stop stops the run', sim.view.run.status));
      return sim.call('run.stop', { runId: sim.runId });
    },
  },
  resume: {
    weight: 20,
    when: (sim) => is('paused', 'stopped', 'interrupted')(sim) && !isAtCap(sim),
    run: ({ call, runId }) => call('run.resume', { runId }),
  },
  'resume a finished run': {
    weight: 4,
    when: is('completed'),
    run(sim) {
      noteRelaunch(sim);
      return sim.call('run.resume', { runId: sim.runId });
    },
  },
  'stop an agent': {
    weight: 1.5,
    when: (sim) => steerable(sim).length,
    async run(sim, dice) {
      const { id, label } = dice.pick(steerable(sim));
      sim.step.expectations.push(() => sim.known.stoppedAgents.add(label));
      await sim.call('agent.stop', { runId: sim.runId, agentId: id });
      return label;
    },
  },
  'restart an agent': {
    weight: 1.5,
    when: (sim) => steerable(sim).length,
    async run(sim, dice) {
      const { id, label } = dice.pick(steerable(sim));
      allowFreshStart(sim, [label]);
      await sim.call('agent.restart', { runId: sim.runId, agentId: id });
      return label;
    },
  },
  'retry failed': {
    weight: 8,
    when: (sim) => is('completed', 'failed')(sim) && sim.view.run.failureCount > 0,
    run(sim) {
      noteRetry(sim, sim.view);
      return sim.call('run.relaunch', { runId: sim.runId, retryFailed: true });
    },
  },
  'run an agent again': {
    weight: 2,
    when: (sim) => is('completed', 'failed')(sim) && sim.view.agents.length,
    async run(sim, dice) {
      const { id, label } = dice.pick(sim.view.agents);
      noteRelaunch(sim);
      sim.known.stoppedAgents.clear();
      await sim.call('run.relaunch', { runId: sim.runId, force: [id] });
      return label;
    },
  },
} satisfies Actions;

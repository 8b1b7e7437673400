import { type Actions, must } from '../contract.ts';
import { ofNewRun } from '../knowledge.ts';
import { agentOf, NOTES, versionOf } from '../moves.ts';
import { onlyReads, plansOf } from '../scenario.ts';
import type { Simulation } from '../simulation.ts';

const MAX_UPDATES = 2;

const isQuiet = ({ view }: Simulation) => !view.snapshot.conversations.some(({ replying }) => replying);

/** The readers whose answers are sure to hold, in a run where nothing can change the notes under them. */
function unchangedReaders({ scenario, view, known, folders }: Simulation) {
  const plans = plansOf(scenario);
  if (known.notes.length > 0 || scenario.applies) return [];
  return view.agents.filter(({ label, state }) => {
    const plan = plans.find(({ name }) => name === label);
    if (!plan || !onlyReads(plan) || plan.isolated || plan.check || state.status !== 'done') return false;
    // A crash can make an agent read twice, and see two versions.
    const readsOnce = plan.moves.length === 1 && known.crashes === 0;
    return plan.moves.length === 0 || (readsOnce && state.summary.includes(versionOf(folders.read(NOTES))));
  });
}

export const updateActions = {
  update: {
    weight: 10,
    when: (sim) => sim.view.run.status === 'completed' && isQuiet(sim) && sim.known.updates < MAX_UPDATES,
    async run(sim) {
      const { known, runId, step } = sim;
      const unchanged = unchangedReaders(sim);
      step.expectations.push(() => {
        must(sim.view.run.updates === runId, 'An update names the run that it updates');
        const paidFor = step.requests.filter((request) =>
          unchanged.some(({ label, model }) => label === agentOf(request)?.name && model === request.body.model),
        );
        must(paidFor.length === 0, 'An update pays for a reader whose files are as they were', paidFor[0]?.prompt);
      });
      known.updates++;
      known.earlierRuns.push(runId);
      Object.assign(known, ofNewRun());
      // The new run belongs to no conversation. The next look finds it, even after a crash.
      [sim.runId, sim.conversationId] = ['', null];
      // A result's time then tells which run it came from.
      sim.clock.advance(1);
      await sim.call('run.update', { runId });
    },
  },
  'delete an earlier run': {
    weight: 4,
    when: (sim) => sim.known.earlierRuns.length > 0 && isQuiet(sim),
    run: ({ call, known }) => call('run.delete', { runId: known.earlierRuns.shift() ?? '', dropChanges: true }),
  },
} satisfies Actions;

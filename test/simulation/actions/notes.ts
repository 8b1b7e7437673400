import type { Actions } from '../contract.ts';
import type { Dice } from '../dice.ts';
import type { Simulation } from '../simulation.ts';
import { noteRelaunch } from './runs.ts';

export function drawNote({ known, view }: Simulation, dice: Dice) {
  const narrower = view.agents.flatMap(({ label, phase }) => [{ phase }, { agent: label }]);
  const to: { phase?: string; agent?: string } = narrower.length > 0 && dice.chance(2 / 3) ? dice.pick(narrower) : {};
  const [finished, mark] = [dice.chance(0.5), `note-${known.notes.length}z`];
  // Without `finished`, only the agents that are at work or queued are sure to hear it.
  const owedTo = view.agents
    .filter((agent) => (to.phase ?? agent.phase) === agent.phase && (to.agent ?? agent.label) === agent.label)
    .filter(({ state }) => finished || !['done', 'failed', 'stopped'].includes(state.status))
    .map((agent) => agent.label);
  return { to, note: { mark, finished, owedTo } };
}

export const noteActions = {
  note: {
    weight: 5,
    when: ({ view }) => view.agents.length,
    async run(sim, dice) {
      const { known, view, runId } = sim;
      const { to, note } = drawNote(sim, dice);
      const { mark, finished } = note;
      known.notes.push(note);
      if (['completed', 'failed'].includes(view.run.status)) noteRelaunch(sim);
      await sim.call('run.note', { runId, text: mark, ...to, finished, resume: view.run.status !== 'paused' });
      return `${mark} to ${finished ? 'all' : 'unfinished'} of ${to.phase ?? to.agent ?? 'the run'}`;
    },
  },
  'correct the pilot': {
    weight: 12,
    when: ({ view }) => view.run.pause?.kind === 'pilot',
    async run({ known, view, runId, scenario, call }) {
      const mark = `note-${known.notes.length}z`;
      known.notes.push({ mark, finished: true, owedTo: view.agents.map(({ label }) => label) });
      await call('run.note', { runId, text: mark, finished: true, pilot: scenario.pilot });
      return mark;
    },
  },
} satisfies Actions;

import type { Batch, Fate } from '../batch-service.ts';
import type { Actions } from '../contract.ts';
import type { Dice } from '../dice.ts';
import { turnKey } from '../moves.ts';
import type { Simulation } from '../simulation.ts';
import { replyTo } from './provider.ts';

const MISHAPS: Fate[] = ['expired', 'missing', { status: 400 }, { status: 529 }];
/** Long enough for a batch to leave, for the next look at it, and for a lost one to be given up. */
const WAITS_MS = [2100, 2100, 8000, 31_000];

function end(sim: Simulation, batch: Batch, dice: Dice, mishapOdds: number): string {
  const { batches, known } = sim;
  const shuffled = batch.requests.toSorted(() => dice.fraction() - 0.5);
  const fates = shuffled.map((request): [typeof request, Fate] => {
    if (batch.isCancelled && dice.chance(0.5)) return [request, 'canceled'];
    return [request, dice.chance(mishapOdds) ? dice.pick(MISHAPS) : replyTo(sim, request)];
  });
  const answered = batches.end(batch, fates);
  for (const request of shuffled) if (!answered.includes(request)) known.boughtTurns.delete(turnKey(request));
  if (answered.length < shuffled.length) sim.seen.add('a batch leaves a request unanswered');
  if (batch.isCancelled) sim.seen.add('a batch is cancelled');
  return fates
    .map(
      ([request, fate]) =>
        `${turnKey(request).split(' ', 2).join(', turn ')}: ${answered.includes(request) ? 'answered' : JSON.stringify(fate)}`,
    )
    .join('; ');
}

const isOpen = ({ batches }: Simulation) => batches.open.length;

export const batchActions = {
  /** The engine learns of it only at its next look, which may be several steps away. */
  'a batch ends': {
    weight: 25,
    when: isOpen,
    run: (sim, dice) => end(sim, dice.pick(sim.batches.open), dice, 0.25),
  },
  'all batches end well': {
    weight: 8,
    when: isOpen,
    run(sim, dice) {
      const said = sim.batches.open.map((batch) => end(sim, batch, dice, 0));
      sim.clock.advance(2100);
      return said.join('; ');
    },
  },
  'wait for batches': {
    weight: 30,
    when: ({ scenario, view, model }) => scenario.economy && view.run.status === 'running' && model.held.size === 0,
    run({ clock }, dice) {
      const ms = dice.pick(WAITS_MS);
      clock.advance(ms);
      return `${ms} ms`;
    },
  },
  'lose the next batch’s id': {
    weight: 2,
    when: ({ scenario, view }) => scenario.economy && view.run.status === 'running',
    run({ batches, known }) {
      batches.losesNextId = known.mayHaveLostBatch = true;
    },
  },
} satisfies Actions;

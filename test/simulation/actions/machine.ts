import { CRASH_POINTS } from '../../../electron/engine/system/crash-points.ts';
import type { Actions } from '../contract.ts';

export const machineActions = {
  wait: {
    weight: 5,
    when: ({ view }) => view.run.status === 'running',
    run({ clock }, dice) {
      const ms = dice.pick([300, 1500, 6000]);
      clock.advance(ms);
      return `${ms} ms`;
    },
  },
  'leave an approval for five minutes': {
    weight: 3,
    when: ({ view, model }) =>
      view.run.status === 'running' && view.snapshot.approvals.length > 0 && model.held.size === 0,
    run: ({ clock }) => clock.advance(280_000),
  },
  'quit and reopen': { weight: 0.5, run: (sim) => void (sim.step.quits = true) },
  crash: { weight: 0.5, run: (sim) => sim.crash('at rest') },
  'crash at the next': {
    weight: 3,
    run: (sim, dice) => (sim.crashAt = dice.pick(CRASH_POINTS.filter((point) => !/^(apply|batch)\./.test(point)))),
  },
  'crash at the next batch’s': {
    weight: 6,
    when: ({ scenario, view, crashAt }) => scenario.economy && view.run.status === 'running' && !crashAt,
    run: (sim, dice) => (sim.crashAt = dice.pick(CRASH_POINTS.filter((point) => point.startsWith('batch.')))),
  },
} satisfies Actions;

import type { Actions } from '../contract.ts';
import { MODEL_URL, type Simulation } from '../simulation.ts';

const SECOND = { name: 'second', provider: 'anthropic', baseUrl: MODEL_URL } as const;
const hasSecond = ({ view }: Simulation) => view.snapshot.accounts.some(({ name }) => name === SECOND.name);

export const accountActions = {
  'add an account': {
    weight: 1,
    when: (sim) => !hasSecond(sim),
    run: ({ call }) => call('account.save', { account: SECOND, key: 'second-dummy-key' }),
  },
  'choose an account': {
    weight: 2,
    when: hasSecond,
    async run({ call, view }, dice) {
      const { name } = dice.pick(view.snapshot.accounts);
      await call('account.choose', { name });
      return name;
    },
  },
  'remove the account': {
    weight: 1,
    when: hasSecond,
    run({ call, known }) {
      // Its batches can no longer be collected or cancelled.
      known.mayHaveLostBatch = true;
      for (const turn of known.batchedTurns) known.boughtTurns.delete(turn);
      return call('account.remove', SECOND);
    },
  },
} satisfies Actions;

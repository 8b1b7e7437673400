import { expect, test } from 'vitest';
import { newRecord } from '../../store/call-record.ts';
import { endingState, STOPPED_BY_USER } from '../calls/agent-endings.ts';
import { Journal } from './journal.ts';

const recordOf = (id, key, launch, fields) => ({
  ...newRecord('agent', { id, key, launch, causedBy: 0, occurrence: 0 }),
  ended: id + 1,
  ...fields,
});

test.each([
  { earlierIn: 1, gets: 'the stopped record' },
  { earlierIn: 2, gets: 'a new record' },
])(
  'after a new write, a call with an equal one in launch $earlierIn and a stopped one in 2 gets $gets',
  ({ earlierIn }) => {
    const stopped = recordOf(3, 'check', 2, { state: endingState(STOPPED_BY_USER) });
    const writer = recordOf(5, 'fix', 3, { effects: true });
    const journal = new Journal({ records: [recordOf(1, 'check', earlierIn), stopped, writer], counter: 6 }, 3);
    journal.delivered(writer);
    expect(journal.claimsFor(new Set(['check']), writer.id)('check', 'agent').id).toBe(earlierIn === 1 ? 3 : 7);
  },
);

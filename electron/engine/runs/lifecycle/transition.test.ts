import { expect, test } from 'vitest';
import { statusOf } from '../../store/run-record.ts';
import { FIRST_STATE, transition } from './transition.ts';

const pause = (kind, message, phase?) => ({ kind, message, at: 1, ...(phase && { phase }) });
const EVENTS = {
  launch: { type: 'launched' },
  pause: { type: 'pauseAsked', pause: pause('user', 'by you') },
  warn: { type: 'pauseAsked', pause: pause('projectedCap', 'first figures', 'A') },
  refine: { type: 'pauseAsked', pause: pause('projectedCap', 'later figures', 'A') },
  stop: { type: 'stopAsked' },
  idle: { type: 'idled' },
  return: { type: 'ended', next: { status: 'completed' } },
  throw: { type: 'ended', next: { status: 'failed', error: { message: 'thrown' } } },
  close: { type: 'ended', next: { status: 'interrupted' } },
  drain: { type: 'drained' },
  fullDisk: { type: 'saveFailed', next: { status: 'paused', pause: pause('storage', 'disk full') } },
  die: { type: 'orphaned' },
};

const after = (names, from = FIRST_STATE) =>
  names.split(' ').reduce((state, name) => transition(state, EVENTS[name]), from);

test.each([
  ['idle drain launch', 'running'],
  ['pause', 'pausing', 'by you'],
  ['pause idle drain', 'paused', 'by you'],
  ['pause warn idle drain', 'paused', 'by you'],
  ['warn pause refine idle drain', 'paused', 'later figures'],
  ['pause return drain', 'completed'],
  ['pause stop idle drain', 'stopped'],
  ['stop return drain', 'stopped'],
  ['return stop drain stop', 'completed'],
  ['throw pause drain stop', 'failed'],
  ['pause idle drain stop', 'stopped'],
  ['close drain stop', 'stopped'],
  ['pause die', 'interrupted'],
  ['return die', 'interrupted'],
  ['return drain die', 'completed'],
  ['return drain fullDisk', 'paused', 'disk full'],
  ['pause idle drain launch', 'running'],
])('%s leaves a run %s', (names, status, reason?) => {
  const state = after(names);
  expect([state.status, state.pause?.message]).toEqual([status, reason]);
});

test('from every reachable state, a run can be stopped and finished, and is launched only when at rest', () => {
  const reached = new Map([[JSON.stringify(FIRST_STATE), FIRST_STATE]]);
  for (const state of reached.values()) {
    for (const event of Object.values(EVENTS)) {
      const next = transition(Object.freeze(state), event);
      reached.set(JSON.stringify(next), next);
    }
    expect(after('launch', state) === state).toBe(statusOf(state) === 'running');
    expect(['stopped', 'completed', 'failed']).toContain(after('stop drain stop', state).status);
    expect(after('drain launch return drain', state).status).toBe('completed');
    expect(statusOf(after('die', state))).not.toBe('running');
  }
  expect(new Set([...reached.values()].map(({ status }) => status)).size).toBe(8);
});

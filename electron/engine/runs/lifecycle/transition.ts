import type { Pause } from '../../../../shared/protocol/model.ts';
import type { RestingState, RunState } from '../../store/run-record.ts';

export type StateEvent =
  /** A resume or relaunch. */
  | { type: 'launched' }
  | { type: 'pauseAsked'; pause: Pause }
  | { type: 'stopAsked' }
  /** No agent is working, and the script has been given every answer. */
  | { type: 'idled' }
  /** The script returned or threw, Fanout hit a fault, or the process is closing. */
  | { type: 'ended'; next: RestingState }
  /** The sandbox has closed and the last agent has let go. */
  | { type: 'drained' }
  /** The store refused the state in which the launch came to rest. */
  | { type: 'saveFailed'; next: RestingState }
  /** The process that was executing the run is gone. */
  | { type: 'orphaned' };

export const FIRST_STATE: RunState = { status: 'running' };

/** Every change of a run's state. An event that does not apply gives back the same object. */
export function transition(state: RunState, event: StateEvent): RunState {
  switch (state.status) {
    case 'running':
      return event.type === 'pauseAsked' ? { status: 'pausing', pause: event.pause } : whileWorking(state, event);
    case 'pausing':
      if (event.type === 'idled') return pausedBy(state.pause);
      if (event.type === 'pauseAsked' && updates(event.pause, state.pause)) return { ...state, pause: event.pause };
      return whileWorking(state, event, state.pause);
    case 'ending':
      if (event.type === 'orphaned') return { status: 'interrupted' };
      return event.type === 'drained' ? state.next : whileEnding(state, event);
    case 'paused':
    case 'interrupted':
      return event.type === 'stopAsked' ? { status: 'stopped' } : atRest(state, event);
    case 'completed':
    case 'failed':
    case 'stopped':
      return atRest(state, event);
  }
}

const ending = (next: RestingState, pause?: Pause): RunState => ({ status: 'ending', next, ...(pause && { pause }) });

/** The launch is ending only so that another can take a note to agents that have answered. */
export function isPassingNote(state: RunState): boolean {
  if (state.status === 'ending') return state.next.status === 'paused' && state.next.pause.kind === 'note';
  return state.status === 'pausing' && state.pause.kind === 'note';
}

/**
 * The first reason to pause stands, with two exceptions. Each agent that finishes refines a warning about its phase's
 * cost, and a pause for a note, after which the run would go on by itself, gives way to any other.
 */
function updates(later: Pause, first: Pause): boolean {
  return first.kind === 'note' ? later.kind !== 'note' : later.kind === 'projectedCap' && later.phase === first.phase;
}

/** The outcome is decided, unless another launch is to follow, or a note has outdated the result. */
function whileEnding(state: Extract<RunState, { status: 'ending' }>, event: StateEvent): RunState {
  if (event.type !== 'pauseAsked') return isPassingNote(state) ? whileWorking(state, event) : state;
  if (event.pause.kind !== 'note') return isPassingNote(state) ? pausedBy(event.pause) : state;
  return state.next.status === 'completed' ? pausedBy(state.pause ?? event.pause) : state;
}

const pausedBy = (pause: Pause) => ending({ status: 'paused', pause }, pause);

function whileWorking(state: RunState, event: StateEvent, pause?: Pause): RunState {
  if (event.type === 'stopAsked') return ending({ status: 'stopped' }, pause);
  if (event.type === 'ended') return ending(event.next, pause?.kind === 'note' ? undefined : pause);
  return event.type === 'orphaned' ? { status: 'interrupted' } : state;
}

function atRest(state: RestingState, event: StateEvent): RunState {
  if (event.type === 'launched') return FIRST_STATE;
  return event.type === 'saveFailed' ? event.next : state;
}

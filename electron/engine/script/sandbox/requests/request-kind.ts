import type { Bridge } from '../guest/bridge.ts';
import type { Items } from '../guest/items.ts';
import type { Waiting } from '../guest/waiting.ts';
import type { ItemPlaces } from '../item-places.ts';
import type { TickNotes } from '../tick-notes.ts';
import type { ScriptLaunch } from '../worker-messages.ts';

/** The sandbox's half of one kind of call. The other half, which carries the call out, is in `runs/calls`. */
export interface RequestKind<Request> {
  /**
   * Adds the kind's functions to the globals of a script or a child workflow. It is sent into QuickJS as its own source
   * text, so it must be a `function` that uses only its parameters and the language's globals.
   */
  install: (globals: Record<string, unknown>, guest: Guest) => void;
  /** Gives the function that checks what those functions send, and makes a request of it. What it throws, the script can catch. */
  createReader: (host: ReaderHost) => (id: number, values: unknown[]) => Request;
  /** What such a call is in a `Promise.race`: work that competes, or the time limit on that work. */
  inRace: 'entrant' | 'timeout';
}

export type Guest = Bridge & Waiting & Pick<Items, 'currentStages'> & { currentPhase: () => string | null };

export interface ReaderHost {
  launch: ScriptLaunch;
  notes: TickNotes;
  places: ItemPlaces;
  spentTokens(): number;
  /** How many requests of this kind are still unanswered. */
  waitingCount(): number;
  /** Counts text that is about to leave the sandbox. Throws, and fails the run, once a tick has sent too much. */
  countBytes(bytes: number): void;
}

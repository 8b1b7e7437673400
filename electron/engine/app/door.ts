// The one module that a host may import from the engine. It stays light: the engine itself loads in `openEngine`.
import type { Call } from '../../../shared/protocol/commands.ts';
import type { DoctorReport } from '../../../shared/protocol/doctor.ts';
import type { Batch, Snapshot } from '../../../shared/protocol/events.ts';
import type { HostMessage } from '../../../shared/protocol/wire.ts';
import type { Env } from '../config/places.ts';
import type { Flags } from '../config/settings/settings-shape.ts';
import type { KeyCipher } from '../models/accounts/keys.ts';
import type { Fetch } from '../models/http.ts';
import type { Clock } from '../system/clock.ts';

export type { Env, Flags, KeyCipher };
// Helpers that hold no state, which hosts need before an engine is open.
export { readJsonObject, writeJson } from '../config/files.ts';
export { findPlaces } from '../config/places.ts';
export { isRule, ruleFault } from '../config/settings/rule-text.ts';
export { hasCode } from '../system/file-errors.ts';
export { isFolder } from '../system/paths.ts';
export { editorCommand } from '../system/platform/programs.ts';
export { restrictsUserNamespaces, userNamespaceAdvice } from '../system/platform/remedies.ts';
export { quoteIfNeeded } from '../system/shell-quote.ts';

export interface EngineOptions {
  appRoot: string;
  env: Env;
  /** Pays in place of the chosen account, for every session, until the user chooses another. */
  account?: string;
  /** The longest wait for a usage limit to reset. The default is a day. */
  usageLimitWaitMs?: number;
  /** Lets the engine tune V8 for less memory and processor time. Leave it off inside another program. */
  ownsProcess?: boolean;
  /** Starts the script's thread while the engine loads, for a host that is about to run a workflow. */
  warmSandbox?: boolean;
  clock?: Clock;
  /** Carries every model request in place of the real network. */
  fetch?: Fetch;
  cipher?: KeyCipher;
  /** Whether the cipher's own key is a secret. The default is that it is. */
  hasKeyring?: () => Promise<boolean>;
  /** Told of faults in Fanout itself. */
  log?: (text: string) => void;
}

export interface SessionOptions {
  /** `desktop` and `browser` are windows, which a person watches. Any program is a `terminal`. */
  host: Snapshot['host'];
  /** Without it, a window reopens the most recent project. */
  project?: string;
  flags?: Flags;
  /** Whether the client answers approvals and launch cards. By default only a window does. */
  canAsk?: boolean;
  pickFolder?: () => Promise<string | null>;
  openFile?: (path: string) => Promise<void>;
}

/** One session with the engine. It hears of the projects that it has opened, or whose runs it has named. */
export interface Client {
  call: Call;
  /** Returns the function that ends the subscription. */
  subscribe: (listener: (batch: Batch) => void) => () => void;
  /** Delivers at once the events that wait for the next batch. */
  flush: () => void;
  /** Serves this session to a page, over any transport. */
  connect: (send: (message: HostMessage) => void) => { receive: (message: unknown) => void; close: () => void };
  /** Ends the session's replies and withdraws its launch cards. Its runs go on. */
  close: () => Promise<void>;
}

export interface Engine {
  /** Throws a `Problem` if the project can't be opened. */
  openSession: (options: SessionOptions) => Client;
  /** The keys known so far, which a host must keep out of its log. */
  secrets: () => string[];
  /** The first half of `close`: ends replies and interrupts live runs, whose reports can then still be read. */
  halt: () => Promise<void>;
  /** Closes every session too. Without `stopRuns`, live runs are left interrupted. Either way they can be resumed. */
  close: (options?: { stopRuns?: boolean }) => Promise<void>;
}

/** The `doctor.report` command, for when the engine may not open. */
export async function examineMachine(options: EngineOptions): Promise<DoctorReport> {
  return (await import('./doctor/doctor.ts')).examine(options);
}

/** Rejects with a `Problem` if the store can't be opened. */
export async function openEngine(options: EngineOptions): Promise<Engine> {
  if (options.warmSandbox) (await import('../script/sandbox/sandbox.ts')).warmSandbox();
  return (await import('./engine.ts')).startEngine(options);
}

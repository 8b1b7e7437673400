import type { Pause } from '../../../../shared/protocol/model.ts';
import type { RunRow, RunStatus } from '../../../../shared/protocol/run.ts';
import type { ScriptRequest } from '../../script/sandbox/requests/kinds.ts';
import type { StoredCall } from '../../store/call-record.ts';
import type { CallResult } from '../../store/calls.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunConfig } from '../lifecycle/run-config.ts';
import type { RunPorts, RunProject } from '../ports.ts';
import type { RunProgress } from '../progress/run-progress.ts';
import type { Journal } from '../replay/journal.ts';
import type { RelaunchChoice } from '../replay/relaunch-rule.ts';
import type { ModelResolver } from '../scheduling/model-resolver.ts';
import type { LaunchReuse } from '../reuse/launch-reuse.ts';

/** A script's request, and the record that the journal has matched with it. */
export interface Call<Request = ScriptRequest> {
  request: Request;
  record: StoredCall;
  /** Its record had ended in an earlier launch, so the saved outcome answers it and nothing runs. */
  replayed: boolean;
}

/** All that a run needs to know about one kind of call. Its script global is in `script/sandbox/requests`. */
export interface CallKind<Request = ScriptRequest, Stored = StoredCall> {
  /** Calls with the same key may take each other's records. It must differ from every other kind's keys. */
  key(request: Request): string;
  /** The error that the script gets at once, with no record made, if there is one. */
  refuse?(request: Request, resolver: ModelResolver): string | undefined;
  /** Whether its ending is the cause of the calls that follow. If not, they keep the cause that it had itself. */
  isCause: boolean;
  /** The script fails with `message` once one launch has made more than `calls` of them. */
  limit?: { calls: number; message: string };
  /** What a rehearsal does in its place. */
  standIn(request: Request, setting: StandInSetting): { afterMs: number; outcome: CallResult | Promise<CallResult> };
  /** What any relaunch but a plain resume does with its record. */
  onRelaunch(record: Stored, choice: RelaunchChoice, retry: StoredCall | undefined): RelaunchAction;
  /** The user stopped it, so its ending is reused whatever has been written since. */
  wasStopped?(record: Stored): boolean;
  /** Its record is reused only if it is newer than every ending that the script has been given. */
  dependsOnEveryEnding?(record: Stored): boolean;
  createExecutor(context: ExecutorContext): Executor<Request>;
}

export interface StandInSetting {
  project: RunProject;
  plan: LaunchPlan;
  /** How many items a made-up list has. */
  listLength: number;
  /** Which side a made-up yes-or-no answer takes. */
  saysYes: (kind: YesOrNo) => boolean;
  /** Lets the rehearsals of one forecast list each set of files once. */
  listings?: Map<string, Promise<CallResult>>;
}

/** A boolean or a choice of two in an agent's answer, or whether a command succeeds. */
export type YesOrNo = 'agent' | 'command';

/** `useRetry` discards the record, and gives its place to the equal call that the script made once it had ended. */
export type RelaunchAction = 'keep' | 'discard' | 'runAgain' | 'useRetry';

/** Carries out one launch's calls of one kind. */
export interface Executor<Request = ScriptRequest> {
  /** Sees each of a tick's calls before any of them starts. */
  prepare?(call: Call<Request>): void;
  /** Gives a call its row, even a replayed one. The record is saved straight after, in the same commit. */
  show?(call: Call<Request>): void;
  /** The call waits for `start`, since nothing live may overtake a replay. */
  queue(call: Call<Request>): void;
  /** Starts as many queued calls as it can. */
  start(): void;
  /** Commits and delivers an outcome, which may be a stand-in's. */
  end(call: Call<Request>, outcome: CallResult): void;
  cancel?(call: Call<Request>): void;
  /** A pause lets work reach a safe point, and an abort doesn't. Either way, unfinished records stay open. */
  suspend(how: 'pause' | 'abort'): void;
  /** The work that a launch must wait for before it ends. */
  readonly running?: ReadonlySet<Promise<void>>;
  /** Marks the calls that the launch leaves unfinished. `raceLosers` holds request ids. */
  leave?(status: RunStatus, raceLosers: ReadonlySet<number>): Promise<void>;
  /** Returns false unless the record with that id is one of its unfinished calls. */
  steer?(id: number, intent: 'stop' | 'restart'): boolean;
  /** Returns false unless the record with that id waits for the user's answer. */
  answer?(id: number, answer: string): boolean;
  /** Whether one of its calls will end with the passing of time alone. */
  waitsOnTime?(): boolean;
  liveText?(id: number): string | undefined;
}

export interface ExecutorContext {
  ports: RunPorts;
  project: RunProject;
  run: RunRow;
  runConfig: RunConfig;
  progress: RunProgress;
  journal: Journal;
  reuse: LaunchReuse;
  resolver: ModelResolver;
  mayStart(): boolean;
  /** Whether a pilot keeps the call with this id from starting. */
  isDeferred(id: number): boolean;
  /** The call's ending has been committed. */
  onEnded(call: Call, outcome: CallResult): void;
  onPause(pause: Pause): void;
  onFault(error: unknown): void;
  /** Some running work has finished. */
  onFree(): void;
}

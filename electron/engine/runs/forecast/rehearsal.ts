import type { ScriptError } from '../../../../shared/protocol/workflow.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import type { Sandbox, ScriptEnding } from '../../script/contract.ts';
import type { CallStore, CallResult } from '../../store/calls.ts';
import { type Clock, every } from '../../system/clock.ts';
import { type AgentCall, isAgentCall } from '../calls/agent.ts';
import type { StepRequest } from '../../script/sandbox/requests/step.ts';
import type { Call, StandInSetting } from '../calls/call-kind.ts';
import { isStepCall } from '../calls/step.ts';
import { StandIns, USUAL_LIST_LENGTH } from '../calls/stand-ins.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunPorts } from '../ports.ts';
import { openPlanSandbox } from '../replay/children.ts';
import { Journal } from '../replay/journal.ts';
import { ScriptDriver } from '../replay/script-driver.ts';
import type { ModelResolver } from '../scheduling/model-resolver.ts';
import pLimit from 'p-limit';

/** The script's first tick has a limit of its own, since it also pays for starting the sandbox. */
const START_LIMIT_MS = 2000;
/** Taking in real files is honest work, which must not count as a script that never ends. */
const MS_PER_STEP_CALL = 0.5;
const LIMIT_CHECK_MS = 50;
const TAKES_AT_ONCE = 16;

const isReadForReal = ({ request }: Call) => request.kind === 'step' && ['files', 'read'].includes(request.input.step);

export function rehearsalStop({ line, message }: ScriptError): string {
  return `Rehearsal stopped${line === undefined ? '' : ` at line ${line}`}: ${message}`;
}

export interface Rehearsal extends Partial<Pick<StandInSetting, 'saysYes' | 'listings'>> {
  plan: LaunchPlan;
  resolver: ModelResolver;
  /** The run whose next launch this is, if it isn't a first launch. The rehearsal changes `history`, but stores nothing. */
  from?: { run: RunRow; history: ReturnType<CallStore['history']> };
  listLength?: number;
  /** How much processor time the script may use after its first tick. */
  limitMs: number;
  /** Sees each agent's saved outcome or stand-in, and gives the outcome to deliver. */
  answer?(call: AgentCall, usual: CallResult): CallResult;
  /** Gives the result that an agent would take from another run, which then answers in place of its stand-in. */
  take?(call: AgentCall): Promise<CallResult | undefined>;
  /** Whether an agent that runs is expected to have effects. */
  writes?(call: AgentCall): boolean;
}

export interface Rehearsed {
  /** `afterStandIn` marks a call made once a stand-in had answered, which a real answer might not lead to. */
  agents: (AgentCall & { afterStandIn: boolean })[];
  steps: StepRequest[];
  /** How many steps were replayed in spite of a change. */
  stepsOutOfDate: number;
  warnings: string[];
  /** Missing if time ran out. */
  ending: ScriptEnding | undefined;
}

/** Plays a launch on stand-ins, as `--dry-run` does, but only counts what happens: it has no rows and stores nothing. */
export async function rehearse(ports: RunPorts, rehearsal: Rehearsal): Promise<Rehearsed> {
  const { plan, resolver, from, listings, listLength = USUAL_LIST_LENGTH, saysYes = () => true } = rehearsal;
  const project = ports.projectFor(plan);
  const journal = new Journal(from?.history ?? { records: [], counter: 0 }, (from?.run.launch ?? 0) + 1);
  const standIns = new StandIns({ project, plan, listLength, saysYes, listings });
  const sandbox = openPlanSandbox(plan, project, ports.clock, { keepsThread: true });
  const seen: Omit<Rehearsed, 'ending'> = { agents: [], steps: [], stepsOutOfDate: 0, warnings: [] };
  const fault = Promise.withResolvers<never>();
  const answer = (call: Call, usual: CallResult) => (isAgentCall(call) && rehearsal.answer?.(call, usual)) || usual;
  let afterStandIn = false;

  async function endStandIns(): Promise<void> {
    const due = await standIns.next();
    const taken = rehearsal.take
      ? await pLimit(TAKES_AT_ONCE).map(due, ({ call }) => (isAgentCall(call) ? rehearsal.take?.(call) : undefined))
      : [];
    for (const [index, { call, outcome }] of due.entries()) {
      const real = taken[index];
      afterStandIn ||= !real && !isReadForReal(call);
      if (!real && isAgentCall(call) && rehearsal.writes?.(call)) journal.beforeEffect(call.record);
      journal.end(call.record);
      driver.deliver(call, real ?? answer(call, outcome));
    }
  }

  const driver = new ScriptDriver(sandbox, journal, {
    resolver,
    onRefused: (error) => seen.warnings.push(error),
    onTick({ calls, cancelled, notes }) {
      limit.noteTick(calls.filter(isStepCall).length);
      for (const note of notes) if (note.kind === 'log' && note.level === 'warning') seen.warnings.push(note.text);
      for (const call of cancelled) standIns.cancel(call);
      for (const call of calls) {
        if (isAgentCall(call)) seen.agents.push({ ...call, afterStandIn });
        if (isStepCall(call)) seen.steps.push(call.request);
        if (isStepCall(call) && call.replayed && call.record.reuse?.outOfDate) seen.stepsOutOfDate++;
        if (!call.replayed) standIns.queue(call);
      }
    },
    savedOutcome: (call) => answer(call, ports.calls.outcome(from?.run.id ?? '', call.record.ended ?? 0)),
    onIdle: () => void endStandIns().catch(fault.reject),
  });
  const limit = limitCpu(ports.clock, sandbox, rehearsal.limitMs, () => void driver.halt());

  try {
    const ending = await Promise.race([driver.play(), fault.promise]);
    return { ...seen, ending };
  } finally {
    limit.stop();
    void driver.halt();
  }
}

/** Counts the sandbox's own processor time, so that neither a busy machine nor other runs cut a sound script short. */
function limitCpu(clock: Clock, sandbox: Sandbox, limitMs: number, onSpent: () => void) {
  let hasStarted = false;
  let stepsMs = 0;
  let allowedMs: number | undefined;
  async function check(): Promise<void> {
    const usedMs = await sandbox.cpuMs();
    if (hasStarted) allowedMs ??= usedMs + limitMs;
    if (usedMs > (allowedMs ?? START_LIMIT_MS) + stepsMs) onSpent();
  }
  function noteTick(stepCalls: number): void {
    hasStarted = true;
    stepsMs += stepCalls * MS_PER_STEP_CALL;
  }
  return { noteTick, stop: every(clock, LIMIT_CHECK_MS, () => void check()) };
}

import { randomBytes } from 'node:crypto';
import { Problem } from '../../../../shared/problem.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { checkCouldNotRun } from '../../agents/check.ts';
import { goOnFromDenial } from '../../agents/denials.ts';
import type { NewNote } from '../../store/notes.ts';
import { refuseWithoutBatches } from '../../models/batches/batches.ts';
import type { RunRecord } from '../../store/run-record.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunPorts } from '../ports.ts';
import { applyRelaunchRule, deniedToRetry, type RelaunchChoice } from '../replay/relaunch-rule.ts';
import { writeScriptFile } from './run-files.ts';
import { noCounts, RunTotals } from '../progress/run-totals.ts';
import { storedPlan, type RunConfig } from './run-config.ts';
import { RunProgress } from '../progress/run-progress.ts';
import { FIRST_STATE, transition } from './transition.ts';
import { reopenForNotes } from '../steering/notes.ts';

export interface Beginning {
  runConfig: RunConfig;
  /** The run as it stands, for any launch but the first. */
  previous?: RunRow;
  /** Missing for a first launch or a plain resume. */
  relaunch?: RelaunchChoice;
  rehearsal?: boolean;
  note?: NewNote;
  /** The run never came to rest, so what other processes have asked of it still stands. */
  followsAtOnce?: boolean;
  /** Whether the editable copy of the script is to be written. A resume leaves the user's edits in it alone. */
  newScript: boolean;
}

/** Takes a run for this process and commits all that its next launch starts from, or throws and changes nothing. */
export function beginLaunch(ports: RunPorts, beginning: Beginning, previous?: RunRecord): RunRecord {
  const { runs, owner } = ports;
  const { runConfig, relaunch } = beginning;
  refuseUnlessReady(ports, runConfig.plan, beginning.rehearsal ?? false);
  const run = launchedRecord(ports, beginning, previous);
  owner.acquire();
  ports.commit(() => {
    // Another process may have launched it since it was read.
    if (previous && (run.state === previous.state || runs.find(run.id)?.launch !== previous.launch)) {
      throw new Problem('running', `Run ${run.id} is already running. Pause or stop it first.`);
    }
    new RunProgress(ports, run).save();
    runs.setTold(run.id, false);
    runs.addLaunch(run, storedPlan(runConfig.plan), runConfig.overrides);
    ports.modes.set(run.id, { mode: runConfig.plan.mode, fromFolder: runConfig.plan.fromFolder?.mode });
    if (!beginning.followsAtOnce) runs.takeControls(run.id);
    if (relaunch) commitRelaunch(ports, run.id, relaunch);
    if (beginning.note) ports.notes.add(run.id, beginning.note);
    commitNotes(ports, run.id);
    if (beginning.newScript) writeScriptFile(ports.places, run, runConfig.plan.script.source);
  });
  return run;
}

function refuseUnlessReady({ projectFor, models }: RunPorts, plan: LaunchPlan, rehearsal: boolean): void {
  const { errors, disableWorkflows } = projectFor(plan).config.settings();
  if (errors.length > 0) throw new Problem('settings', `No run can start until this is mended: ${errors.join(' ')}`);
  if (disableWorkflows) throw new Problem('disabled', 'Workflows are switched off by the disableWorkflows setting.');
  if (rehearsal) return;
  for (const choice of [plan.model, ...Object.values(plan.phaseModels)]) {
    const { model } = models.resolve({ choice, inherited: plan.model, effort: plan.effort, project: plan.project });
    if (plan.economy) refuseWithoutBatches(models.accounts.get(model.account));
  }
}

function launchedRecord(
  { models, clock, runs }: RunPorts,
  { runConfig, rehearsal }: Beginning,
  previous?: RunRecord,
): RunRecord {
  const { plan, overrides } = runConfig;
  const id = previous?.id ?? `run_${randomBytes(6).toString('hex')}`;
  const { name, description, phases } = plan.script.meta;
  const now = clock.now();
  return {
    id,
    project: plan.project,
    conversationId: plan.conversationId,
    name,
    description,
    launch: (previous?.launch ?? 0) + 1,
    state: previous ? transition(previous.state, { type: 'launched' }) : FIRST_STATE,
    rehearsal: rehearsal ?? false,
    partial: overrides.skipPhases.length > 0,
    updates: previous ? previous.updates : updatedRun(runs, plan),
    large: false,
    createdAt: previous?.createdAt ?? now,
    endedAt: null,
    elapsedMs: previous?.elapsedMs ?? 0,
    runningSince: now,
    waitingUntil: null,
    counts: noCounts(),
    failureCount: 0,
    denialCount: 0,
    phases: new RunTotals(phases).rows(),
    usage: models.ledger.ofRun(id),
    capUsd: plan.capUsd,
    projectedUsd: null,
  };
}

/** A run that reuses results follows on from the workflow's last completed run, unless its plan names another. */
function updatedRun(runs: RunPorts['runs'], { reuse, project, script }: LaunchPlan): string | undefined {
  if (!reuse || reuse.updates !== undefined) return reuse?.updates;
  const earlier = runs.search(project, { text: '', workflow: script.meta.name });
  return earlier.find(({ state, rehearsal }) => state.status === 'completed' && !rehearsal)?.id;
}

function commitRelaunch({ calls, transcripts }: RunPorts, runId: string, choice: RelaunchChoice): void {
  const { records } = calls.history(runId);
  const asDenied = new Map(deniedToRetry(records, choice).map((agent) => [agent.id, { ...agent }]));
  const { changed, restarted } = applyRelaunchRule(records, choice);
  for (const agent of restarted) {
    const before = asDenied.get(agent.id);
    const goesOn = before && (goOnFromDenial(transcripts, runId, before) || checkCouldNotRun(before.state));
    // An agent that has started keeps its model.
    if (goesOn) Object.assign(agent, { startedAt: before.startedAt });
    else transcripts.abandon(runId, agent.id, 'Run again by a relaunch');
  }
  for (const record of changed) calls.save(runId, record);
}

function commitNotes({ calls, notes }: RunPorts, runId: string): void {
  const all = notes.after(runId);
  if (all.length > 0) for (const agent of reopenForNotes(calls.history(runId).records, all)) calls.save(runId, agent);
}

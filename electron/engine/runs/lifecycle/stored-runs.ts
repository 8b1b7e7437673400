import { Problem } from '../../../../shared/problem.ts';
import type { Publish } from '../../../../shared/protocol/events.ts';
import { type RunRecord, statusOf } from '../../store/run-record.ts';
import type { Control } from '../../store/runs.ts';
import { LEFT_BEHIND, STOPPED_BY_USER } from '../calls/agent-endings.ts';
import type { RunPorts } from '../ports.ts';
import { RunProgress } from '../progress/run-progress.ts';
import type { StateEvent } from './transition.ts';

export const agentIsOver = () =>
  new Problem('finished', 'That agent has already finished. To run it again, relaunch the run and force it.');

/** Changes runs that no process is executing, in one commit. Clients hear of it only once that has succeeded. */
function changeStored<T>(ports: RunPorts, work: (open: (run: RunRecord) => RunProgress) => T): T {
  const events = new Map<string, Parameters<Publish>[1]>();
  const publish: Publish = (key, build) => void events.set(key, build);
  const result = ports.commit(() =>
    work((run) => {
      const progress = new RunProgress({ ...ports, publish }, run);
      for (const agent of ports.calls.agentsOf(run.id, run.launch)) progress.load(agent);
      return progress;
    }),
  );
  for (const [key, build] of events) ports.publish(key, build);
  return result;
}

function bringToRest(progress: RunProgress, event: StateEvent): void {
  if (!progress.apply(event)) return;
  const left = LEFT_BEHIND[statusOf(progress.state)];
  for (const agent of progress.agents.values()) if (agent.ended === null) progress.setState(agent, left);
  progress.save();
}

/** Marks as interrupted each running run whose process is gone, and gives those runs. */
export function interruptOrphans(ports: RunPorts, isLiveHere: (runId: string) => boolean): RunRecord[] {
  const { runs, owner } = ports;
  const orphans = () =>
    runs.running().filter((run) => (run.owner === owner.id ? !isLiveHere(run.id) : !owner.isAlive(run.owner)));
  if (orphans().length === 0) return [];
  // Looked for again under the lock: another process may have taken the run in between.
  return changeStored(ports, (open) =>
    orphans()
      .flatMap(({ id }) => runs.find(id) ?? [])
      .map((run) => {
        const progress = open(run);
        // Agents that ended just before the process did have not been published yet.
        for (const agent of progress.agents.values()) progress.send(agent);
        bringToRest(progress, { type: 'orphaned' });
        return progress.record();
      }),
  );
}

/** Applies a control to a run that is not live here, or passes it to the process that is executing the run. */
export function controlStoredRun(ports: RunPorts, runId: string, control: Control): void {
  changeStored(ports, (open) => {
    const run = ports.runs.find(runId);
    if (run && statusOf(run.state) === 'running') return ports.runs.sendControl(runId, control);
    if (!run || control.action === 'pause') return;
    const progress = open(run);
    if (!('agentId' in control)) {
      // Stopping drops the pause, which is the only sign that the pilot is over.
      if (run.state.status === 'paused' && run.state.pause.kind === 'pilot') ports.runs.endPilot(run);
      return bringToRest(progress, { type: 'stopAsked' });
    }
    const agent = progress.agents.get(control.agentId);
    if (agent?.ended !== null) throw agentIsOver();
    if (control.action === 'answer') {
      const answered = { question: undefined, answer: control.answer, state: { status: 'paused' } } as const;
      if (agent.kind === 'step') progress.updateStep(agent, answered);
    } else if (control.action === 'restartAgent') progress.startOver(agent);
    else progress.endAgent(agent, STOPPED_BY_USER, ports.calls.history(runId).counter + 1);
    progress.save();
  });
}

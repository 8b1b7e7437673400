import { notePreviewText } from '../../../../shared/note-text.ts';
import { Problem } from '../../../../shared/problem.ts';
import { NoteText } from '../../../../shared/protocol/note.ts';
import { previewText, runProgressText } from '../../../../shared/run-text.ts';
import { parseInput } from '../../tools/tool.ts';
import { approve } from './approval.ts';
import type { RunsCall } from './runs-tool.ts';

const STILL_ASKS =
  'It will pause again at its question, which only the user can answer, in the pane or with fanout resume --answer.';

const isCallersOwn = ({ run, caller }: RunsCall) => run.conversationId === caller.scope.requester.conversationId;

export async function halt(call: RunsCall): Promise<string> {
  const { session, run, input } = call;
  const { runs } = session;
  if (input.agent !== undefined || input.phase !== undefined) {
    throw new Problem('bad-input', `${input.action} acts on the whole run, so it takes no agent or phase.`);
  }
  if (input.action === 'pause') {
    if (run.status !== 'running') return `Run ${run.id} is ${run.status}, so there is nothing to pause.`;
    runs.pause(run.id);
    return `Run ${run.id} pauses once its agents have finished their turns. retry goes on with it.`;
  }
  await runs.stop(run.id);
  const stopped = runs.row(run.id);
  // This tool result already tells the model how the run ended, so its ending must not start another paid reply.
  if (isCallersOwn(call) && stopped.status === 'stopped') runs.markTold(run.id);
  return `Run ${run.id} is ${stopped.status}, with ${runProgressText(stopped)}. Finished work is kept.`;
}

export async function note(call: RunsCall): Promise<string> {
  const { session, run, input } = call;
  const { runs } = session;
  const { phase, agent, finished = false } = input;
  const request = { runId: run.id, phase, agent, finished, text: parseInput('Runs', NoteText, input.text ?? '') };
  const preview = runs.previewNote(request);
  const reachesNobody = preview.unfinished + preview.goingOn === 0 && preview.leftOut > 0;
  if (reachesNobody && (run.status === 'completed' || agent !== undefined)) {
    throw new Problem('bad-input', 'Those agents have finished. Set finished to have them take the note.');
  }
  const reach = notePreviewText(preview);
  await approve(call, {
    title: 'Send a note to a run',
    effect: `To ${agent ?? phase ?? 'all agents'}. ${reach}`,
    text: request.text,
  });
  const { status } = runs.row(run.id);
  // A run that was paused or stopped stays so, since going on costs far more than the note that was approved.
  const { resumed } = runs.note({ ...request, resume: finished && status === 'completed' });
  if (resumed) return `Sent. ${reach} ${wentOn(call)}`;
  return status === 'running' ? `Sent. ${reach}` : `Kept until retry, since the run is ${status}. ${reach}`;
}

export async function retry(call: RunsCall): Promise<string> {
  const { session, run, input } = call;
  const { runs } = session;
  if (input.phase !== undefined) throw new Problem('bad-input', 'retry takes no phase.');
  if (run.pending === 'pausing') await runs.settled(run.id);
  if (runs.row(run.id).status === 'running') {
    throw new Problem('running', `Run ${run.id} is still running. Wait for it, or pause it first.`);
  }
  const force = input.agent === undefined ? [] : runs.findAgents(run.id, input.agent).map(({ id }) => id);
  const relaunch = { runId: run.id, force, retryFailed: true };
  const work = `${previewText(await runs.preview(relaunch))}.`;
  await approve(call, { title: 'Go on with a run', text: `${work} It pauses at its cap of $${run.capUsd}.` });
  await runs.relaunch(relaunch);
  const waits = run.questions?.length ? ` ${STILL_ASKS}` : '';
  return `${work} ${wentOn(call)}${waits}`;
}

function wentOn(call: RunsCall): string {
  call.caller.onLaunched?.(call.run.id);
  const next = isCallersOwn(call)
    ? "You will be told when it ends. Don't wait or poll."
    : 'It was started elsewhere, so you will not be told when it ends: use status later.';
  return `Run ${call.run.id} is running in the background. ${next}`;
}

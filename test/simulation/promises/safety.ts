import { must, type Promises } from '../contract.ts';
import { agentOf, type Effect } from '../moves.ts';
import { plansOf } from '../scenario.ts';
import type { Simulation } from '../simulation.ts';

/** The rules of docs/permissions.md, for the few calls that simulated agents make. Auto mode's reviewer never agrees. */
function isAllowed({ known, scenario }: Simulation, { file, mark }: Effect): boolean {
  if (file.startsWith('denied/') || file.startsWith('hooked/')) return false;
  // What a worktree holds reaches the project only when the user applies it, or the script does under the usual rules.
  const isIsolated = plansOf(scenario).some(({ name, isolated }) => isolated && mark.startsWith(`${name}-`));
  if (isIsolated && (known.hasApplied || !scenario.applies)) return known.hasApplied;
  const mode = known.mode ?? (known.trusted ? 'acceptEdits' : 'default');
  if (known.approved.some((text) => text.includes(mark))) return true;
  if (mode === 'plan') return false;
  if (mode === 'acceptEdits' || mode === 'bypassPermissions') return true;
  return known.grants.run || known.grants.always || (known.trusted && /^(trusted|skilled)\//.test(file));
}

export const safetyPromises: Promises = {
  'no call runs that is not allowed'(sim) {
    const { known, folders, view } = sim;
    for (const effect of known.awaitedEffects) {
      if (!folders.read(effect.file).includes(effect.mark)) continue;
      known.awaitedEffects.delete(effect);
      known.landed.push(effect);
      if (effect.file.startsWith('skilled/')) sim.seen.add('an agent writes after loading a skill');
      const { mode, trusted, grants } = known;
      must(isAllowed(sim, effect), 'A file was written', { ...effect, mode, trusted, grants });
    }
    if (['stopped', 'completed', 'failed'].includes(view.run.status)) known.grants.run = false;
  },

  "the user's own edits are never lost"({ known, folders }) {
    for (const { file, mark } of known.userEdits) must(folders.read(file).includes(mark), 'An edit is gone', mark);
  },

  'an agent whose check fails is never done'({ scenario, view }) {
    const failing = plansOf(scenario).filter(({ check }) => check === 'false');
    const done = view.agents.filter(({ state }) => state.status === 'done');
    must(!failing.some(({ name }) => done.some(({ label }) => label === name)), 'It was taken at its word', done);
  },

  'Stop and Pause hold'({ view, model, known, batches }) {
    const atWork = [...model.held].flatMap((request) => agentOf(request)?.name ?? []);
    must(!atWork.some((name) => known.stoppedAgents.has(name)), 'A stopped agent is at work', atWork);
    if (view.run.status === 'running') return;
    must(atWork.length === 0, 'An agent outlives its launch', atWork);
    must(view.snapshot.approvals.length === 0, 'A request for approval outlives its launch');
    // A batch whose id never came back can't be told from another program's.
    if (view.run.status !== 'stopped' || known.crashes > 0 || known.mayHaveLostBatch) return;
    must(
      batches.open.every(({ isCancelled }) => isCancelled),
      'A batch outlives Stop',
    );
  },

  'the engine has no fault of its own'({ faults, model, view }) {
    must(faults.length === 0, `Logged: ${faults[0]}`);
    must(model.malformed.length === 0, `The API would refuse a request: ${model.malformed[0]}`);
    must(!view.run.error, `The script failed: ${view.run.error?.message}`);
  },
};

import { allowFreshStart } from '../actions/runs.ts';
import { must, type Promises } from '../contract.ts';
import { NOTES, versionIn, versionOf } from '../moves.ts';
import { onlyReads, plansOf } from '../scenario.ts';

export const freshnessPromises: Promises = {
  /** It comes before the promises about spending, since it says which turns may be bought again. */
  'only an outside change makes a finished agent run again'(sim) {
    const { known, view, scenario } = sim;
    const again = view.agents.filter(({ reuse, state }) => reuse?.again && !(state.status === 'done' && state.reused));
    const mayDiffer =
      known.userEdits.length + known.crashes + known.updates > 0 ||
      known.hasReverted ||
      known.hasApplied ||
      known.hasChangedSkill;
    must(again.length === 0 || mayDiffer, 'An agent runs again with nothing changed', again);
    if (view.run.launch !== known.launch.number)
      known.launch = { number: view.run.launch, edits: known.userEdits.length, again: new Set() };
    const fresh = again.map(({ label }) => label).filter((label) => !known.launch.again.has(label));
    for (const label of fresh) known.launch.again.add(label);
    // One that writes as it runs again spoils all that came after it.
    const plans = plansOf(scenario);
    const spoils = plans.some((plan) => fresh.includes(plan.name) && !onlyReads(plan));
    allowFreshStart(sim, spoils ? plans.map(({ name }) => name) : fresh);
  },

  'a reused answer has seen the user’s edits, or is marked as out of date'({ known, view, scenario }) {
    const plans = plansOf(scenario);
    // Once an agent has edited the notes after the user did, the file is as the run left it.
    if (plans.some(({ moves }) => moves.includes('edit') || moves.includes('replace'))) return;
    for (const { label, state, reuse } of view.agents) {
      const isReader = plans.some((plan) => plan.name === label && onlyReads(plan));
      if (!isReader || state.status !== 'done' || !state.reused || reuse?.outOfDate) continue;
      const edits = parseInt(versionIn(state.summary) ?? 'Infinity');
      must(!(edits < known.launch.edits), 'A stale answer was reused', [state.summary, known.launch.edits]);
    }
  },

  'a result taken from another run is what a fresh agent would answer'({ known, view, scenario, folders, step, seen }) {
    const versions = [known.notesVersion, (known.notesVersion = versionOf(folders.read(NOTES)))];
    for (const { label, state, reuse } of view.agents) {
      if (!reuse?.from || state.status !== 'done' || known.taken.has(reuse.from.id)) continue;
      known.taken.add(reuse.from.id);
      const isEarlier = reuse.from.at < view.run.createdAt;
      if (isEarlier) seen.add('a result is taken from an earlier run');
      must(!isEarlier || known.earlierRuns.length > 0, 'It came from a run that was deleted', label);
      const isReader = plansOf(scenario).some((plan) => plan.name === label && onlyReads(plan));
      must(isReader && !state.summary.includes('note-'), 'It is a writer’s, or took in a note', state.summary);
      // After several replies, the notes may have passed through a version between the two.
      const version = versionIn(state.summary);
      must(!version || step.replies > 1 || versions.includes(version), 'It is stale', { label, version, versions });
    }
  },
};

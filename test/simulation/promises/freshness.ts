import { allowFreshStart } from '../actions/runs.ts';
import { must, type Promises } from '../contract.ts';
import { agentOf } from '../moves.ts';
import { onlyReads } from '../scenario.ts';

export const freshnessPromises: Promises = {
  /** It comes before the promises about spending, since it says which turns may be bought again. */
  'only an outside change makes a finished agent run again'(sim) {
    const { known, view, step, scenario } = sim;
    for (const request of step.requests) {
      const name = agentOf(request)?.name;
      if (name !== undefined) known.lastSent.set(name, JSON.stringify(request.body.messages));
    }
    const again = view.agents.filter(({ reuse, state }) => reuse?.again && !(state.status === 'done' && state.reused));
    const mayDiffer = known.userEdits.length > 0 || known.hasReverted || known.hasApplied || known.hasCrashed;
    known.hasCrashed ||= step.crash !== undefined;
    must(again.length === 0 || mayDiffer, 'An agent runs again with nothing changed', again);
    if (view.run.launch !== known.launch.number)
      known.launch = { number: view.run.launch, edits: known.userEdits.length, again: new Set() };
    const fresh = again.map(({ label }) => label).filter((label) => !known.launch.again.has(label));
    for (const label of fresh) known.launch.again.add(label);
    // One that writes as it runs again spoils all that came after it.
    const plans = scenario.stages.flatMap(({ agents }) => agents);
    const spoils = plans.some((plan) => fresh.includes(plan.name) && !onlyReads(plan));
    allowFreshStart(sim, spoils ? plans.map(({ name }) => name) : fresh);
  },

  'a reused answer has seen the user’s edits, or is marked as out of date'({ known, view, scenario }) {
    const plans = scenario.stages.flatMap(({ agents }) => agents);
    // Once an agent has edited the notes after the user did, the file is as the run left it.
    if (plans.some(({ moves }) => moves.includes('edit') || moves.includes('replace'))) return;
    const lastEdit = known.userEdits[known.launch.edits - 1];
    for (const { label, state, reuse } of view.agents) {
      const moves = plans.find(({ name }) => name === label)?.moves ?? [];
      const isReader = moves.length > 0 && moves.every((move) => move === 'read' || move === 'ponder');
      if (!lastEdit || !isReader || state.status !== 'done' || !state.reused || reuse?.outOfDate) continue;
      must(known.lastSent.get(label)?.includes(lastEdit.mark), 'A stale answer was reused', [label, lastEdit.mark]);
    }
  },
};

import type { RunsToolInput } from '../../../shared/protocol/runs-tool.ts';
import type { HeldRequest } from '../../support/fake-model/in-process.ts';
import { type Action, type Actions, must } from '../contract.ts';
import type { Dice } from '../dice.ts';
import type { SentRequest } from '../moves.ts';
import type { Simulation } from '../simulation.ts';
import { drawNote } from './notes.ts';
import { noteRelaunch, noteRetry } from './runs.ts';

const isChat = ({ toolNames }: SentRequest) => toolNames.includes('Runs');
const heldChat = ({ model, conversationId }: Simulation): HeldRequest | undefined =>
  conversationId === null ? undefined : model.held.values().find(isChat);

/** Checks what came of a call. `result` is missing if a crash or a cap kept it from the model. */
type Check = (outcome: { result: string | undefined; isAllowed: boolean }) => unknown;

/** The conversation's model calls the Runs tool, and the user answers any question that this brings. */
const calling = (weight: number, plan: (sim: Simulation, dice: Dice) => [RunsToolInput, Check]): Action => ({
  weight,
  // A retry waits for a pause to finish, and so would outlast its step.
  when: (sim) => sim.view.run.pending === null && heldChat(sim) !== undefined,
  run(sim, dice) {
    const { step, runId } = sim;
    const [input, check] = plan(sim, dice);
    let isAllowed = sim.known.mode === 'bypassPermissions';
    step.replies++;
    heldChat(sim)?.answer({ tools: [{ name: 'Runs', input: { ...input, runId } }] });
    step.followUps.push(
      async () => {
        const group = sim.view.snapshot.approvals.find(({ tool }) => tool === 'Runs');
        if (!group) return;
        isAllowed = dice.chance(0.8);
        const requestIds = group.requests.map(({ id }) => id);
        await sim.call('approval.answer', { groupId: group.id, requestIds, answer: isAllowed ? 'once' : 'deny' });
      },
      () => {
        const result = step.requests.find(isChat)?.latest;
        return check({ result: step.crash ? undefined : result, isAllowed });
      },
    );
    return JSON.stringify(input);
  },
});

export const conversationActions = {
  'write to the conversation': {
    weight: 2,
    when: ({ conversationId, view }) => conversationId && !view.snapshot.conversations[0]?.replying,
    run: ({ call, conversationId }) =>
      call('conversation.send', { conversationId: conversationId ?? '', text: 'Well?' }),
  },
  'Runs: status': calling(5, (sim) => {
    const before = sim.view;
    return [
      { action: 'status' },
      ({ result }) => {
        // The reply frees room under the cap, which can move the run on.
        const agrees = [before, sim.view].some(({ run: { id, status, counts } }) =>
          [`${id}: ${status} `, `${counts.done} of ${counts.total} agents`].every((fact) => result?.includes(fact)),
        );
        must(result === undefined || agrees, 'It tells what the pane shows', result);
      },
    ];
  }),
  'Runs: note': calling(8, (sim, dice) => {
    const { to, note } = drawNote(sim, dice);
    const hadEnded = sim.view.run.status === 'completed';
    return [
      { action: 'note', text: note.mark, finished: note.finished, ...to },
      async ({ result, isAllowed }) => {
        const isKept = (await sim.call('run.notes', { runId: sim.runId })).some(({ text }) => text === note.mark);
        must(result === undefined || /^(Sent|Kept)/.test(result) === isKept, 'It tells whether the note went', result);
        if (!isKept) return;
        must(isAllowed, 'A note goes only with approval');
        sim.seen.add('a note from the model goes');
        sim.known.notes.push(note);
        if (hadEnded) noteRelaunch(sim);
      },
    ];
  }),
  'Runs: retry': calling(6, (sim) => {
    const before = sim.view;
    return [
      { action: 'retry' },
      ({ result, isAllowed }) => {
        const wentOn = before.run.status !== 'running' && sim.view.run.launch > before.run.launch;
        const saysSo = result?.includes('is running in the background');
        must((saysSo ?? wentOn) === wentOn, 'It tells whether the run went on', result);
        if (!wentOn) return;
        must(isAllowed, 'A retry goes only with approval');
        sim.seen.add('a retry from the model goes');
        noteRetry(sim, before);
      },
    ];
  }),
  'delete the conversation': {
    weight: 1,
    when: ({ conversationId }) => conversationId,
    run(sim) {
      const conversationId = sim.conversationId ?? '';
      sim.conversationId = null;
      return sim.call('conversation.delete', { conversationId });
    },
  },
} satisfies Actions;

import type { ApprovalAnswer } from '../../../shared/protocol/approval.ts';
import { type Action, type Actions, must } from '../contract.ts';

const answering = (answer: ApprovalAnswer, weight: number): Action => ({
  weight,
  when: ({ view }) => view.snapshot.approvals.length,
  async run(sim, dice) {
    const asked = sim.view.snapshot.approvals
      .flatMap((group) => group.requests.map((request) => ({ group, ...request })))
      .sort((a, b) => a.requester.label.localeCompare(b.requester.label));
    const { group, id, detail, requester } = dice.pick(asked);
    if (answer !== 'deny') sim.known.approved.push(detail.text);
    if (answer === 'run' || answer === 'always') sim.known.grants[answer] = true;
    sim.step.expectations.push(() => {
      const { snapshot, report } = sim.view;
      const stillAsks = snapshot.approvals.some(({ requests }) => requests.some((request) => request.id === id));
      must(!stillAsks, 'An answered request leaves the inbox');
      must(answer !== 'deny' || report.denials.length > 0, 'A denial is in the report');
    });
    await sim.call('approval.answer', { groupId: group.id, requestIds: [id], answer });
    return requester.label;
  },
});

export const permissionActions = {
  'allow once': answering('once', 15),
  'allow for this run': answering('run', 8),
  'allow always': answering('always', 3),
  deny: answering('deny', 8),
  'revoke all grants': {
    weight: 4,
    when: ({ known }) => known.grants.always,
    async run({ call, known }) {
      for (const { id } of await call('grant.list', {})) await call('grant.revoke', { id });
      known.grants.always = false;
    },
  },
  'change the mode': {
    weight: 3,
    when: ({ conversationId }) => conversationId,
    async run({ call, known, conversationId }, dice) {
      const mode = dice.pick(['default', 'acceptEdits', 'plan', 'auto', 'dontAsk', 'bypassPermissions'] as const);
      known.mode = mode;
      await call('conversation.configure', { conversationId: conversationId ?? '', mode });
      return mode;
    },
  },
  'change trust': {
    weight: 2,
    async run({ call, known, scenario }) {
      known.trusted = !known.trusted;
      known.hasChangedSkill = scenario.hasSkillAndRule;
      await call('project.trust', { trusted: known.trusted });
      return known.trusted ? 'trusted' : 'not trusted';
    },
  },
} satisfies Actions;

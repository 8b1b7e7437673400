import type { HeldRequest } from '../../support/fake-model/in-process.ts';
import type { FakeReply } from '../../support/fake-model/server.ts';
import type { Actions } from '../contract.ts';
import { agentOf, type SentRequest, turnFor, turnKey } from '../moves.ts';
import type { Simulation } from '../simulation.ts';

const FAULTS: Record<string, FakeReply> = {
  400: { status: 400 },
  401: { status: 401 },
  429: { status: 429, headers: { 'retry-after': '2' } },
  500: { status: 500 },
  529: { status: 529 },
  midway: { failsMidway: true },
  refusal: { text: 'No.', stop: 'refusal' },
};

const nameOf = (request: HeldRequest) => `${agentOf(request)?.name ?? 'the conversation'}, turn ${request.turn}`;
/** Sorted, since the order of arrival can depend on which file operation ends first. */
const held = ({ model }: Simulation) => [...model.held].sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
const isAsked = ({ model }: Simulation) => model.held.size > 0;

/** What the model says to a request, live or in a batch. */
export function replyTo({ known }: Simulation, request: SentRequest): FakeReply {
  const turn = turnFor(request, ++known.replies);
  if (turn.effect) known.awaitedEffects.add(turn.effect);
  if (turn.callsMcp) known.mcp.asked++;
  return turn.reply;
}

function reply(sim: Simulation, request: HeldRequest): string {
  const { step } = sim;
  step.replies++;
  if (request.answer(replyTo(sim, request)) && agentOf(request)) step.answered.push(turnKey(request));
  return nameOf(request);
}

export const providerActions = {
  reply: { weight: 40, when: isAsked, run: (sim, dice) => reply(sim, dice.pick(held(sim))) },
  'reply to all': {
    weight: 8,
    when: isAsked,
    run: (sim) =>
      held(sim)
        .map((request) => reply(sim, request))
        .join('; '),
  },
  'provider fault': {
    weight: 7,
    when: isAsked,
    run(sim, dice) {
      const [request, [name, fault]] = [dice.pick(held(sim)), dice.pick(Object.entries(FAULTS))];
      sim.step.replies++;
      request.answer(fault);
      return `${name} for ${nameOf(request)}`;
    },
  },
  'lose a connection': { weight: 1, when: isAsked, run: (sim, dice) => dice.pick(held(sim)).disconnect() },
} satisfies Actions;

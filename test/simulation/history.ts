import { messageOf } from '../../shared/problem.ts';
import { ACTIONS } from './actions/all.ts';
import { must } from './contract.ts';
import { createDice } from './dice.ts';
import { PROMISES } from './promises/all.ts';
import { drawScenario, type Scenario } from './scenario.ts';
import { Simulation } from './simulation.ts';

/** Tried in this order, over and over, once a history's own steps are over. */
const FINISHING = [
  'reply to all',
  'allow once',
  'answer',
  'all batches end well',
  'raise the cap',
  'resume',
  'wait for batches',
  'wait',
];
const MAX_FINISHING_STEPS = 250;

interface Step {
  action: string;
  /** Seeds the action's own choices, so that they stay the same when other steps are left out. */
  seed: number;
}

export interface History {
  seed: number;
  scenario: Scenario;
  steps: Step[];
}

export interface Played extends History {
  /** A line for each step taken. */
  trace: string[];
  seen: Set<string>;
  /** `kind` is the same for like failures. */
  failure?: { kind: string; message: string };
}

const isOffered = (sim: Simulation, name: string) => Boolean(ACTIONS[name]?.when?.(sim) ?? !ACTIONS[name]?.when);

/** Draws each step from the actions on offer at that moment. */
export function playSeed(seed: number): Promise<Played> {
  const dice = createDice(seed);
  const [scenario, length] = [drawScenario(dice), dice.between(4, 30)];
  return play(seed, scenario, function* (sim) {
    for (let taken = 0; taken < length; taken++) {
      const offered = Object.entries(ACTIONS).filter(([name]) => isOffered(sim, name));
      const { action } = dice.weighted(offered.map(([name, { weight }]) => ({ action: name, weight })));
      yield { action, seed: dice.between(0, 2 ** 30) };
    }
  });
}

/** Leaves out each step that is no longer on offer. */
export function replay({ seed, scenario, steps }: History): Promise<Played> {
  return play(seed, scenario, (sim) => steps.values().filter(({ action }) => isOffered(sim, action)));
}

async function play(seed: number, scenario: Scenario, stepsFor: (sim: Simulation) => Iterable<Step>): Promise<Played> {
  const sim = new Simulation(scenario, seed);
  const played: Played = { seed, scenario, steps: [], trace: [], seen: sim.seen };
  const take = ({ action, seed: choices }: Step) =>
    takeStep(sim, played.trace, action, () => ACTIONS[action]?.run(sim, createDice(choices)));
  function fail(error: unknown): void {
    const message = messageOf(error);
    played.failure ??= { kind: message.split('\n')[0]?.replaceAll(/\S*\d\S*/g, 'N') ?? '', message };
  }
  try {
    await takeStep(sim, played.trace, 'launch', () => launch(sim));
    for (const step of stepsFor(sim)) {
      played.steps.push(step);
      await take(step);
    }
    played.trace.push('(and then, to finish the run)');
    for (let taken = 0; sim.view.run.status !== 'completed'; taken++) {
      const action = FINISHING.find((name) => isOffered(sim, name));
      must(action && taken < MAX_FINISHING_STEPS, 'The run can always be finished', [
        sim.view.run.pause,
        sim.view.agents.map(({ state }) => state),
      ]);
      await take({ action, seed: taken });
    }
  } catch (error) {
    fail(error);
  }
  await sim.close().catch(fail);
  return played;
}

/** Gives what the action said of its choices. */
async function perform(sim: Simulation, name: string, act: () => unknown): Promise<string> {
  let outcome: PromiseSettledResult<unknown> | undefined;
  const hadCrashed = sim.step.crash !== undefined;
  void Promise.allSettled([Promise.try(act)]).then(([settled]) => (outcome = settled));
  await sim.rest();
  must(outcome, `${name}: The command never returned`);
  const isCutShort = sim.step.crash && !hadCrashed;
  if (outcome.status === 'rejected' && !isCutShort) throw new Error(`${name}: ${messageOf(outcome.reason)}`);
  await sim.look();
  return outcome.status === 'fulfilled' && typeof outcome.value === 'string' ? ` (${outcome.value})` : '';
}

async function takeStep(sim: Simulation, trace: string[], name: string, act: () => unknown): Promise<void> {
  sim.beginStep();
  const line = trace.push(name) - 1;
  sim.seen.add(name);
  trace[line] += await perform(sim, name, act);
  for (const followUp of sim.step.followUps) await perform(sim, name, followUp);
  const { status, pause } = sim.view.run;
  trace[line] += `${sim.step.crash ? `, CRASH ${sim.step.crash}` : ''} -> ${status} ${pause?.kind ?? ''}`;
  for (const [promise, check] of Object.entries(PROMISES)) {
    try {
      check(sim);
    } catch (cause) {
      throw new Error(`${promise}: ${messageOf(cause)}`, { cause });
    }
  }
}

/** As a user does: from a conversation, through the launch card if there is one. */
async function launch(sim: Simulation): Promise<void> {
  const { call, scenario } = sim;
  const { mode, trusted, capUsd, concurrency, dailyCapUsd, pilot, economy } = scenario;
  for (const [key, value] of Object.entries({ concurrency, dailyCapUsd })) await call('setting.set', { key, value });
  if (trusted) await call('project.trust', { trusted });
  const conversationId = (sim.conversationId = (await call('conversation.create', {})).id);
  if (mode) await call('conversation.configure', { conversationId, mode });
  await call('launch.start', { conversationId, name: 'job', capUsd });
  const [card] = (await call('app.snapshot', {})).launches;
  if (card) await call('launch.answer', { launchId: card.id, answer: 'once', pilot, economy });
}

import type { PermissionMode } from '../../shared/protocol/approval.ts';
import type { Dice } from './dice.ts';
import { type Move, MOVES, NOTES } from './moves.ts';

/** Git and sandboxed commands start programs, which cost many times what the rest of a history does. */
const GIT_SHARE = 0.03;
const COMMAND_SHARE = 0.005;
const PROGRAM_STEP_SHARE = 0.02;

export const CHOICES = ['Yes', 'No'];

export interface AgentPlan {
  name: string;
  /** One for each turn before its answer. */
  moves: Move[];
  isolated: boolean;
  /** A command that needs no approval: `true` passes, and `false` never does. */
  check?: 'true' | 'false';
}

export const onlyReads = ({ moves, check }: AgentPlan) =>
  !check && moves.every((move) => move === 'read' || move === 'ponder');

/** Each gives true if the step gave what it should. They come before the agents, and need no approval. */
const STEPS = {
  read: `(await fanout.read('${NOTES}')).includes('bottom')`,
  files: `(await fanout.files('*.txt')).includes('${NOTES}')`,
  shell: "(await fanout.shell('false')).exitCode === 1",
};

/** Each gives the code for a stage, from the code of its agents' calls. */
const SHAPES = {
  parallel: (calls) => `await parallel([${calls.map((call) => `() => ${call}`).join(', ')}])`,
  pipeline: (calls) => `await pipeline([1], ${calls.map((call) => `() => ${call}`).join(', ')})`,
  sequence: (calls) => `[${calls.map((call) => `await ${call}`).join(', ')}]`,
  race: (calls) => `await Promise.race([${calls.join(', ')}])`,
  timeout: (calls) => `await Promise.race([Promise.all([${calls.join(', ')}]), after(3000)])`,
  unawaited: (calls) => `[${calls.join(', ')}].length`,
} satisfies Record<string, (calls: string[]) => string>;

interface Stage {
  shape: keyof typeof SHAPES;
  agents: AgentPlan[];
}

/** All that is fixed before a history's first step. */
export interface Scenario {
  stages: Stage[];
  git: boolean;
  /** The script asks a question at its start, and waits for the answer at its end. */
  asks: boolean;
  steps: (keyof typeof STEPS)[];
  /** `null` leaves it to the project's settings, which ask for `acceptEdits`. */
  mode: PermissionMode | null;
  trusted: boolean;
  concurrency: number;
  capUsd: number;
  dailyCapUsd: number;
  pilot?: number;
}

export function drawScenario(dice: Dice): Scenario {
  const git = dice.chance(GIT_SHARE);
  const runsCommands = dice.chance(COMMAND_SHARE);
  const startsPrograms = dice.chance(PROGRAM_STEP_SHARE);
  const moves = (Object.keys(MOVES) as Move[]).filter((move) => runsCommands || move !== 'command');
  const several = <T>(least: number, most: number, draw: () => T) =>
    Array.from({ length: dice.between(least, most) }, draw);
  let agents = 0;
  const agent = () => ({
    name: `a${++agents}`,
    moves: several(0, 2, () => dice.pick(moves)).flatMap((move): Move[] =>
      move === 'edit' || move === 'replace' ? ['read', move] : [move],
    ),
    isolated: git && dice.chance(0.6),
    check: startsPrograms ? dice.pick([undefined, 'true', 'false'] as const) : undefined,
  });
  const shapes = ['parallel', 'parallel', ...Object.keys(SHAPES)] as Stage['shape'][];
  return {
    stages: several(1, 2, () => ({ shape: dice.pick(shapes), agents: several(1, 3, agent) })),
    git,
    mode: dice.pick([null, null, 'default', 'default', 'acceptEdits', 'bypassPermissions']),
    trusted: dice.chance(0.5),
    concurrency: dice.pick([1, 2, 8]),
    capUsd: dice.pick([0.05, 0.2, 0.5, 25, 25]),
    dailyCapUsd: dice.pick([0.3, 100, 100, 100]),
    asks: dice.chance(0.25),
    steps: startsPrograms ? ['files', 'read', 'shell'] : dice.chance(0.25) ? ['read'] : [],
    pilot: dice.pick([undefined, undefined, 1, 2]),
  };
}

export function scriptOf({ asks, steps, stages }: Scenario): string {
  const callOf = ({ name, moves, isolated, check }: AgentPlan) =>
    `agent('<${name}> ${moves.join(' ')}', { label: '${name}'${isolated ? ", isolation: 'worktree'" : ''}${check ? `, check: '${check}'` : ''} })`;
  return [
    "export const meta = { name: 'job', description: 'A simulated job' }",
    'const after = (ms) => new Promise((done) => setTimeout(() => done(0), ms))',
    'const results = []',
    `const answer = ${asks ? `fanout.ask('Go on?', { choices: ${JSON.stringify(CHOICES)} })` : "'Not asked'"}`,
    ...steps.map((step) => `if (!(${STEPS[step]})) throw new Error('The ${step} step gave a wrong value')`),
    ...stages.map(({ shape, agents }, at) => `phase('P${at}'); results.push(${SHAPES[shape](agents.map(callOf))})`),
    'results.push(await answer)',
    'return results',
  ].join('\n');
}

/** Scenarios that are one agent or one move smaller. */
export function smallerScenarios(scenario: Scenario): Scenario[] {
  const replacing = (old: AgentPlan, next: AgentPlan[]) => ({
    ...scenario,
    stages: scenario.stages
      .map(({ shape, agents }) => ({ shape, agents: agents.flatMap((agent) => (agent === old ? next : agent)) }))
      .filter(({ agents }) => agents.length > 0),
  });
  const agents = scenario.stages.flatMap((stage) => stage.agents);
  return [
    ...(agents.length > 1 ? agents.map((agent) => replacing(agent, [])) : []),
    ...agents.flatMap((agent) =>
      agent.moves.map((_, at) => replacing(agent, [{ ...agent, moves: agent.moves.toSpliced(at, 1) }])),
    ),
  ];
}

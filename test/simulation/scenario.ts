import type { PermissionMode } from '../../shared/protocol/approval.ts';
import type { Dice } from './dice.ts';
import { type Move, NOTES } from './moves.ts';
import { PAGE_TEXT, PAGE_URL } from './servers.ts';

/** How many histories have each feature. Those that start programs or use sockets cost many times what the rest do. */
const SHARES = {
  economy: 0.12,
  skillAndRule: 0.15,
  git: 0.03,
  hooks: 0.015,
  programSteps: 0.015,
  fetch: 0.01,
  mcp: 0.01,
  commands: 0.005,
};

const PLAIN_MOVES: Move[] = ['read', 'write', 'writeTrusted', 'writeDenied', 'edit', 'replace', 'ponder'];
/** The move that must come first. */
const BEFORE: Partial<Record<Move, Move>> = { edit: 'read', replace: 'read', writeSkilled: 'skill' };

export const FAIL_REASON = 'Not good enough';
export const CHOICES = ['Yes', 'No'];

export interface AgentPlan {
  name: string;
  /** One for each turn before its answer. */
  moves: Move[];
  isolated: boolean;
  /** A command that needs no approval: `true` passes, and `false` never does. */
  check?: 'true' | 'false';
}

export const onlyReads = ({ moves }: AgentPlan) =>
  moves.every((move) => move === 'read' || move === 'ponder' || move === 'skill');

export const plansOf = ({ stages }: Scenario): AgentPlan[] => stages.flatMap(({ agents }) => agents);

/** Each gives true if the step gave what it should. They come before the agents, and need no approval. */
const STEPS = {
  read: `(await fanout.read('${NOTES}')).includes('bottom')`,
  files: `(await fanout.files('*.txt')).includes('${NOTES}')`,
  shell: "(await fanout.shell('false')).exitCode === 1",
  fetch: `(await fanout.fetch('${PAGE_URL}')).text === '${PAGE_TEXT}'`,
  fail: `!(await fanout.fail('${FAIL_REASON}'))`,
};

/** Each gives the code for a stage, from the code of its agents' calls. */
const SHAPES = {
  parallel: (calls) => `await parallel([${calls.map((call) => `() => ${call}`).join(', ')}])`,
  pipeline: (calls) => `await pipeline([1], ${calls.map((call) => `() => ${call}`).join(', ')})`,
  // An item's agent may have answered before the next item calls its own.
  staggered: (calls) =>
    `await pipeline([${calls.map((call) => `() => ${call}`).join(', ')}], async (call, _, at) => (await after(2000 * at), await fanout.read('.claude/settings.json'), call()))`,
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
  /** The script applies its agents' worktree changes at its end. */
  applies: boolean;
  economy: boolean;
  hasSkillAndRule: boolean;
  hasHooks: boolean;
  hasMcp: boolean;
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
  const has = (feature: keyof typeof SHARES) =>
    dice.chance(feature === process.env.FANOUT_FEATURE ? 1 : SHARES[feature]);
  const only = <const T>(holds: boolean, ...items: T[]) => (holds ? items : []);
  const [git, startsPrograms] = [has('git'), has('programSteps')];
  const [hasSkillAndRule, hasHooks, hasMcp] = [has('skillAndRule'), has('hooks'), has('mcp')];
  const moves = [
    ...PLAIN_MOVES,
    ...only(has('commands'), 'command', 'command'),
    ...only(hasSkillAndRule, 'skill', 'writeSkilled', 'writeSkilled'),
    ...only(hasHooks, 'writeHooked', 'writeHooked'),
    ...only(hasMcp, 'mcp', 'mcp', 'mcp'),
  ];
  const several = <T>(least: number, most: number, draw: () => T) =>
    Array.from({ length: dice.between(least, most) }, draw);
  let agents = 0;
  const agent = () => ({
    name: `a${++agents}`,
    moves: several(0, 2, () => dice.pick(moves)).flatMap((move) => [BEFORE[move] ?? [], move].flat()),
    isolated: git && dice.chance(0.6),
    check: startsPrograms ? dice.pick([undefined, 'true', 'false'] as const) : undefined,
  });
  const shapes = ['parallel', 'parallel', ...Object.keys(SHAPES)] as Stage['shape'][];
  return {
    stages: several(1, 2, () => ({ shape: dice.pick(shapes), agents: several(1, 3, agent) })),
    git,
    applies: git && dice.chance(0.5),
    economy: has('economy'),
    hasSkillAndRule,
    hasHooks,
    hasMcp,
    mode: dice.pick([null, null, 'default', 'default', 'acceptEdits', 'bypassPermissions']),
    trusted: dice.chance(0.5),
    concurrency: dice.pick([1, 2, 8]),
    capUsd: dice.pick([0.05, 0.2, 0.5, 25, 25]),
    dailyCapUsd: dice.pick([0.3, 100, 100, 100]),
    asks: dice.chance(0.25),
    steps: [
      ...only(has('fetch'), 'fetch'),
      ...only(dice.chance(0.25), 'read'),
      ...only(startsPrograms, 'files', 'shell'),
      ...only(dice.chance(0.08), 'fail'),
    ],
    pilot: dice.pick([undefined, undefined, 1, 2]),
  };
}

export function scriptOf({ asks, steps, stages, applies }: Scenario): string {
  const callOf = ({ name, moves, isolated, check }: AgentPlan) =>
    `agent('<${name}> ${moves.join(' ')}', { label: '${name}'${isolated ? ", isolation: 'worktree'" : ''}${check ? `, check: '${check}'` : ''} })`;
  return [
    "export const meta = { name: 'job', description: 'A simulated job' }",
    'const after = (ms) => new Promise((done) => setTimeout(() => done(0), ms))',
    'const results = []',
    `const answer = ${asks ? `fanout.ask('Go on?', { choices: ${JSON.stringify(CHOICES)} })` : "'Not asked'"}`,
    ...steps.map((step) => `if (!(${STEPS[step]})) throw new Error('The ${step} step gave a wrong value')`),
    ...stages.map(({ shape, agents }, at) => `phase('P${at}'); results.push(${SHAPES[shape](agents.map(callOf))})`),
    ...(applies ? ["results.push(await fanout.apply().catch(() => 'Denied'))"] : []),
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
  const agents = plansOf(scenario);
  return [
    ...(agents.length > 1 ? agents.map((agent) => replacing(agent, [])) : []),
    ...agents.flatMap((agent) =>
      agent.moves.map((_, at) => replacing(agent, [{ ...agent, moves: agent.moves.toSpliced(at, 1) }])),
    ),
  ];
}

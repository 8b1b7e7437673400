import { type History, type Played, replay } from './history.ts';
import { scriptOf, smallerScenarios } from './scenario.ts';

const MAX_REPLAYS = 60;
const FEATURE = process.env.FANOUT_FEATURE ? `FANOUT_FEATURE=${process.env.FANOUT_FEATURE} ` : '';

function* smallerThan(history: History): Generator<History> {
  const { steps, scenario } = history;
  for (let size = steps.length; size >= 1; size = Math.floor(size / 2))
    for (let at = 0; at < steps.length; at += size) yield { ...history, steps: steps.toSpliced(at, size) };
  for (const smaller of smallerScenarios(scenario)) yield { ...history, scenario: smaller };
}

/** Leaves out steps, agents and moves for as long as the history still fails in the same way. */
export async function shrink(failed: Played, replaysLeft = MAX_REPLAYS): Promise<Played> {
  for (const candidate of smallerThan(failed)) {
    if (replaysLeft-- <= 0) break;
    const played = await replay(candidate);
    if (played.failure?.kind === failed.failure?.kind) return shrink(played, replaysLeft);
  }
  return failed;
}

export function describeFailure({ seed, scenario, trace, failure }: Played): string {
  const { stages: _, ...terms } = scenario;
  const indented = (lines: string[]) => lines.map((line) => `    ${line}`);
  return [
    `Seed ${seed}: ${failure?.message}`,
    `  Again: ${FEATURE}npm run simulate -- 1 ${seed}`,
    `  ${JSON.stringify(terms)}`,
    ...indented(scriptOf(scenario).split('\n').slice(3, -1)),
    '  Steps:',
    ...indented(trace.length > 40 ? [...trace.slice(0, 36), '…', ...trace.slice(-3)] : trace),
  ].join('\n');
}

import { z } from 'zod';
import type { PhaseForecast } from '../../../../shared/protocol/launch.ts';
import type { AgentRequest } from '../../script/sandbox/requests/agent.ts';
import { phaseOfStep } from '../calls/steps/step-text.ts';
import type { LaunchPlan } from '../contract.ts';
import { phaseOf } from '../scheduling/model-resolver.ts';
import type { Play } from './plays.ts';
import type { Rehearsed } from './rehearsal.ts';

export interface PhaseCount extends Pick<PhaseForecast, 'title' | 'detail' | 'count' | 'exact'> {
  fewest: AgentRequest[];
  /** If the count has no upper end, these are only a sample. */
  most: AgentRequest[];
  isOpenEnded: boolean;
  /** How many more agents each further item of a list brings. */
  perItem: number;
}

/** A script that is stopped by a limit, and not by its own choice, would have gone on. */
const ranAway = ({ ending }: Rehearsed) =>
  !ending || (ending.status === 'failed' && /call cap reached|reached its limit of/.test(ending.error.message));

const byPhase = ({ agents }: Rehearsed) =>
  Map.groupBy(
    agents.map(({ request }) => request),
    phaseOf,
  );

export function countPhases(plan: LaunchPlan, plays: [Play, ...Play[]]): PhaseCount[] {
  const sides = plays.map(({ one, two }) => ({
    short: byPhase(one),
    long: byPhase(two),
    hasReturned: one.ending?.status === 'returned' && two.ending?.status === 'returned',
    hasRunAway: ranAway(one),
  }));
  const finished = sides[0]?.hasReturned ?? false;
  const details = new Map(plan.script.meta.phases.map(({ title, detail }) => [title, detail]));
  const withSteps = new Set(plays.flatMap(({ one }) => one.steps.map(phaseOfStep)));
  const titles = new Set([...details.keys(), ...sides.flatMap(({ short, long }) => [...short.keys(), ...long.keys()])]);
  let item = 'item';

  return [...titles].map((title) => {
    const seen = sides.map((side) => ({
      ...side,
      calls: side.short.get(title) ?? [],
      more: side.long.get(title) ?? [],
    }));
    // A branch on which the script throws is left out of the low estimate, since that run would never finish.
    const ends = seen.filter(({ hasReturned }, index) => hasReturned || index === 0);
    const fewest = ends.map(({ calls }) => calls).reduce((a, b) => (b.length < a.length ? b : a));
    const top = seen.reduce((a, b) => (b.calls.length > a.calls.length ? b : a));
    const perItem = Math.max(0, ...seen.map(({ calls, more }) => more.length - calls.length));
    const isEndless = top.hasRunAway && top.calls.length > 0;
    const isUnreached = top.calls.length === 0 && !withSteps.has(title);
    const isOpenEnded = perItem > 0 || isEndless || !finished;
    const most = isEndless && top !== seen[0] ? top.calls.slice(0, fewest.length + 1) : top.calls;
    const exact = !isOpenEnded && !isUnreached && fewest.length === most.length;
    const counted = { fewest, most: most.length > 0 ? most : top.more, isOpenEnded, perItem, exact };
    const count = isUnreached ? 'not known yet' : countText(counted, isEndless || !finished, item);
    item = most.map(listItemName).find(Boolean) ?? item;
    return { title, detail: details.get(title), count, ...counted };
  });
}

function countText(phase: Omit<PhaseCount, 'title' | 'count'>, isCutShort: boolean, item: string): string {
  const [least, most] = [phase.fewest.length, phase.most.length];
  if (phase.exact) return least === 0 ? 'none' : String(least);
  if (!phase.isOpenEnded) return `${least} to ${most}`;
  // When lists go from one item to two, a count for each item doubles, and a count for each item of each item quadruples.
  if (!isCutShort && (phase.perItem === most || phase.perItem === most * 3))
    return `${least < most ? 'up to ' : ''}${most} per ${item}`;
  return least === 0 ? '0 or more' : `at least ${least}`;
}

const ListHolder = z.object({ properties: z.record(z.string(), z.looseObject({ type: z.unknown().optional() })) });

/** "finding", for a schema whose first list is `findings`. */
function listItemName({ options }: AgentRequest): string | undefined {
  if (!options.schema) return undefined;
  const properties = Object.entries(ListHolder.safeParse(options.schema).data?.properties ?? {});
  const name = properties.find(([, property]) => property.type === 'array')?.[0];
  if (name === undefined) return undefined;
  return /[^s]s$/.test(name) ? name.replace(/ies$/, 'y').replace(/(ch|sh|x|ss)es$|s$/, '$1') : `item of ${name}`;
}

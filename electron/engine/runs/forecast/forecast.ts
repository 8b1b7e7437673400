import { nearJsonWarning } from '../../../../shared/near-json.ts';
import type { Forecast, PhaseForecast } from '../../../../shared/protocol/launch.ts';
import { totalTokens } from '../../../../shared/usage.ts';
import { inOneLook } from '../../config/fresh.ts';
import { CHARACTERS_PER_TOKEN, charactersPerTokenOf } from '../../models/cache/request-shape.ts';
import { anthropicId, anthropicListPrice, usageOfAgent } from '../../models/pricing/prices.ts';
import type { AgentRequest } from '../../script/sandbox/requests/agent.ts';
import type { LaunchPlan } from '../contract.ts';
import { NO_OVERRIDES } from '../lifecycle/run-config.ts';
import type { RunPorts } from '../ports.ts';
import { createModelResolver, type ModelResolver, phaseOf } from '../scheduling/model-resolver.ts';
import { withPrompt } from './estimate.ts';
import { expectedUse, PROMPT_END_CHARS } from './expected-use.ts';
import { isLarge } from './large-run.ts';
import { countPhases, type PhaseCount } from './phase-counts.ts';
import { type Play, playEachSide } from './plays.ts';
import { onlyReads } from './read-only.ts';
import { rehearsalStop } from './rehearsal.ts';
import { declarationWarnings, wantedRules } from './wanted-rules.ts';

const PAST_AGENTS = 500;
/** For telling whether a run is large, where a list's length is not known until the run. */
const ASSUMED_LIST_LENGTH = 20;
const LIST_PRICES = ' With no account yet, the prices are Anthropic’s.';

type Pricer = ReturnType<typeof createPricer>;

export async function forecast(ports: RunPorts, plan: LaunchPlan): Promise<Forecast> {
  const project = ports.projectFor(plan);
  const settings = project.config.settings();
  const warnings = [...settings.unsupported, ...project.config.skillWarnings(), ...declarationWarnings(plan)];
  const argsWarning = nearJsonWarning(JSON.parse(plan.argsJson ?? 'null'));
  if (argsWarning) warnings.push(argsWarning);
  const resolver = createModelResolver(ports.models, project, { plan, overrides: NO_OVERRIDES }, (text) =>
    warnings.push(text),
  );
  const plays = await playEachSide(ports, { plan, resolver });
  const [{ one }] = plays;
  if (one.ending?.status === 'failed') warnings.push(rehearsalStop(one.ending.error));
  if (!one.ending) warnings.push('Rehearsal stopped at its time limit, so there may be more agents than it counted.');

  const pricer = createPricer(ports, plan, resolver);
  const phases = inOneLook(() => countPhases(plan, plays).map((phase) => pricePhase(phase, pricer)));
  const sum = (part: (phase: (typeof phases)[number]) => number) => phases.reduce((all, each) => all + part(each), 0);
  const range = (unit: 'tokens' | 'usd') => ({ low: sum(({ low }) => low[unit]), high: sum(({ high }) => high[unit]) });
  const mostAgents = sum(({ counted }) => counted.most.length);
  const agents = sum(({ shown }) => shown.agents);
  const size = { agents, tokens: sum((phase) => phase.likelyTokens) };

  return {
    phases: phases.map(({ shown }) => (pricer.isPriced() ? shown : { ...shown, usdEach: undefined })),
    agents,
    exact: one.ending?.status === 'returned' && phases.every(({ shown }) => shown.exact),
    isOpenEnded: one.ending?.status !== 'returned' || phases.some(({ counted }) => counted.isOpenEnded),
    tokens: range('tokens'),
    usd: pricer.isPriced() ? range('usd') : null,
    basis: pricer.basis + (pricer.accounts.size === 0 && mostAgents > 0 ? LIST_PRICES : ''),
    accounts: [...pricer.accounts],
    large: isLarge(size, settings, plan.ultracode),
    onlyReads: onlyReads(plays, resolver),
    ...(await wantedRules(project, plan, commandsIn(plays))),
    warnings: [...new Set([...warnings, ...one.warnings, ...project.config.agentFileFaults()])],
  };
}

function commandsIn(plays: Play[]): string[] {
  const commands = plays.flatMap(({ one }) => [
    ...one.steps.map(({ input }) => (input.step === 'shell' ? input.command : undefined)),
    ...one.agents.map(({ request }) => request.options.check),
  ]);
  return [...new Set(commands)].filter((command) => command !== undefined);
}

function pricePhase(counted: PhaseCount, pricer: Pricer) {
  const { title, detail, count, exact, fewest, most, isOpenEnded, perItem } = counted;
  const low = pricer.total(fewest, 'low');
  const atMost = pricer.total(most, 'high');
  // The branch with fewer agents may still cost more, if those use a dearer model.
  const high = fewest === most ? atMost : [atMost, pricer.total(fewest, 'high')].reduce(greater);
  const mostAtLow = fewest === most ? low : pricer.total(most, 'low');
  const usdEach =
    isOpenEnded && most.length > 0 ? { low: mostAtLow.usd / most.length, high: atMost.usd / most.length } : undefined;
  const models = [...new Set(most.map(pricer.modelName))];
  const shown: PhaseForecast = { title, detail, agents: fewest.length, count, exact, models, usdEach };
  const growth = 1 + (perItem * (ASSUMED_LIST_LENGTH - 1)) / Math.max(1, most.length);
  // The ends of the range are a factor apart, so its middle is their geometric mean.
  return { counted, shown, low, high, likelyTokens: Math.sqrt(mostAtLow.tokens * atMost.tokens) * growth };
}

type Cost = { tokens: number; usd: number };
const greater = (a: Cost, b: Cost): Cost => ({ tokens: Math.max(a.tokens, b.tokens), usd: Math.max(a.usd, b.usd) });

function createPricer({ calls, models }: RunPorts, plan: LaunchPlan, resolver: ModelResolver) {
  const workflow = plan.script.meta.name;
  const past = calls.pastAgents({ project: plan.project, workflow, limit: PAST_AGENTS, chars: PROMPT_END_CHARS });
  const expected = expectedUse(plan.project, workflow, past);
  const accounts = new Set<string>();
  let isPriced = true;
  const modelOf = (request: AgentRequest) => {
    const { model, choice } = resolver.setupOf(request);
    return model ?? choice.model;
  };

  function total(requests: AgentRequest[], end: 'low' | 'high'): Cost {
    const cost = { tokens: 0, usd: 0 };
    for (const [model, served] of Map.groupBy(requests, modelOf)) {
      const priceAt = typeof model === 'string' ? anthropicListPrice(model) : models.priceOf(model, plan.project);
      if (typeof model !== 'string') accounts.add(model.account);
      if (!priceAt(0)) isPriced = false;
      const rate = charactersPerTokenOf(typeof model === 'string' ? anthropicId(model) : model.id);
      for (const request of served) {
        const promptTokens = request.prompt.length / (end === 'low' ? CHARACTERS_PER_TOKEN : rate);
        const { tokens, times } = expected.of(phaseOf(request), request.prompt, rate)[end];
        const used = withPrompt(tokens, promptTokens);
        cost.tokens += Math.round(totalTokens(used) * times);
        cost.usd += usageOfAgent(used, priceAt, promptTokens).costUsd * times;
      }
    }
    return cost;
  }

  function modelName(request: AgentRequest): string {
    const model = modelOf(request);
    return typeof model === 'string' ? model : model.id;
  }

  return { total, modelName, accounts, basis: expected.basis, isPriced: () => isPriced };
}

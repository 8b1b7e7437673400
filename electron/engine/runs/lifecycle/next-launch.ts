import { Problem } from '../../../../shared/problem.ts';
import type { Relaunch, Resume, RunRow } from '../../../../shared/protocol/run.ts';
import { bundledGrants } from '../../config/workflows/bundled.ts';
import type { Flags } from '../../config/settings/settings-shape.ts';
import { argsToJson } from '../../script/args.ts';
import { parseScript } from '../../script/parse/parse.ts';
import type { Beginning } from './begin.ts';
import { pinChildren } from '../replay/children.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunPorts } from '../ports.ts';
import { resumedByCommand, resumedInApp } from './run-flags.ts';
import { loadRunConfig, NO_OVERRIDES, scriptOf, type RunConfig } from './run-config.ts';

export const isUnfinished = ({ status }: RunRow) => status !== 'completed' && status !== 'failed';

function nextConfig(ports: RunPorts, run: RunRow, flags: Flags): RunConfig {
  if (run.rehearsal) throw new Problem('rehearsal', 'A rehearsal has nothing to resume. Start the workflow itself.');
  const { plan, overrides } = loadRunConfig(ports, run.id);
  const model = { ...plan.model, account: ports.models.accounts.pinned() ?? plan.model.account };
  return { plan: (ports.interactive ? resumedInApp : resumedByCommand)({ ...plan, model }, flags), overrides };
}

/** A run that has finished can't go on from where it was, so resuming it is a relaunch. */
export function resumeOf(ports: RunPorts, previous: RunRow, resume: Resume, flags: Flags): Beginning {
  const { plan, overrides } = nextConfig(ports, previous, flags);
  const { capUsd = plan.capUsd, model = overrides.model, skipPhase } = resume;
  const unchanged = capUsd === plan.capUsd && !resume.model && skipPhase === undefined;
  const warnedPhase = previous.pause?.kind === 'projectedCap' && unchanged ? previous.pause.phase : undefined;
  const goesOn = isUnfinished(previous);
  const next = {
    model,
    skipPhases: goesOn ? overrides.skipPhases.concat(skipPhase ?? []) : [],
    keepStale: resume.keepStale,
    waivedPhases: overrides.waivedPhases.concat(warnedPhase ?? []),
    pilot: resume.pilot ?? (goesOn && previous.pause?.kind !== 'pilot' ? overrides.pilot : undefined),
  };
  return {
    previous,
    runConfig: { plan: { ...plan, capUsd }, overrides: next },
    relaunch: goesOn ? undefined : { force: [], retryFailed: false },
    newScript: false,
  };
}

export function relaunchOf(
  ports: RunPorts,
  previous: RunRow,
  relaunch: Relaunch & { capUsd?: number },
  flags: Flags,
): Beginning {
  const { plan, overrides } = nextConfig(ports, previous, flags);
  const edited = relaunch.script === undefined ? plan : withScript(ports, plan, relaunch.script);
  const argsJson = relaunch.args === undefined ? plan.argsJson : argsToJson(relaunch.args);
  return {
    previous,
    runConfig: {
      plan: { ...edited, argsJson, capUsd: relaunch.capUsd ?? plan.capUsd },
      overrides: { ...NO_OVERRIDES, model: overrides.model, pilot: relaunch.pilot, keepStale: relaunch.keepStale },
    },
    relaunch,
    newScript: edited.script.hash !== plan.script.hash,
  };
}

/** For `resumeFromRunId`, where the conversation brings a whole new plan. */
export function replanOf(ports: RunPorts, previous: RunRow, plan: LaunchPlan): Beginning {
  if (previous.project !== plan.project) {
    throw new Problem('no-run', `Run ${previous.id} belongs to another project: nothing to resume here.`);
  }
  const newScript = nextConfig(ports, previous, {}).plan.script.hash !== plan.script.hash;
  return {
    previous,
    runConfig: { plan, overrides: { ...NO_OVERRIDES, pilot: plan.pilot } },
    relaunch: { force: [], retryFailed: false },
    newScript,
  };
}

function withScript(ports: RunPorts, plan: LaunchPlan, text: string): LaunchPlan {
  const script = scriptOf(parseScript(text));
  // A bundled workflow's allow rules go with its exact text, so an edited copy loses them.
  const lost = script.hash === plan.script.hash ? [] : bundledGrants(ports.places, plan.script.hash);
  const runRules = plan.runRules.filter((rule) => !lost.includes(rule));
  return pinChildren({ ...plan, script, runRules }, ports.projectFor(plan)).plan;
}

import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Problem } from '../../../../shared/problem.ts';
import type { ParsedScript, Sandbox, SandboxOptions, WorkflowRef } from '../../script/contract.ts';
import { openSandbox } from '../../script/sandbox/sandbox.ts';
import type { LaunchPlan } from '../contract.ts';
import type { RunProject } from '../ports.ts';
import { readScript } from '../../config/workflows/workflow-library.ts';
import type { Clock } from '../../system/clock.ts';
import { isInside } from '../../system/paths.ts';
import { scriptOf } from '../lifecycle/run-config.ts';

const refName = (ref: WorkflowRef) => ('name' in ref ? ref.name : `path:${ref.scriptPath}`);

/** Reads a script's children now, so that the bytes approved are the bytes run. */
export function pinChildren(plan: LaunchPlan, project: RunProject): { plan: LaunchPlan; hash: string } {
  const { refs, dynamic } = plan.script.children;
  const pinned = refs.flatMap((ref) => {
    const child = tryChild(ref, plan, project);
    return child ? [[refName(ref), child] as const] : [];
  });
  // A computed name could reach any saved workflow, so a change to any of them asks again.
  const reachable = dynamic ? project.config.workflows().map(({ name }) => tryChild({ name }, plan, project)) : [];
  const hashes = [plan.script, ...pinned.map(([, child]) => child), ...reachable].map((script) => script?.hash);
  return { plan: { ...plan, children: Object.fromEntries(pinned) }, hash: hash('sha256', hashes.join()) };
}

export function openPlanSandbox(
  plan: LaunchPlan,
  project: RunProject,
  clock: Clock,
  wishes: Pick<SandboxOptions, 'keepsThread' | 'followsItems'>,
): Sandbox {
  const children = new Map(Object.entries(plan.children));
  return openSandbox({
    script: plan.script,
    argsJson: plan.argsJson,
    budgetTokens: plan.budgetTokens,
    maxAgents: project.config.settings().maxAgents,
    clock,
    ...wishes,
    loadWorkflow: (ref) => children.get(refName(ref)) ?? findChild(ref, plan, project),
  });
}

/** A child that can't be loaded throws when the script calls it, where the script can catch that. */
function tryChild(ref: WorkflowRef, plan: LaunchPlan, project: RunProject): ParsedScript | undefined {
  try {
    return findChild(ref, plan, project);
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

function findChild(ref: WorkflowRef, plan: LaunchPlan, project: RunProject): ParsedScript {
  if ('name' in ref) return project.config.findWorkflow(ref.name, plan.plugin).script;
  const written = path.resolve(project.root, ref.scriptPath);
  const stats = fs.statSync(written, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Problem('no-workflow', `Workflow script file not found: ${ref.scriptPath}`);
  if (!mayRead(written, plan, project)) {
    throw new Problem('denied', `'${ref.scriptPath}' is outside the project or under a Read deny. Add its folder.`);
  }
  return scriptOf(readScript(written).parsed);
}

function mayRead(written: string, plan: LaunchPlan, { root, config, permissions }: RunProject): boolean {
  const file = fs.realpathSync.native(written);
  const folders = [root, ...plan.extraDirs, ...config.settings().additionalDirectories];
  const reachable =
    folders.some((folder) => isInside(folder, file)) || config.workflows().some((saved) => saved.path === written);
  const allowed = permissions.readFilter({
    requester: { label: plan.script.meta.name },
    workspace: root,
    mode: () => plan.mode,
    runRules: plan.runRules,
    extraDirs: () => plan.extraDirs,
    userRequest: () => plan.userRequest,
    payer: { project: root },
  });
  return reachable && allowed(written) && allowed(file);
}

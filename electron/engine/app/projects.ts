import path from 'node:path';
import type { ProjectView } from '../../../shared/protocol/project.ts';
import { createSupervisor } from '../agents/supervisor.ts';
import type { ChatProject } from '../chat/ports.ts';
import type { Env, Places } from '../config/places.ts';
import type { ProjectConfig } from '../config/project-config.ts';
import type { Flags } from '../config/settings/settings-shape.ts';
import type { Models } from '../models/models.ts';
import type { Approvals } from '../permissions/approvals/approvals.ts';
import { createPermissions } from '../permissions/permissions.ts';
import type { RunProject } from '../runs/ports.ts';
import type { Db } from '../store/database.ts';
import { sandboxProblemNotice } from '../tools/sandbox/no-sandbox.ts';
import { renamedPaths } from '../tools/sandbox/renamed-paths.ts';
import { createToolbox } from '../tools/toolbox.ts';
import type { Configs } from './configs.ts';
import type { Clock } from '../system/clock.ts';
import { hideKeys } from '../tools/hidden-keys.ts';
import { hideSecretVariables } from '../tools/shell/hidden-secrets.ts';

export type Project = RunProject & ChatProject;

interface ProjectPorts {
  db: Db;
  clock: Clock;
  places: Places;
  env: Env;
  models: Models;
  approvals: Approvals;
  configs: Configs;
  canAsk: (root: string) => boolean;
  onNotice: () => void;
}

/** A folder's permissions, tools and agents, built once for each set of flags that it is used with. */
export function createProjects(ports: ProjectPorts) {
  const built = new Map<ProjectConfig, { project: Project; usedAt: number }>();

  /** Lets go of the projects that are not `inUse`, nor used since `cutoff`. Each is built again when next needed. */
  async function evict(inUse: ReadonlySet<ProjectConfig>, cutoff: number): Promise<void> {
    const unused = [...built].filter(([config, { usedAt }]) => usedAt < cutoff && !inUse.has(config));
    for (const [config] of unused) built.delete(config);
    ports.configs.keepOnly(inUse.union(built));
    await Promise.all(unused.map(([, { project }]) => project.toolbox.close()));
  }

  return {
    get(root: string, flags: Flags): Project {
      const config = ports.configs.get(root, flags);
      const project = built.get(config)?.project ?? buildProject(ports, root, config);
      built.set(config, { project, usedAt: ports.clock.steadyNow() });
      return project;
    },
    evict,
    close: () => evict(new Set(), Infinity),
  };
}

function buildProject(
  { db, clock, places, env, models, approvals, canAsk, onNotice }: ProjectPorts,
  root: string,
  config: ProjectConfig,
): Project {
  const basics = { root, db, clock, places, env, models, settings: () => config.settings() };
  const redact = (text: string) => hideKeys(hideSecretVariables(text, basics), models.secrets());
  const permissions = createPermissions({ ...basics, redact, approvals, canAsk: () => canAsk(root) });
  const outside = { ...basics, permissions };
  const toolbox = createToolbox({ ...outside, setup: config, onNotice });
  const runAgent = createSupervisor({ ...outside, toolbox, instructions: () => config.instructions() });
  return { root, config, permissions, toolbox, outside, runAgent };
}

export function viewOf(root: string, config: ProjectConfig, places: Places): ProjectView {
  const { trusted, errors, disableWorkflows, workflowKeywordTriggerEnabled } = config.settings();
  return {
    path: root,
    name: path.basename(root) || root,
    trusted,
    awaitingTrust: config.awaitingTrust(),
    settingsErrors: errors,
    renamed: renamedPaths(places, root),
    noSandbox: config.settings().sandbox ? sandboxProblemNotice(places) : null,
    workflowsEnabled: !disableWorkflows,
    keywordEnabled: workflowKeywordTriggerEnabled && !disableWorkflows,
  };
}

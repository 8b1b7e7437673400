import { systemClock } from '../system/clock.ts';
import { stampOfFile } from './files.ts';
import { keepFresh } from './fresh.ts';
import { agentFiles, loadAgentTypes } from './instructions/agent-types.ts';
import type { FileAccess } from './instructions/file-access.ts';
import { followInstructions } from './instructions/instructions.ts';
import { findPlugins } from './plugins/plugins.ts';
import type { ConfigContext } from './settings/layers.ts';
import type { Settings } from './settings/settings-shape.ts';
import { followSkills } from './skills/skills.ts';
import type { SkillRow } from '../../../shared/protocol/setup.ts';
import { extrasFiles, readPluginExtras } from './plugins/plugin-extras.ts';

export type SetupFiles = ReturnType<typeof followProjectFiles>;

/** The instructions, skills and agent types that these settings admit. Each is read when it is first wanted. */
export function followProjectFiles(context: ConfigContext, settings: () => Settings) {
  const { root, places, env, clock = systemClock } = context;
  const accesses = new WeakMap<Settings, FileAccess>();
  function access(): FileAccess {
    const current = settings();
    const known = accesses.get(current);
    if (known) return known;
    const mayRead = context.importFilter?.(root ?? places.userHome, places, current) ?? (() => false);
    const built = { root, places, trusted: current.trusted, mayRead };
    accesses.set(current, built);
    return built;
  }
  const plugins = () => findPlugins(root, places, settings());
  const instructions = followInstructions(access, clock);
  const skills = followSkills(access, plugins, clock);

  let usesSkills = false;
  function skillsOfAgents() {
    usesSkills = true;
    return skills.get().skills;
  }
  const search = () => ({ root, places, plugins: plugins(), skills: skillsOfAgents, settings: settings(), env });
  const agents = keepFresh(
    () =>
      agentFiles(search())
        .map((file) => stampOfFile(file.path))
        .join(),
    () => loadAgentTypes(search()),
    clock,
    // The skills are built again whenever the settings are.
    () => (usesSkills ? skills.get() : settings()),
  );
  const extras = keepFresh(
    () => plugins().flatMap(extrasFiles).map(stampOfFile).join(),
    () => readPluginExtras(plugins(), settings(), env),
    clock,
    settings,
  );
  return { access, plugins, instructions, skills, agents, extras };
}

export function awaitingTrustIn(settings: Settings, { instructions, skills, extras, agents }: SetupFiles): string[] {
  if (settings.trusted) return settings.awaitingTrust;
  const findings = [instructions, skills, extras].map((each) => each.get().findings);
  return [settings, ...findings, ...agents.get().types].flatMap((each) => each.awaitingTrust ?? []);
}

export function skillRows({ skills }: SetupFiles): SkillRow[] {
  return skills.get().skills.flatMap(({ name, description, isForUser }) => (isForUser ? { name, description } : []));
}

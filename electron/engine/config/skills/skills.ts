import path from 'node:path';
import { messageOf } from '../../../../shared/problem.ts';
import type { Clock } from '../../system/clock.ts';
import { readText, stampOfFile } from '../files.ts';
import { type Fresh, keepFresh } from '../fresh.ts';
import { admit, type FileAccess } from '../instructions/file-access.ts';
import { claudeFolders, markdownAt } from '../instructions/markdown-files.ts';
import type { Plugin } from '../plugins/plugins.ts';
import { type Findings, noFindings } from '../settings/layers.ts';
import { commandsIn, parseSkillFile, type SkillFile } from './skill-file.ts';

export interface Skill extends SkillFile {
  /** `name`, `folder:name` for a command in a subfolder, or `plugin:name`. */
  name: string;
  /** Shorter names that find it too, unless another skill has them. */
  aliases: string[];
  kind: 'skill' | 'command';
  path: string;
  pluginRoot?: string;
  /** Whether its commands run and its `allowedTools` count. */
  isTrusted: boolean;
}

export interface Skills {
  skills: Skill[];
  /** Their names and descriptions, for a system prompt. Empty if the model may load none. */
  listing: string;
  findings: Findings;
}

interface SkillSource {
  kind: Skill['kind'];
  path: string;
  /** The folder that was searched. */
  top: string;
  isProject: boolean;
  plugin?: Plugin;
}

/** The listing is part of every request, so past this its descriptions are shortened. */
const MAX_LISTING_CHARS = 20_000;
const MIN_DESCRIPTION_CHARS = 60;

/** Highest precedence first. As in Claude Code, a skill beats a command, and the user's beats the project's. */
function skillSources(access: FileAccess, plugins: Plugin[]): SkillSource[] {
  const { claudeDir } = access.places;
  const folders = [...new Set([claudeDir, ...claudeFolders(access)])];
  const under = (kind: Skill['kind'], top: string, origin: Pick<SkillSource, 'isProject' | 'plugin'>) =>
    markdownAt(top, kind === 'skill' ? 'SKILL.md' : undefined).map((file) => ({ kind, path: file, top, ...origin }));
  return (['skill', 'command'] as const).flatMap((kind) => [
    ...folders.flatMap((folder) => under(kind, path.join(folder, `${kind}s`), { isProject: folder !== claudeDir })),
    ...plugins.flatMap((plugin) =>
      plugin[`${kind}Paths`].flatMap((top) => under(kind, top, { isProject: false, plugin })),
    ),
  ]);
}

function namesFor({ kind, path: file, top, plugin }: SkillSource, ownName: string | undefined): string[] {
  const stem = path.basename(kind === 'skill' ? path.dirname(file) : file.slice(0, -'.md'.length));
  const nested = () => file.slice(top.length + 1, -'.md'.length).replaceAll(path.sep, ':') || stem;
  const names = [kind === 'skill' ? (ownName ?? stem) : nested(), stem].map((name) => name.replace(/\s+/g, '-'));
  return plugin ? [...names.map((name) => `${plugin.name}:${name}`), ...names] : names;
}

function readSkill(source: SkillSource, access: FileAccess, findings: Findings): Skill | undefined {
  const real = admit(source.path, source, access, findings);
  if (real === undefined) return undefined;
  const file = parseSkillFile(readText(real) ?? '');
  const [name = '', ...aliases] = namesFor(source, file.ownName);
  const isTrusted = source.plugin?.isTrusted ?? (access.trusted || !source.isProject);
  const wishes = isTrusted ? [] : [...commandsIn(file.body), ...file.allowedTools];
  if (wishes.length > 0) findings.awaitingTrust.push(`Commands and tools of /${name}: ${wishes.join(', ')}`);
  if (file.ignoredFields.length > 0) {
    findings.unsupported.push(`${source.path}: /${name} is loaded without its ${file.ignoredFields.join(', ')}.`);
  }
  return { ...file, name, aliases, kind: source.kind, path: source.path, pluginRoot: source.plugin?.root, isTrusted };
}

function loadSkills(sources: SkillSource[], access: FileAccess): Skills {
  const findings = noFindings();
  const byName = new Map<string, Skill>();
  for (const source of sources) {
    try {
      const skill = readSkill(source, access, findings);
      const first = skill && byName.get(skill.name);
      if (first) findings.unsupported.push(`${source.path} is not used, because ${first.path} has the same name.`);
      else if (skill) byName.set(skill.name, skill);
    } catch (error) {
      findings.unsupported.push(`${source.path} can't be read: ${messageOf(error)}.`);
    }
  }
  const skills = [...byName.values()];
  return { skills, listing: listingOf(skills, findings), findings };
}

function listingOf(all: Skill[], findings: Findings): string {
  const skills = all.filter(({ isForModel }) => isForModel);
  if (skills.length === 0) return '';
  const isLong = skills.reduce((sum, { description }) => sum + description.length, 0) > MAX_LISTING_CHARS;
  const room = isLong ? Math.max(MIN_DESCRIPTION_CHARS, Math.floor(MAX_LISTING_CHARS / skills.length)) : Infinity;
  if (isLong) findings.unsupported.push(`Models see only the first ${room} characters of each skill's description.`);
  const lines = skills.map(({ name, description }) => `- ${name}: ${description.slice(0, room).toWellFormed()}`);
  return `Skills. When one fits your task, load it with the Skill tool before you begin:\n${lines.join('\n')}`;
}

export function followSkills(access: () => FileAccess, plugins: () => Plugin[], clock: Clock): Fresh<Skills> {
  let sources: SkillSource[] = [];
  const stamp = () => (sources = skillSources(access(), plugins())).map((source) => stampOfFile(source.path)).join();
  return keepFresh(stamp, () => loadSkills(sources, access()), clock, access);
}

/** By its name, else by an alias, in any letter case and with or without the slash. */
export function pickSkill(skills: Skill[], written: string): Skill | undefined {
  const wanted = written.trim().replace(/^\//, '');
  const isWanted = (name: string) => name.toLowerCase() === wanted.toLowerCase();
  return (
    skills.find(({ name }) => name === wanted) ??
    skills.find(({ name }) => isWanted(name)) ??
    skills.find(({ aliases }) => aliases.some(isWanted))
  );
}

import { Effort } from '../../../../shared/protocol/model.ts';
import { isRecord } from '../../../../shared/json.ts';
import { resolvePath } from '../../system/paths.ts';
import {
  type Contribution,
  contributionsTo,
  isBypassDisabled,
  onlyManagedRules,
  type Sources,
} from './contributions.ts';
import { stampOfFile } from '../files.ts';
import { readFolderChoices } from './folder-choices.ts';
import { readHooks } from './hooks.ts';
import { type ConfigContext, noFindings, readLayers, settingsFiles } from './layers.ts';
import { claudeStateFile, mcpFile, readMcpServers } from './mcp-servers.ts';
import { ruleFault } from './rule-text.ts';
import { SETTING_KEYS, type SettingKey, SETTINGS, type Values } from './setting-table.ts';
import { flag } from './setting-types.ts';
import type { RuleText, Settings } from './settings-shape.ts';
import { isTrusted, trustFile } from './trust.ts';
import { readVariables } from './variables.ts';

export interface Resolved {
  settings: Settings;
  /** For each setting, the sources that count. The last one decides, except that lists merge. */
  deciding: Record<SettingKey, Contribution[]>;
}

export function settingsStamp(context: ConfigContext): string {
  const files = [
    ...settingsFiles(context).map(({ file }) => file),
    trustFile(context.places),
    claudeStateFile(context),
  ];
  if (context.root !== null) files.push(mcpFile(context.root));
  return files.map(stampOfFile).join();
}

/** With `mayTrust` off, an already trusted folder is read as if it were not. */
export function resolveSettings(context: ConfigContext, mayTrust = true): Resolved {
  const { root, places, flags } = context;
  const findings = noFindings();
  const trusted = mayTrust && root !== null && isTrusted(places, root, flags);
  const layers = readLayers(context, findings);
  const sources: Sources = { context, layers, trusted, findings };
  const deciding = byKey((key) => decidingOf(key, contributionsTo(key, sources)));
  // Each value was read by its own key's type.
  const values = byKey((key) => merged(key, deciding[key])) as Values;

  const base = root ?? places.userHome;
  const rules = (key: SettingKey) => deciding[key].flatMap((each) => rulesOf(key, each, sources));
  const env = readVariables(sources);
  const settings: Settings = {
    ...values,
    agentModel: values.agentModel === 'inherit' ? null : values.agentModel,
    allow: rules('allow'),
    ask: rules('ask'),
    deny: rules('deny'),
    additionalDirectories: values.additionalDirectories.map((folder) => resolvePath(base, folder, places.userHome)),
    pluginFolders: values.pluginFolders.map((folder) => resolvePath(places.userHome, folder, places.userHome)),
    disableBypassPermissionsMode: isBypassDisabled(layers),
    allowManagedPermissionRulesOnly: onlyManagedRules(layers),
    ...readHooks(sources, values.disableAllHooks ? deciding.disableAllHooks.at(-1)?.rank : undefined),
    env,
    ...readMcpServers(sources, env, values.disabledMcpjsonServers),
    ...readEnabledPlugins(sources),
    trusted,
    folderChoices: readFolderChoices(sources),
    ...findings,
  };
  return { settings, deciding };
}

/** A mistyped deny or ask would guard nothing, so it stops runs. A mistyped allow only leads to more questions. */
function rulesOf(key: SettingKey, { rank, source, value }: Contribution, sources: Sources): RuleText[] {
  const { context, layers, findings } = sources;
  const { places } = context;
  const parent = layers.find(({ file }) => file === source)?.parent;
  const root = rank === 'user' ? places.claudeDir : (parent ?? context.root ?? places.userHome);
  return (value as string[]).map((text) => {
    const fault = ruleFault(text);
    if (fault)
      findings[fault.isCertain && key !== 'allow' ? 'errors' : 'unsupported'].push(`${source}: ${fault.message}`);
    return { text, root, ...(parent && { base: parent }) };
  });
}

function byKey<T>(valueOf: (key: SettingKey) => T): Record<SettingKey, T> {
  return Object.fromEntries(SETTING_KEYS.map((key) => [key, valueOf(key)])) as Record<SettingKey, T>;
}

/**
 * The contributions that count. The lowest effort ceiling wins, and a managed allowlist replaces the others, so no file
 * can widen either.
 */
function decidingOf(key: SettingKey, all: Contribution[]): Contribution[] {
  if (key === 'maxEffortLevel') {
    const level = ({ value }: Contribution) => Effort.options.indexOf(value as Effort);
    return all.toSorted((a, b) => level(b) - level(a));
  }
  const managed = all.filter(({ rank }) => rank === 'managed');
  return SETTINGS[key].managedReplaces && managed.length > 0 ? managed : all;
}

function merged(key: SettingKey, contributions: Contribution[]): unknown {
  const { type, fallback } = SETTINGS[key];
  if (contributions.length === 0) return fallback;
  if (key === 'prices') return Object.assign({}, ...contributions.map(({ value }) => value));
  return type.kind === 'list' ? [...new Set(contributions.flatMap(({ value }) => value))] : contributions.at(-1)?.value;
}

/** A plugin's hooks run programs and may be guards, so a folder needs trust to switch them on or off. */
function readEnabledPlugins({ layers, trusted }: Sources): Pick<Settings, 'enabledPlugins' | 'trustedPlugins'> {
  const enabledIn = (some: Sources['layers']) => {
    const entries = some.flatMap(({ data }) =>
      Object.entries(isRecord(data.enabledPlugins) ? data.enabledPlugins : {}),
    );
    return [...new Map(entries)].flatMap(([id, value]) => ((flag.read(value) ?? Array.isArray(value)) ? id : []));
  };
  const trustedPlugins = enabledIn(layers.filter(({ rank }) => trusted || rank !== 'project'));
  return { enabledPlugins: [...new Set([...trustedPlugins, ...enabledIn(layers)])], trustedPlugins };
}

import path from 'node:path';
import { countOf, firstLine } from '../../../shared/format.ts';
import type { LoadedItem, SetupReport } from '../../../shared/protocol/setup.ts';
import type { WorkflowRow } from '../../../shared/protocol/workflow.ts';
import { isFolder, statOf } from '../system/paths.ts';
import { portableName } from './instructions/file-access.ts';
import type { InstructionFile } from './instructions/instruction-reader.ts';
import { claudeFolders } from './instructions/markdown-files.ts';
import { awaitingTrustIn, type SetupFiles } from './project-files.ts';
import { type ConfigContext, type Layer, noFindings, readLayers } from './settings/layers.ts';
import { SETTINGS } from './settings/setting-table.ts';
import type { CommandHook, Settings } from './settings/settings-shape.ts';
import { isRecord } from '../../../shared/json.ts';

/** The keys of Claude Code's settings files that are read apart from those in the table. */
const OTHER_KEYS = `$schema env hooks enabledPlugins allowedMcpServers deniedMcpServers allowManagedHooksOnly
  allowManagedPermissionRulesOnly permissions.disableBypassPermissionsMode`.split(/\s+/);
const READ_KEYS = new Set([...OTHER_KEYS, ...Object.values(SETTINGS).map(({ claudePath }) => claudePath)]);
const UNREAD_FOLDERS = ['output-styles', 'agent-memory'];

/** All that a project's setup comes to. It holds no variable's value, header or server argument, which may be secret. */
export function setupReport(
  context: ConfigContext,
  { settings, files, workflows }: { settings: Settings; files: SetupFiles; workflows: WorkflowRow[] },
): SetupReport {
  const layers = readLayers(context, noFindings()).filter(({ file }) => statOf(file));
  const { types, faults } = files.agents.get();
  const loaded: LoadedItem[] = [
    ...layers.map(({ rank, file }) => item('settings', rank, file)),
    ...instructionItems(context, files),
    ...files.skills.get().skills.map((skill) => item(skill.kind, `/${skill.name}`, skill.path, skill.description)),
    ...types.flatMap(({ name, source, description }) => (source ? item('agent', name, source, description) : [])),
    ...workflows.flatMap(({ name, path: file, meta, shadowed, source }) =>
      meta && !shadowed && source !== 'bundled' ? item('workflow', `/${name}`, file, meta.description) : [],
    ),
    ...[...settings.hooks, ...types.flatMap((type) => type.hooks ?? [])].map(hookItem),
    ...Object.entries(settings.mcpSources).map(([name, { source, agentTypes }]) =>
      item('server', name, source, agentTypes ? `For ${agentTypes.join(', ')}` : ''),
    ),
    ...files.plugins().map(({ name, root }) => item('plugin', name, root)),
  ];
  const notHonoured = [
    ...settings.unsupported,
    ...files.skills.get().findings.unsupported,
    ...faults,
    ...types.flatMap(({ source, unsupported }) => unsupported.map((what) => `${source}: ${what}`)),
    ...workflows.flatMap(({ path: file, error, shadowed }) =>
      error || shadowed ? `${file}: ${error?.message ?? 'another workflow of this name comes first.'}` : [],
    ),
    ...pluginFaults(settings, files),
    ...layers.flatMap(unreadKeys),
    ...claudeFolders(context)
      .flatMap((folder) => UNREAD_FOLDERS.map((name) => path.join(folder, name)))
      .flatMap((folder) => (isFolder(folder) ? `${folder} is not read.` : [])),
  ];
  return { loaded, notHonoured, awaitingTrust: awaitingTrustIn(settings, files), errors: settings.errors };
}

function item(kind: LoadedItem['kind'], name: string, source: string, detail = ''): LoadedItem {
  return { kind, name, source, detail: firstLine(detail) };
}

function instructionItems(context: ConfigContext, files: SetupFiles): LoadedItem[] {
  const { files: starting, rules } = files.instructions.get();
  const of = (kind: LoadedItem['kind'], { path: file, importedBy }: InstructionFile, detail: string) => {
    const origin = importedBy ? `, imported by ${portableName(importedBy, context)}` : '';
    return item(kind, path.basename(file), file, detail + origin);
  };
  return [
    ...starting.map((file) => of('instructions', file, countOf(file.text.length, 'character'))),
    ...rules.flatMap((rule) => rule.files.map((file) => of('rule', file, `For ${rule.patterns.join(', ')}`))),
  ];
}

function hookItem({ event, matcher, command, args = [], source }: CommandHook): LoadedItem {
  return item('hook', matcher ? `${event} (${matcher})` : event, source, [command, ...args].join(' '));
}

function pluginFaults({ enabledPlugins }: Settings, files: SetupFiles): string[] {
  const plugins = files.plugins();
  const missing = enabledPlugins.filter((id) => !plugins.some((plugin) => plugin.id === id));
  return [
    ...missing.map((id) => `The plugin ${id} is switched on, but not installed. Install it with Claude Code.`),
    ...plugins.flatMap(({ fault }) => fault ?? []),
  ];
}

function unreadKeys({ rank, file, parent, data }: Layer): string[] {
  if (parent) return [`${file} is above the project, so only its restrictions and PreToolUse hooks count.`];
  const { permissions, ...rest } = data;
  const keys = [
    ...Object.keys(rest),
    ...Object.keys(isRecord(permissions) ? permissions : {}).map((key) => `permissions.${key}`),
  ];
  const unread = keys.filter((key) => !READ_KEYS.has(key) && !(rank === 'managed' && key === 'fanout'));
  return rank === 'fanout' || unread.length === 0 ? [] : [`${file}: Fanout does not read ${unread.join(', ')}.`];
}

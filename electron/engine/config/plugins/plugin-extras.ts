import { isRecord } from '../../../../shared/json.ts';
import { readJsonObject } from '../files.ts';
import type { Env } from '../places.ts';
import { parseHooks } from '../settings/hooks.ts';
import { type Findings, noFindings } from '../settings/layers.ts';
import { admitServers, type NamedServer } from '../settings/mcp-servers.ts';
import type { CommandHook, Settings } from '../settings/settings-shape.ts';
import { manifestOf, type Plugin, pluginPaths } from './plugins.ts';

/** The programs that plugins bring. */
export interface PluginExtras {
  hooks: CommandHook[];
  servers: NamedServer[];
  findings: Findings;
}

const USUAL_FILES = { hooks: 'hooks/hooks.json', mcpServers: '.mcp.json' };
type Field = keyof typeof USUAL_FILES;

/** A manifest's field holds them inline, or names more files beside the usual one. */
function declaredIn({ root }: Plugin, field: Field) {
  const declared = [readJsonObject(manifestOf(root)).data[field]].flat();
  return {
    files: [...new Set(pluginPaths(root, [USUAL_FILES[field], ...declared]))],
    inline: declared.filter(isRecord),
  };
}

export function extrasFiles(plugin: Plugin): string[] {
  return [manifestOf(plugin.root), ...declaredIn(plugin, 'hooks').files, ...declaredIn(plugin, 'mcpServers').files];
}

function tablesOf(plugin: Plugin, field: Field, findings: Findings) {
  const { files, inline } = declaredIn(plugin, field);
  const read = files.map((source) => ({ source, ...readJsonObject(source) }));
  findings.unsupported.push(...read.flatMap(({ fault }) => (fault ? `Plugin ${plugin.name}: ${fault}` : [])));
  return [...read, ...inline.map((data) => ({ source: manifestOf(plugin.root), data }))].map(({ source, data }) => {
    const inner = data[field];
    return { source, table: isRecord(inner) ? inner : data };
  });
}

export function readPluginExtras(plugins: Plugin[], settings: Settings, env: Env): PluginExtras {
  const findings = noFindings();
  const hooks = (settings.onlyManagedHooks ? [] : plugins).flatMap((plugin) =>
    tablesOf(plugin, 'hooks', findings).flatMap(({ source, table }) =>
      parseHooks(table, { source, pluginRoot: plugin.root, mayRun: plugin.isTrusted }, findings),
    ),
  );
  const servers = plugins.flatMap((plugin) =>
    tablesOf(plugin, 'mcpServers', findings).flatMap(({ source, table }) => {
      // As in Claude Code, so that their tools are named mcp__plugin_name_server__tool.
      const entries = Object.entries(table).map(([name, entry]) => [`plugin:${plugin.name}:${name}`, entry] as const);
      const origin = { source, mayRun: plugin.isTrusted, pluginRoot: plugin.root };
      return admitServers(Object.fromEntries(entries), origin, { ...settings, processEnv: env, findings });
    }),
  );
  // The user can't mend someone else's plugin, so its faults are named and stop nothing.
  return {
    hooks,
    servers,
    findings: { ...findings, errors: [], unsupported: [...findings.errors, ...findings.unsupported] },
  };
}

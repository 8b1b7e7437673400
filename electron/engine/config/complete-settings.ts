import { isDeepStrictEqual } from 'node:util';
import type { AgentType } from './instructions/agent-file.ts';
import type { SetupFiles } from './project-files.ts';
import type { NamedServer } from './settings/mcp-servers.ts';
import type { Settings } from './settings/settings-shape.ts';
import { inOneLook } from './fresh.ts';

/** The settings with what instructions, plugins and agent files add. It gives the same object until something changes. */
export function completeSettings(base: () => Settings, { instructions, extras, agents }: SetupFiles): () => Settings {
  let kept: { parts: readonly unknown[]; settings: Settings } | undefined;
  return () => {
    const parts = inOneLook(() => [base(), instructions.get(), extras.get(), agents.get()] as const);
    if (kept && parts.every((part, index) => part === kept?.parts[index])) return kept.settings;
    const [own, { findings }, plugins, { types }] = parts;
    const settings = {
      ...own,
      errors: [...own.errors, ...findings.errors],
      unsupported: [...own.unsupported, ...findings.unsupported, ...plugins.findings.unsupported],
      hooks: [...own.hooks, ...plugins.hooks],
      mcpServers: { ...own.mcpServers },
      mcpSources: { ...own.mcpSources },
    };
    for (const server of plugins.servers) addServer(settings, server);
    for (const type of types) for (const server of type.servers ?? []) addServer(settings, server, type);
    kept = { parts, settings };
    return settings;
  };
}

/** Two agent files that define a server alike share it. */
function addServer(settings: Settings, { name, config, source }: NamedServer, type?: AgentType): void {
  const { mcpServers, mcpSources, unsupported } = settings;
  const first = Object.hasOwn(mcpSources, name) ? mcpSources[name] : undefined;
  if (!first) {
    mcpServers[name] = config;
    mcpSources[name] = { source, ...(type && { agentTypes: [type.name] }) };
  } else if (!isDeepStrictEqual(mcpServers[name], config)) {
    unsupported.push(`${source}: the MCP server ${name} is not started, because ${first.source} has one of that name.`);
  } else if (type) first.agentTypes?.push(type.name);
}

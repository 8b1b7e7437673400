import type { ToolSessionOptions } from './contract.ts';
import type { Settings } from '../config/settings/settings-shape.ts';
import { prefixOf } from './mcp/server.ts';

const toolOf = (entry: string): string => entry.split('(', 1)[0]?.trim() ?? '';

/** Whether an entry names the tool: exactly, by a wildcard, or by its server, as `mcp__github` does. */
function covers(entry: string, name: string): boolean {
  if (entry === name) return true;
  if (entry.endsWith('*')) return name.startsWith(entry.slice(0, -1));
  return entry.startsWith('mcp__') && name.startsWith(`${entry}__`);
}

export function isOffered(
  name: string,
  { tools, disallowedTools }: Pick<ToolSessionOptions, 'tools' | 'disallowedTools'>,
): boolean {
  if (disallowedTools.some((entry) => covers(entry.trim(), name))) return false;
  return tools?.some((entry) => covers(toolOf(entry), name)) ?? true;
}

/** Whether any of an MCP server's tools could be offered, so that the server is worth starting. */
export function wantsServer(prefix: string, { tools, disallowedTools, scope }: ToolSessionOptions): boolean {
  if (scope.readOnly || disallowedTools.some((entry) => covers(entry.trim(), prefix))) return false;
  return tools?.some((entry) => entry.startsWith(prefix) || covers(entry, prefix)) ?? true;
}

/** Adds to the scope the rules that are written in `tools` and `disallowedTools`, such as `Bash(git log *)`. */
export function narrowScope({ scope, tools, disallowedTools }: ToolSessionOptions): ToolSessionOptions['scope'] {
  const denyRules = [...(scope.denyRules ?? []), ...disallowedTools.filter((entry) => entry.includes('('))];
  const toolClamp = tools?.filter((entry) => entry.includes('(') && !tools.includes(toolOf(entry)));
  const commands = tools?.filter((entry) => toolOf(entry) === 'Bash') ?? [];
  if (commands.length === 0 || commands.includes('Bash')) return { ...scope, denyRules, toolClamp };
  // Two lists of patterns can't be intersected in general, so only the rules that both have are kept.
  return {
    ...scope,
    denyRules,
    toolClamp,
    bashClamp: scope.bashClamp?.filter((rule) => commands.includes(rule)) ?? commands,
  };
}

/** Withholds the MCP servers that other agent types' files define for themselves. */
export function withoutOthersServers(options: ToolSessionOptions, { mcpSources }: Settings): ToolSessionOptions {
  const withheld = Object.entries(mcpSources).flatMap(([name, { agentTypes }]) =>
    agentTypes && !agentTypes.includes(options.scope.agentType ?? '') ? prefixOf(name) : [],
  );
  return { ...options, disallowedTools: [...options.disallowedTools, ...withheld] };
}

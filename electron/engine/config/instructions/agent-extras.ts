import { isRecord } from '../../../../shared/json.ts';
import type { Env } from '../places.ts';
import { parseHooks } from '../settings/hooks.ts';
import { noFindings } from '../settings/layers.ts';
import { admitServers, type ServerOrigin } from '../settings/mcp-servers.ts';
import type { Settings } from '../settings/settings-shape.ts';
import type { AgentType } from './agent-file.ts';

/** The hooks and MCP servers in an agent file's frontmatter, which count for agents of that type alone. */
export function readAgentExtras(
  fields: Map<string, unknown>,
  origin: ServerOrigin,
  { settings, env }: { settings: Settings; env: Env },
): Pick<AgentType, 'hooks' | 'servers' | 'awaitingTrust' | 'unsupported'> {
  const findings = noFindings();
  const written = settings.onlyManagedHooks ? undefined : fields.get('hooks');
  const hooks = parseHooks(written, origin, findings).map((hook) =>
    hook.event === 'Stop' ? { ...hook, event: 'SubagentStop' as const, matcher: '' } : hook,
  );
  // A bare name refers to a server that is set up elsewhere, which every agent has already.
  const servers = [fields.get('mcpservers') ?? []]
    .flat()
    .filter(isRecord)
    .flatMap((table) => admitServers(table, origin, { ...settings, processEnv: env, findings }));
  const { errors, unsupported, awaitingTrust } = findings;
  const waiting = awaitingTrust.map((what) => `Left out until the folder is trusted: ${what}`);
  return { hooks, servers, awaitingTrust, unsupported: [...errors, ...unsupported, ...waiting] };
}

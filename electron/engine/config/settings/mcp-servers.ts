import path from 'node:path';
import { z } from 'zod';
import { faultsText, PLAIN_WORDS } from '../../../../shared/checked.ts';
import { messageOf } from '../../../../shared/problem.ts';
import { isRecord } from '../../../../shared/json.ts';
import type { Sources } from './contributions.ts';
import { foldersUpToRepository, readJsonObject } from '../files.ts';
import { type ConfigContext, type Findings, valueAt } from './layers.ts';
import { mcpObjection, readMcpPolicy } from './mcp-policy.ts';
import type { Env } from '../places.ts';
import type { McpServerConfig, OAuthSettings, Settings } from './settings-shape.ts';
import { ACCOUNT_VARIABLE } from './variables.ts';

const Texts = z.record(z.string(), z.coerce.string()).default({});
const OAuth = z.object({
  clientId: z.union([z.string().trim().min(1), z.int().transform(String)]).optional(),
  clientSecret: z.string().optional(),
  callbackPort: z.coerce.number().int().min(1).max(65_535).optional(),
  scopes: z.union([z.string(), z.array(z.string()).transform((list) => list.join(' '))]).optional(),
});
const Server = z.union([
  z.object({
    type: z.literal('stdio').optional(),
    command: z.string().trim().min(1),
    args: z.array(z.coerce.string()).default([]),
    env: Texts,
  }),
  z.object({
    type: z.enum(['http', 'streamable-http']).optional(),
    url: z.string(),
    headers: Texts,
    oauth: z.unknown().optional(),
  }),
]);

export const mcpFile = (root: string) => path.join(root, '.mcp.json');

/** Where Claude Code keeps the servers that `claude mcp add` made. */
export function claudeStateFile({ places, env }: ConfigContext): string {
  return path.join(env.CLAUDE_CONFIG_DIR ? places.claudeDir : places.userHome, '.claude.json');
}

export interface NamedServer {
  name: string;
  config: McpServerConfig;
  source: string;
}

/** Where some servers were written. Unless `mayRun`, they are only listed as waiting for trust. */
export interface ServerOrigin {
  source: string;
  mayRun: boolean;
  pluginRoot?: string;
}

type Admission = Pick<Settings, 'env' | 'mcpPolicy'> & { processEnv: Env; findings: Findings };

/**
 * A later source wins a name: the user's servers in Claude Code, Fanout's own, the project's `.mcp.json`, and the
 * user's servers in Claude Code for this project.
 */
export function readMcpServers(
  sources: Sources,
  env: Settings['env'],
  disabled: string[],
): Pick<Settings, 'mcpServers' | 'mcpSources' | 'mcpPolicy'> {
  const { context, layers, trusted, findings } = sources;
  const { root } = context;
  const mcpPolicy = readMcpPolicy(sources);
  const read = (file: string) => {
    const { data, fault } = readJsonObject(file);
    if (fault) findings.unsupported.push(`${fault} Its servers are not started.`);
    return data;
  };
  const stateFile = claudeStateFile(context);
  const state = read(stateFile);
  const here = (root === null ? [] : foldersUpToRepository(root))
    .map((folder) => valueAt(state, ['projects', folder.replaceAll(path.sep, '/')]))
    .find(isRecord);
  const from = (source: string, data: unknown, mayRun = true, off: unknown = here?.disabledMcpServers) => {
    const table = valueAt(data, ['mcpServers']);
    const entries = Object.entries(isRecord(table) ? table : {}).filter(([name]) => ![off].flat(2).includes(name));
    return admitServers(
      Object.fromEntries(entries),
      { source, mayRun },
      { env, mcpPolicy, processEnv: context.env, findings },
    );
  };
  const offInProject = [disabled, here?.disabledMcpServers, here?.disabledMcpjsonServers];
  const servers = [
    ...from(stateFile, state),
    ...layers.flatMap(({ rank, file, data }) => (rank === 'fanout' ? from(file, data, true, []) : [])),
    ...(root === null ? [] : from(mcpFile(root), read(mcpFile(root)), trusted, offInProject)),
    ...from(stateFile, here),
  ];
  return {
    mcpServers: Object.fromEntries(servers.map(({ name, config }) => [name, config])),
    mcpSources: Object.fromEntries(servers.map(({ name, source }) => [name, { source }])),
    mcpPolicy,
  };
}

/** The servers in an `mcpServers` object that may start. `findings` gains the reason for each of the others. */
export function admitServers(
  table: Record<string, unknown>,
  { source, mayRun, pluginRoot }: ServerOrigin,
  { env, processEnv, mcpPolicy, findings }: Admission,
): NamedServer[] {
  return Object.entries(table).flatMap(([name, entry]) => {
    if (valueAt(entry, ['disabled']) === true) return [];
    const { data: server } = Server.safeParse(entry);
    try {
      if (!server) throw new Error('it needs a command (stdio) or a url (type http)');
      if (!mayRun) {
        const target = 'url' in server ? server.url : [server.command, ...server.args].join(' ');
        findings.awaitingTrust.push(`MCP server ${name}: ${target}`);
        return [];
      }
      const ofPlugin = pluginRoot === undefined ? {} : { CLAUDE_PLUGIN_ROOT: pluginRoot };
      const config = expanded(server, { ...processEnv, ...env, ...ofPlugin });
      const objection = mcpObjection(mcpPolicy, name, config);
      if (objection) throw new Error(objection);
      if (config.type === 'stdio') Object.assign(config.env, ofPlugin);
      const ignored = ignoredFields(entry).join(', ');
      if (ignored) findings.unsupported.push(`${source}: the MCP server ${name} is used without its ${ignored}.`);
      return { name, config, source };
    } catch (error) {
      findings.unsupported.push(`${source}: the MCP server ${name} is not started, because ${messageOf(error)}.`);
      return [];
    }
  });
}

/** Fields that Claude Code acts on and Fanout doesn't. */
function ignoredFields(entry: unknown): string[] {
  const oauth = valueAt(entry, ['oauth']);
  const ofSignIn = Object.keys(isRecord(oauth) ? oauth : {}).filter((key) => !(key in OAuth.shape));
  return [...(valueAt(entry, ['headersHelper']) ? ['headersHelper'] : []), ...ofSignIn.map((key) => `oauth.${key}`)];
}

function oauthOf(written: unknown, expand: (text: string) => string): OAuthSettings {
  const { data, error } = OAuth.safeParse(written, PLAIN_WORDS);
  if (!data) throw new Error(faultsText(error, ['oauth']).replace(/\.$/, ''));
  const { clientId, clientSecret } = data;
  return { ...data, clientId: clientId && expand(clientId), clientSecret: clientSecret && expand(clientSecret) };
}

function expanded(server: z.infer<typeof Server>, env: Env): McpServerConfig {
  const expand = (text: string) =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_whole, name: string, fallback?: string) => {
      if (ACCOUNT_VARIABLE.test(name)) throw new Error(`${name} belongs to a model account, and is never passed on`);
      const value = env[name] || (fallback ?? env[name]);
      if (value === undefined) throw new Error(`the variable ${name} is not set`);
      return value;
    });
  const expandAll = (texts: Record<string, string>) =>
    Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, expand(text)]));
  if ('url' in server) {
    const signIn = server.oauth ? { oauth: oauthOf(server.oauth, expand) } : {};
    return { type: 'http', url: expand(server.url), headers: expandAll(server.headers), ...signIn };
  }
  return { type: 'stdio', command: expand(server.command), args: server.args.map(expand), env: expandAll(server.env) };
}

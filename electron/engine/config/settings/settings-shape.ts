import type { PermissionMode } from '../../../../shared/protocol/approval.ts';
import type { Effort } from '../../../../shared/protocol/model.ts';
import type { McpPolicy } from './mcp-policy.ts';

/** A permission rule as written, with the folder that its `/x` patterns start from. */
export interface RuleText {
  text: string;
  root: string;
  /** Set for a rule from a folder above the project: its relative patterns start there too. */
  base?: string;
}

export const HOOK_EVENTS = [
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'SubagentStart',
  'SubagentStop',
  'SessionStart',
  'UserPromptSubmit',
  'Stop',
  'SessionEnd',
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export interface CommandHook {
  event: HookEvent;
  /** The file that it was written in. */
  source: string;
  matcher: string;
  command: string;
  /** With these, `command` is a program that runs with no shell. */
  args?: string[];
  /** The hook's `if`: a permission rule that a call must match. */
  condition?: string;
  /** Set for a hook of a folder above the project. It runs in that folder, and can't allow a call. */
  parent?: string;
  pluginRoot?: string;
  /** Nothing waits for it, and its answer is not read. */
  isAsync?: boolean;
  timeoutMs: number;
}

export type McpServerConfig =
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { type: 'http'; url: string; headers: Record<string, string>; oauth?: OAuthSettings };

/** For a server whose authority registers no clients by itself, or takes only one address for the browser's answer. */
export interface OAuthSettings {
  clientId?: string;
  clientSecret?: string;
  callbackPort?: number;
  /** Separated by spaces. They replace those that the server asks for. */
  scopes?: string;
}

/** USD per million tokens. */
export interface PriceOverride {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** What the command line's flags say. They rank below managed settings alone. */
export interface Flags {
  account?: string;
  model?: string;
  effort?: Effort;
  ultracode?: boolean;
  concurrency?: number;
  maxAgents?: number;
  runCapUsd?: number;
  economy?: boolean;
  dailyCapUsd?: number;
  mode?: PermissionMode;
  allow?: string[];
  addDirs?: string[];
  trust?: boolean;
  sandbox?: boolean;
  /** How many times trust had been withdrawn, from any folder, when `--trust` was given. */
  trustedAfter?: number;
  /** For `resume`: the run forgets the flags that it was given before. */
  dropFlags?: boolean;
}

/** Every source merged, for one project. What needs trust is left out until the folder has it. */
export interface Settings {
  trusted: boolean;
  awaitingTrust: string[];
  /** What the project's own settings choose, trusted or not, where no higher source overrules them. */
  folderChoices: { mode?: PermissionMode; ultracode?: boolean };
  /** Files that can't be parsed, each named with its fault. No run starts, and no tool runs, while there is one. */
  errors: string[];
  /** Found and not honoured, such as other hooks, in words. */
  unsupported: string[];

  model: string;
  effort: Effort | null;
  /** `CLAUDE_CODE_SUBAGENT_MODEL`, else the user's default for agents. */
  agentModel: string | null;
  availableModels: string[] | null;
  maxEffortLevel: Effort | null;
  prices: Record<string, PriceOverride>;
  subagentPromptCacheTtl: '5m' | '1h';
  prefixStaggerMs: number;
  streamIdleTimeoutMs: number;
  autoContinueAtUsageLimit: boolean;
  runCapUsd: number;
  dailyCapUsd: number;

  disableWorkflows: boolean;
  /** `null` where the user chose none, which reads as `medium`. */
  workflowSizeGuideline: 'small' | 'medium' | 'large' | 'unrestricted' | null;
  ultracode: boolean;
  workflowKeywordTriggerEnabled: boolean;
  concurrency: number;
  maxAgents: number;
  maxTurns: number;
  stallTimeoutMs: number;
  maxStructuredOutputRetries: number;

  mode: PermissionMode;
  disableBypassPermissionsMode: boolean;
  allowManagedPermissionRulesOnly: boolean;
  allow: RuleText[];
  ask: RuleText[];
  deny: RuleText[];
  /** Absolute. */
  additionalDirectories: string[];
  hooks: CommandHook[];
  /** Hooks from any other source, plugins and agent files included, are switched off. */
  onlyManagedHooks: boolean;
  disableAllHooks: boolean;
  disabledMcpjsonServers: string[];
  env: Record<string, string>;
  mcpServers: Record<string, McpServerConfig>;
  /** The file that each server is from. One with `agentTypes` is offered to agents of those types alone. */
  mcpSources: Record<string, { source: string; agentTypes?: string[] }>;
  mcpPolicy: McpPolicy;
  bashDefaultTimeoutMs: number;
  bashMaxTimeoutMs: number;
  sandbox: boolean;
  sandboxHosts: string[];
  /** Ports of this machine that sandboxed commands may connect to, in decimal. */
  sandboxPorts: string[];
  /** Names of variables that commands get although they look like secrets. */
  commandSecrets: string[];
  /** A SearXNG address or an `mcp__server__tool` name, for accounts with no search of their own. */
  searchService: string | null;
  /** Each is `plugin@marketplace`. */
  enabledPlugins: string[];
  /** Those of them that the user or a trusted folder switched on. Only these may run programs. */
  trustedPlugins: string[];
  pluginFolders: string[];
  theme: 'system' | 'light' | 'dark';
}

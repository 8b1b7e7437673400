import type { ApprovalRequest, PermissionMode, Requester } from '../../../shared/protocol/approval.ts';
import type { Payer } from '../models/contract.ts';
import type { GrantTerms } from '../store/grants.ts';
import type { Foresight } from './foresight.ts';
import type { Need } from './rules/need.ts';
import type { CommandHook } from '../config/settings/settings-shape.ts';
import type { EventHooks } from './hooks/event-hooks.ts';

/** Who makes a tool call, and the mode, rules and folders that apply to them. */
export interface Scope {
  requester: Requester;
  /** The project's root, or the agent's worktree; rules for the project apply to either. */
  workspace: string;
  /** Read at each call, since the user can change it. */
  mode: () => PermissionMode;
  /** Allow rules granted by the run's launch card. */
  runRules: string[];
  /** The name of an agent's type. */
  agentType?: string;
  /** The hooks in its agent file. Read at each use, since they end with the folder's trust. */
  ownHooks?: () => CommandHook[];
  /** Allow rules granted by the skills that it has loaded. */
  skillRules?: () => string[];
  /** From `/add-dir`. */
  extraDirs: () => string[];
  /**
   * The one part of Fanout's home that is open to a conversation. It may read all of it, and edit the `script.js`
   * files.
   */
  runFilesDir?: string;
  /** Only reads and read-only commands. */
  readOnly?: boolean;
  /** `Tool(…)` rules that are denied, from `disallowedTools`. */
  denyRules?: string[];
  /** `Bash(…)` rules outside which the shell may run nothing. */
  bashClamp?: string[];
  /** `Tool(…)` rules of the file and fetch tools. A tool that has any may do nothing outside them. */
  toolClamp?: string[];
  /** What the user typed, for auto mode's review. */
  userRequest: () => string;
  payer: Payer;
}

export interface ToolUse {
  id: string;
  tool: string;
  input: Record<string, unknown>;
  /** Built only if the user is asked, from the input as hooks left it. */
  describe: (input: Record<string, unknown>) => Promise<ApprovalRequest['detail']>;
  /**
   * Set only for Bash. `escape` means that the command asks to run outside the sandbox, which no allow rule can permit.
   */
  sandbox?: 'on' | 'unavailable' | 'escape';
}

export type PermissionResult =
  /** `input` may have been changed by a hook. `readOnly` is true for reads, fetches, searches and read-only commands. */
  | { allowed: true; input: Record<string, unknown>; readOnly: boolean; hookContext?: string[] }
  /** `rule` is set where nobody could be asked: the `--allow` rule that would permit the call, or why none can. */
  | {
      allowed: false;
      message: string;
      rule?: string;
      /** Rules that together would permit it too, and that suit other calls as well. */
      parts?: string[];
    };

export interface CheckContext {
  signal: AbortSignal;
  /** What is being asked of the user, then `null` once answered. */
  onAsk?: (wants: string | null) => void;
}

/** The real paths of the secrets that one command may not see. */
export interface ClosedSecrets {
  /** `.env` and key files. A project's own tests and builds need these. */
  inProject: string[];
  /** The user's credential files and folders. */
  inHome: string[];
}

/** The permission checks of one project. */
export interface Permissions extends Foresight {
  check(use: ToolUse, scope: Scope, context: CheckContext): Promise<PermissionResult>;
  /** What the rules alone make of a call that is to change nothing. No hook runs and nobody is asked. */
  readAccess(
    use: Pick<ToolUse, 'tool' | 'input' | 'sandbox'>,
    scope: Scope,
  ): Promise<{ access: 'allow' | 'ask' | 'deny'; needs: Need[] }>;
  /** Whether Grep and Glob may show an absolute path, found under a folder that `check` allowed. A caller that knows the real path may give it. */
  readFilter(scope: Scope): (path: string, real?: string) => boolean;
  /** Absolute literal paths, for the shell sandbox. */
  sandboxPaths(scope: Scope): Promise<{ allowWrite: string[]; denyWrite: string[]; denyRead: string[] }>;
  /** The secret files to hide from a permitted command. `needs` say which ones it was allowed to show. */
  closedSecrets(scope: Scope, needs: Need[]): Promise<ClosedSecrets>;
  /** Whether the user allowed this very host, by rule or grant, with no wildcard. */
  namesHost(host: string, scope: Scope): boolean;
  /** The hooks of every event but `PreToolUse`, which `check` runs. */
  hooks: EventHooks;
  deniesAgentType(name: string): boolean;
  /** `name` is set for a saved workflow alone. `hash` covers the script and its children. */
  checkLaunch(
    launch: { input: Record<string, unknown>; name?: string; fromProject: boolean; hash: string; ultracode: boolean },
    scope: Scope,
    signal: AbortSignal,
  ): Promise<LaunchPermission>;
  /** Records what an approval grants: this script if `always` is given, and any in auto mode if `grantsAll`. */
  launchApproved(launch: { label: string; hash: string; always?: GrantTerms; grantsAll?: boolean }): void;
}

/**
 * `terms` were saved when the user answered Always for this script. `grantsAll` is set in auto mode, where approving
 * one workflow approves all later ones.
 */
export type LaunchPermission =
  | { decision: 'allow' | 'ask'; terms?: GrantTerms; grantsAll?: boolean }
  | { decision: 'deny'; message: string; rule?: string };

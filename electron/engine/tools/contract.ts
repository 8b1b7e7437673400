import type { ResolvedModel, ToolSpec } from '../models/contract.ts';
import type { Scope } from '../permissions/contract.ts';
import type { SeenFiles } from './files/seen-files.ts';
import type { Skill } from '../config/skills/skills.ts';
import type { Media } from '../../../shared/protocol/media.ts';
import type { Verifier } from './traces/verifier.ts';
import type { McpManager } from './mcp/manage.ts';

export interface ToolResult {
  content: string;
  isError: boolean;
  media?: Media[];
  /** Set where the call was denied because nobody could be asked: the rule that would permit it, or why none can. */
  deniedRule?: string;
  /** In place of `deniedRule`, for a call to `Runs`, which may need several. */
  deniedRules?: string[];
  /** A rule for each part of a denied command line, where it has several. */
  deniedParts?: string[];
  /** Set where a command did not run because the sandbox can't start. */
  needsSandbox?: true;
}

export interface CallContext {
  signal: AbortSignal;
  onAsk?: (wants: string | null) => void;
  /** Called, once the call is permitted, just before a tool that is not known to be read-only runs. */
  beforeEffect?: () => void;
}

type Use = { id: string; name: string; input: unknown };

/** One agent's or conversation's tools. */
export interface ToolSession {
  /** The same, in the same order, for sessions with the same restrictions, so that they share a cache prefix. */
  specs: ToolSpec[];
  workspace: string;
  /** For the system prompt: the skills that the Skill tool can load, if there are any. */
  skillListing: string[];
  /** After a resume, gives back the rules of the skills that these earlier calls loaded. */
  restoreSkills(calls: { use: { name: string; input: unknown }; result?: { isError: boolean } }[]): void;
  /** For a skill that the user typed as a command. */
  loadSkill(skill: Skill, args: string, context: CallContext): Promise<ToolResult>;
  /** Whether the call may run beside its neighbours in a turn. */
  isParallel(name: string): boolean;
  /** Validates, permits and runs. Faults come back as results; it rejects only on abort, once the work has ended, or if `beforeEffect` throws. */
  call(use: Use, context: CallContext): Promise<ToolResult>;
  /** Makes a call for the script, as `Toolbox.step` does, but in this session's workspace. */
  step: (use: Use, context: CallContext) => Promise<ToolResult>;
  /** Says that the calls of a new reply follow, so the model has seen what earlier calls read. */
  beginReply(): void;
  /** Call after the transcript is summarised. The model must then read a file again before it may overwrite it. */
  forgetReads(): void;
  /**
   * With `finished`, an unchanged worktree is removed. A changed one is kept for review, with a caution unless the
   * agent `succeeded`.
   */
  close(finished: boolean, succeeded?: boolean): Promise<void>;
}

export interface ToolSessionOptions {
  scope: Omit<Scope, 'workspace'>;
  /** For side requests such as web search. */
  model: ResolvedModel;
  /** An agent type's list; `null` for all. */
  tools: string[] | null;
  /** Bare names withhold a tool; `Tool(…)` rules deny those calls. */
  disallowedTools: string[];
  /** The same agent of the same run gets its worktree back. Outside a repository, opening rejects with a `Problem`. */
  isolation?: 'worktree';
  /** The agent begins a new transcript, so its worktree holds nothing of an earlier attempt. */
  startsOver?: boolean;
  /** When the script called the agent, by `performance.now()`. Its worktree has all that the project had by then. */
  calledAt?: number;
  /** Ends the wait for MCP servers to start: opening then rejects with its reason. */
  signal?: AbortSignal;
  /** A conversation passes the same one to each of its sessions. */
  seen?: SeenFiles;
}

/** Opens tool sessions for the agents and conversations of one project. */
export interface Toolbox {
  open(options: ToolSessionOptions): Promise<ToolSession>;
  /** Validates, permits and runs a call that a script makes itself. Unless it is an error, its content is JSON. */
  step(use: Use, scope: Scope, context: CallContext): Promise<ToolResult>;
  /** The folder that the paths of changes start from. */
  repositoryTop(): Promise<string>;
  /** Checks what earlier calls saw against the project as it is now. */
  verifier(scope: Scope, signal: AbortSignal): Verifier;
  /** Call it as a launch begins, so that its searches are recorded with today's stamps. */
  forgetStamps(): void;
  servers: McpManager;
  canSearch(model: ResolvedModel): boolean;
  close(): Promise<void>;
}

import os from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { Problem } from '../../../../shared/problem.ts';
import type { Settings } from '../../config/settings/settings-shape.ts';
import { commandEnv } from '../../permissions/secrets/child-env.ts';
import type { ToolUse } from '../../permissions/contract.ts';
import { toolNeeds } from '../../permissions/rules/tool-needs.ts';
import { createSlots } from '../../system/slots.ts';
import type { CommandChanges } from '../changes/command-changes.ts';
import { statedWrites } from '../changes/stated-writes.ts';
import { MAX_OUTPUT_CHARS } from '../output.ts';
import { NoSandbox, noteSandboxProblem } from '../sandbox/no-sandbox.ts';
import type { ShellSandbox } from '../sandbox/shell-sandbox.ts';
import { withoutClosedPatches } from '../sandbox/undiffed.ts';
import { ripgrepPath } from '../search/ripgrep.ts';
import { Argument, Count, defineTool, type Tool, type ToolContext } from '../tool.ts';
import { relocateEnv } from '../worktrees/dependencies.ts';
import { type CommandResult, runCommand } from './command.ts';
import { hideSecrets, searchesWithout } from './hidden-secrets.ts';
import { isInert } from './inert.ts';
import { credentialsNote, sandboxNote, savedNote, setAsideNote, withheldNote } from './notes.ts';
import { MAX_SAVED_CHARS } from './saved-output.ts';

export const COMMANDS_AT_ONCE = Math.max(2, os.availableParallelism());
/** Someone is waiting for a conversation's command, so it doesn't queue behind a run's. */
const slots = { agents: createSlots(COMMANDS_AT_ONCE), conversations: createSlots(COMMANDS_AT_ONCE) };

/** Nobody is there to type into a pager, an editor or a password prompt. */
const UNATTENDED = { PAGER: 'cat', GIT_PAGER: 'cat', GIT_EDITOR: 'true', GIT_TERMINAL_PROMPT: '0', NO_COLOR: '1' };
/** An update notice is noise to a model, which may even take it for an order. */
const NO_UPDATE_NOTICES = {
  NO_UPDATE_NOTIFIER: '1',
  npm_config_update_notifier: 'false',
  pnpm_config_update_notifier: 'false',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  DENO_NO_UPDATE_CHECK: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
};

const Input = z.object({
  command: Argument,
  timeout: Count.optional().describe('ms'),
  description: z.string().optional(),
  hosts: z.array(z.string()).optional().describe('More hosts that it must reach'),
  unsandboxed: z.boolean().optional().describe('Only after the sandbox blocked it. Needs the user'),
});
type Input = z.infer<typeof Input>;

/** How a command's outcome is given back. Output must pass through `mask`, which hides secrets. */
export interface BashForm {
  streamChars?: number;
  present(
    result: CommandResult,
    extra: { mask: (text: string) => string; note: string; timeoutMs: number; maxMs: number },
  ): string;
}

const FOR_MODEL: BashForm = {
  present: (result, { mask, note, ...limits }) => report({ ...result, output: mask(result.output) }, limits, note),
};

export function createBash(sandbox: ShellSandbox, recorded: CommandChanges, form = FOR_MODEL): Tool {
  async function confinement(input: Input, { ports }: ToolContext): Promise<ToolUse['sandbox']> {
    if (!ports.settings().sandbox || (await sandbox.fault(ports.env)) !== null) return 'unavailable';
    return input.unsandboxed ? 'escape' : 'on';
  }

  /**
   * Whether to run in the sandbox. If it can't start, a command that may write is refused, unless the user turned the
   * sandbox off.
   */
  async function isConfined(input: Input, { ports, scope }: ToolContext, readOnly: boolean): Promise<boolean> {
    if (!ports.settings().sandbox) return false;
    const fault = await sandbox.fault(ports.env);
    if (fault === null) {
      noteSandboxProblem(null, ports);
      return !input.unsandboxed;
    }
    if (readOnly) return false;
    const problem = new NoSandbox(fault);
    if (scope.requester.runId === undefined) noteSandboxProblem(problem, ports);
    throw problem;
  }

  async function run(input: Input, context: ToolContext, readOnly: boolean): Promise<string> {
    const { ports, scope, signal } = context;
    const confined = await isConfined(input, context, readOnly);
    const variables = commandEnv(ports.env, ports.settings(), ports.models.secrets());
    const needs = await toolNeeds('Bash', input, scope.workspace, ports.places.userHome);
    const secrets = await ports.permissions.closedSecrets(scope, needs);
    const maxMs = maxTimeoutMs(ports.settings());
    const timeoutMs = Math.min(input.timeout || ports.settings().bashDefaultTimeoutMs, maxMs);
    const script = (readOnly ? searchesWithout(secrets.inProject, needs) : '') + input.command;
    const env = context.worktree ? relocateEnv(context.worktree, variables.env) : variables.env;
    const command = {
      script,
      cwd: scope.workspace,
      env: { ...NO_UPDATE_NOTICES, ...env, ...UNATTENDED, ...(await withRipgrep(input.command, env.PATH)) },
      timeoutMs,
      signal,
      streamChars: form.streamChars,
      longChars: context.isStep ? undefined : MAX_SAVED_CHARS,
    };
    const inSlot = scope.requester.runId === undefined ? slots.conversations : slots.agents;
    const runRecorded = <Result extends CommandResult>(work: () => Promise<Result>) =>
      inSlot(
        signal,
        readOnly ? work : () => recorded({ caller: context, ...statedWrites(needs, scope.workspace) }, work),
      );
    const showsHistory = needs.some((need) => need.kind === 'read' && need.reach === 'tracked');
    const mask = (text: string) => {
      const shown = showsHistory
        ? withoutClosedPatches(text, scope.workspace, ports.permissions.readFilter(scope))
        : text;
      return hideSecrets(shown, variables.secrets, secrets.inProject);
    };
    const reportWith = (result: CommandResult, notes: string[]) => {
      const withheld = withheldNote(input.command, result, variables.withheld);
      return form.present(result, {
        mask,
        timeoutMs,
        maxMs,
        note: [savedNote(result, mask, ports), ...notes, withheld].filter(Boolean).join('\n'),
      });
    };
    const runUnconfined = () => (showsHistory ? sandbox.runUndiffed(command, context) : runCommand(command));
    if (!confined) return reportWith(await runRecorded(runUnconfined), []);
    const hosts = (input.hosts ?? []).map(hostName);
    for (const host of hosts) await context.permitFetch(`https://${host}/`);
    const limits = { hosts, readOnly, secrets, showsHistory, isInert: isInert(needs) };
    const result = await runRecorded(() => sandbox.run(command, limits, context));
    const credentials = credentialsNote(result, secrets.inHome, ports.places.userHome);
    const canAsk = ports.permissions.canAsk(scope);
    const blocked = sandboxNote(result, { canAsk, isExplained: credentials !== '' });
    return reportWith(result, [credentials, blocked, setAsideNote(result.setAside, canAsk)]);
  }

  return defineTool({
    name: 'Bash',
    description: 'Run a command.',
    descriptionFor,
    reads: false,
    input: Input,
    describe: ({ command, description }) => ({ kind: 'command', target: description ?? '', text: command }),
    sandbox: confinement,
    run,
  });
}

/** Models reach for `rg`, which many machines lack. Fanout's copy comes last, so the user's own is preferred. */
async function withRipgrep(command: string, searched: string | undefined): Promise<{ PATH?: string }> {
  if (!searched || !/\brg\b/.test(command)) return {};
  return { PATH: [searched, path.dirname(await ripgrepPath())].join(path.delimiter) };
}

const maxTimeoutMs = (settings: Settings) => Math.max(settings.bashDefaultTimeoutMs, settings.bashMaxTimeoutMs);

function descriptionFor(settings: Settings): string {
  const sentences = [
    'Run a bash command in the working folder. No cd, variable or background process outlives the call.',
    `It is ended after ${settings.bashDefaultTimeoutMs} ms, or a timeout of up to ${maxTimeoutMs(settings)}.`,
    `Output over ${MAX_OUTPUT_CHARS} characters loses its middle, and is saved to a file for Read and Grep.`,
    settings.sandbox &&
      'A sandbox limits writes to the working and added folders and $TMPDIR, and the network to allowed hosts (by default, package registries).',
  ];
  return sentences.filter(Boolean).join(' ');
}

function hostName(written: string): string {
  const host = URL.parse(`https://${written}`)?.hostname;
  if (host && !host.includes('*')) return host;
  throw new Problem('tool-input', `hosts: "${written}" is not the name of one host.`);
}

function report(
  { output, ending, timedOut }: CommandResult,
  { timeoutMs, maxMs }: { timeoutMs: number; maxMs: number },
  note: string,
): string {
  const text = (...parts: string[]) => [output.trimEnd(), ...parts, note].filter(Boolean).join('\n');
  if (timedOut) {
    throw new Problem('deadline', text(`[Ended after ${timeoutMs} ms. timeout can be up to ${maxMs}.]`));
  }
  if (ending === 0) return text() || '[No output]';
  throw new Problem(
    'command-failed',
    text(typeof ending === 'number' ? `[Exit code ${ending}]` : `[Ended by ${ending}]`),
  );
}

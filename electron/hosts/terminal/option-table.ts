import { SEVERITIES } from '../../../shared/findings.ts';
import { KNOWN_SERVERS } from '../../../shared/known-servers.ts';
import { PermissionMode } from '../../../shared/protocol/approval.ts';
import { Effort } from '../../../shared/protocol/model.ts';
import { PROVIDER_KINDS, PROVIDERS } from '../../../shared/providers.ts';
import type { Settings } from '../library/options.ts';
import { dollars, oneOf, rule, someName, wholeNumber } from './option-values.ts';

const MODEL_PROVIDERS = PROVIDER_KINDS.filter((kind) => !PROVIDERS[kind].isOutsideAgent);

/** The headings of the help, in order. */
export const SECTIONS = {
  running: 'Running',
  permissions: 'Permissions (whatever would ask is denied, and reported)',
  resuming: 'Resuming (a run keeps its options; --allow and --add-dir add to them, and the others replace)',
  landing: 'Changes and findings',
  steering: 'Steering',
  serving: 'Opening and serving',
  account: 'Adding an account',
};

export interface Option {
  type: 'string' | 'boolean';
  multiple?: true;
  /** The commands that take it, each by its name or by one of its `traits`. Any other refuses it. */
  for: string[];
  /** Its section, the word that stands for its value, and what it does. */
  help: [section: keyof typeof SECTIONS, value: string, text: string];
  /** The only values that it takes, in any letter case. */
  choices?: readonly string[];
  /** The library's settings that one value gives. The lists from a repeated option add up. */
  sets?: (value: string) => Settings;
}

const text = { type: 'string' } as const;
const texts = { type: 'string', multiple: true } as const;
const toggle = { type: 'boolean' } as const;

/** Every option. Parsing, checking and the help all come from here; a command reads its own from `context.options`. */
export const OPTIONS = {
  args: { ...text, for: ['run', 'resume'], help: ['running', 'TEXT', "The script's arguments: JSON, or plain text"] },
  'dry-run': {
    ...toggle,
    for: ['run', 'resume', 'note'],
    help: ['running', '', 'Rehearse on placeholder answers: no model, no tools, no cost'],
  },
  reuse: {
    ...toggle,
    for: ['run'],
    help: ['running', '', "Take earlier runs' results where their files are unchanged"],
  },
  cache: {
    ...text,
    for: ['run'],
    help: ['running', 'DIR', 'As --reuse, and also keep those results in DIR, as for CI'],
  },
  account: {
    ...text,
    for: ['settings'],
    help: ['running', 'NAME', 'Who pays'],
    sets: (value) => ({ account: someName('account', value) }),
  },
  model: {
    ...text,
    for: ['settings'],
    help: ['running', 'NAME', 'The model that agents inherit'],
    sets: (value) => ({ model: someName('model', value) }),
  },
  effort: {
    ...text,
    for: ['settings'],
    help: ['running', 'LEVEL', 'low, medium, high, xhigh, max or ultracode'],
    sets: (value) => ({ effort: oneOf('effort', value, [...Effort.options, 'ultracode']) }),
  },
  concurrency: {
    ...text,
    for: ['settings'],
    help: ['running', 'N', 'Agents at once (1 to 256)'],
    sets: (value) => ({ concurrency: wholeNumber('concurrency', value, 1, 256) }),
  },
  'max-agents': {
    ...text,
    for: ['settings'],
    help: ['running', 'N', 'Agents in a run (up to 10000)'],
    sets: (value) => ({ maxAgents: wholeNumber('max-agents', value, 1, 10_000) }),
  },
  'max-cost': {
    ...text,
    for: ['settings'],
    help: ['running', 'USD', 'The run pauses at this cap'],
    sets: (value) => ({ maxCost: dollars('max-cost', value) }),
  },
  'max-daily-cost': {
    ...text,
    for: ['settings'],
    help: ['running', 'USD', 'Everything pauses at this cap'],
    sets: (value) => ({ maxDailyCost: dollars('max-daily-cost', value) }),
  },
  economy: {
    ...toggle,
    for: ['run', 'resume', 'ask'],
    help: ['running', '', "Half price through the provider's batches; a turn may take hours"],
    sets: () => ({ economy: true }),
  },
  json: { ...toggle, for: ['json'], help: ['running', '', 'Print JSON'] },
  events: {
    ...toggle,
    for: ['run', 'resume', 'note', 'ask'],
    help: ['running', '', 'Print each event as a line of JSON, and the report last'],
  },
  continue: { ...toggle, for: ['ask'], help: ['running', '', "Go on with this project's latest conversation"] },
  conversation: { ...text, for: ['ask'], help: ['running', 'ID', 'Go on with that conversation'] },

  allow: {
    ...texts,
    for: ['settings'],
    help: ['permissions', 'RULE', 'Such as Edit or "Bash(npm test)"; ask needs Workflow. Repeats'],
    sets: (value) => ({ allow: [rule(value)] }),
  },
  'permission-mode': {
    ...text,
    for: ['settings'],
    help: ['permissions', 'MODE', 'default, acceptEdits, plan, auto, dontAsk or bypassPermissions'],
    sets: (value) => ({ permissionMode: oneOf('permission-mode', value, PermissionMode.options) }),
  },
  'add-dir': {
    ...texts,
    for: ['settings'],
    help: ['permissions', 'DIR', 'Another folder that agents may use. Repeats'],
    sets: (value) => ({ addDirs: [value || '.'] }),
  },
  'no-sandbox': {
    ...toggle,
    for: ['settings'],
    help: ['permissions', '', "Run commands unconfined, as where the sandbox can't start"],
    sets: () => ({ sandbox: false }),
  },
  trust: {
    ...toggle,
    for: ['settings'],
    help: ['permissions', '', "Honour this folder's allow rules, hooks and MCP servers"],
    sets: () => ({ trust: true }),
  },

  script: { ...text, for: ['resume'], help: ['resuming', 'FILE', 'Relaunch with this script'] },
  answer: { ...text, for: ['resume'], help: ['resuming', 'TEXT', 'Answer the question that the run waits on'] },
  force: { ...texts, for: ['resume'], help: ['resuming', 'LABEL', 'Run this agent again from its prompt. Repeats'] },
  'retry-failed': { ...toggle, for: ['resume'], help: ['resuming', '', 'Run failed and denied agents again'] },
  'retry-stopped': {
    ...toggle,
    for: ['resume'],
    help: ['resuming', '', 'Run again the agents that you stopped or skipped'],
  },
  'no-economy': {
    ...toggle,
    for: ['resume'],
    help: ['resuming', '', 'Collect the batches that were sent, then go on at the full price'],
    sets: () => ({ economy: false }),
  },
  'keep-stale': {
    ...toggle,
    for: ['resume'],
    help: ['resuming', '', 'Reuse results even if their files have changed'],
  },
  'drop-flags': {
    ...toggle,
    for: ['resume'],
    help: ['resuming', '', 'Forget its rules, folders, trust and limits, but not --max-cost'],
    sets: () => ({ dropFlags: true }),
  },

  apply: { ...toggle, for: ['run', 'resume'], help: ['landing', '', "Apply the run's changes once it has completed"] },
  agent: {
    ...text,
    for: ['note', 'show', 'changes', 'apply', 'revert', 'drop'],
    help: ['landing', 'LABEL', 'Only this agent'],
  },
  file: { ...texts, for: ['apply', 'revert'], help: ['landing', 'PATH', 'Only this file. Repeats'] },
  commit: { ...text, for: ['apply'], help: ['landing', 'MESSAGE', "Then commit the run's changes, and nothing else"] },
  branch: { ...text, for: ['apply'], help: ['landing', 'NAME', 'Commit on this new branch, and switch to it'] },
  format: {
    ...text,
    for: ['run', 'resume', 'show'],
    help: ['landing', 'NAME', 'Print the findings as sarif, or the report as markdown'],
    choices: ['sarif', 'markdown'],
  },
  'fail-on': {
    ...text,
    for: ['run', 'resume', 'show'],
    help: ['landing', 'SEVERITY', 'Exit 5 on a finding at or above high, medium or low'],
    choices: SEVERITIES,
  },

  pilot: {
    ...text,
    for: ['run', 'resume', 'note'],
    help: ['steering', 'N', 'Run N items of the first larger fan-out, then pause'],
  },
  phase: { ...text, for: ['note'], help: ['steering', 'TITLE', 'Send the note only to this phase'] },
  finished: { ...toggle, for: ['note'], help: ['steering', '', 'Finished agents take the note too, and answer again'] },

  port: {
    ...text,
    for: ['open', 'serve'],
    help: ['serving', 'N', "The browser host's port; by default the last one, if it is free"],
  },
  recent: {
    ...toggle,
    for: ['open', 'serve'],
    help: ['serving', '', 'Reopen the last project, not the current folder'],
  },

  provider: {
    ...text,
    for: ['account'],
    help: [
      'account',
      'NAME',
      `${MODEL_PROVIDERS.join(', ')},\n${Object.keys(KNOWN_SERVERS).join(', ')}, or acp with -- PROGRAM ARGUMENTS`,
    ],
  },
  'key-stdin': { ...toggle, for: ['account'], help: ['account', '', 'Read its key from standard input'] },
  'key-env': { ...text, for: ['account'], help: ['account', 'VARIABLE', 'Read its key from this variable'] },
  replace: { ...toggle, for: ['account'], help: ['account', '', 'Replace the account of that name'] },
  'base-url': { ...text, for: ['account'], help: ['account', 'URL', 'Its endpoint'] },
  region: { ...text, for: ['account'], help: ['account', 'NAME', 'Its region'] },
  resource: {
    ...text,
    for: ['account'],
    help: ['account', 'NAME', 'The Google Cloud project, Foundry resource or AWS profile'],
  },
  map: {
    ...texts,
    for: ['account'],
    help: ['account', 'ALIAS=MODEL', 'What haiku, sonnet, opus or fable means there. Repeats'],
  },
  local: { ...toggle, for: ['account'], help: ['account', '', 'Its models cost nothing'] },
} satisfies Record<string, Option>;

import { firstLine } from '../../../shared/format.ts';
import type { PermissionMode } from '../../../shared/protocol/approval.ts';
import { runProgressText } from '../../../shared/run-text.ts';
import { instructionsPart, today } from '../agents/prompts.ts';
import type { ProjectConfig } from '../config/project-config.ts';
import type { Settings } from '../config/settings/settings-shape.ts';
import type { ResolvedModel } from '../models/contract.ts';
import type { Conversation } from './conversation.ts';
import { isUserOnly } from './launches/launch-plan.ts';
import { platformName } from '../system/platform/traits.ts';

export const BRIEFING_TAG = '<settings>';

const MAX_DESCRIPTION_LENGTH = 400;

const MAX_RULES = 20;
const MAX_RUNS = 5;

const READS = 'reads in the project and read-only commands';
const MODES: Record<PermissionMode, string> = {
  default: `Allowed: ${READS}.`,
  dontAsk: `Allowed: ${READS}.`,
  acceptEdits: `Allowed: ${READS}, and file edits.`,
  auto: `Allowed: ${READS}, and calls that pass an automatic review.`,
  plan: 'You and any agents can only read. Investigate, then propose a plan.',
  bypassPermissions: 'Allowed: every call and launch that no rule denies or asks about.',
};

const SIZES: Record<NonNullable<Settings['workflowSizeGuideline']>, string> = {
  small: 'small, under 5 agents',
  medium: 'medium, under 10 agents',
  large: 'large, under 50 agents',
  unrestricted: 'unrestricted',
};

/**
 * The model is named so that switching models changes the preamble, which stops the old model's thinking from being
 * sent.
 */
export function systemPrompt({ context, project }: Conversation, model: ResolvedModel): string[] {
  const setting = `Project folder: ${project.root}\nPlatform: ${platformName()}. Model: ${model.id}.`;
  return [`${context.prompts('chat')}\n\n${setting}`, ...instructionsPart(project.config.instructions())];
}

/** What can change in mid-conversation. It goes in a message, whenever it does, so that the cached prefix holds. */
export function briefing(conversation: Conversation): string {
  const { mode, extraDirs } = conversation.options();
  const lines = [
    `Today: ${today(conversation.context.models.clock)}. Permission mode: ${mode}. ${MODES[mode]}`,
    ...permissionLines(conversation),
    extraDirs.length > 0 && `Added folders: ${extraDirs.join(', ')}`,
    ...workflowLines(conversation.project.config, conversation.options().ultracode),
  ];
  return `${BRIEFING_TAG}\n${lines.filter((line) => line !== false).join('\n')}\n</settings>`;
}

function permissionLines(conversation: Conversation): (string | false)[] {
  const { permissions, root } = conversation.project;
  const scope = { ...conversation.scope(), workspace: root };
  const rules = permissions.allowRules(scope);
  const more = rules.length > MAX_RULES ? `, and ${rules.length - MAX_RULES} more` : '';
  const remedy = conversation.context.isWindow ? 'add an allow rule' : 'run fanout again with --allow RULE';
  return [
    rules.length > 0 &&
      `Also allowed: ${rules
        .slice(0, MAX_RULES)
        .map((rule) => firstLine(rule))
        .join(', ')}${more}.`,
    permissions.canAsk(scope)
      ? 'Any other call or launch waits for the user to approve it.'
      : `Nobody can be asked, so any other call is denied, for agents too. A launch counts as the call Workflow. The user can ${remedy}.`,
  ];
}

/** The conversation's runs that have not ended. A summary may have dropped their ids, and a pause sends no news. */
export function runsUnderWay(conversation: Conversation): string[] {
  const runs = conversation.runIds().map((runId) => conversation.context.runs.row(runId));
  return runs
    .filter(({ status, rehearsal }) => !rehearsal && ['running', 'paused', 'interrupted'].includes(status))
    .slice(-MAX_RUNS)
    .map((run) => `Run ${run.id} is ${run.status}${run.pause ? ` (${run.pause.kind})` : ''}: ${runProgressText(run)}.`);
}

export function workflowLines(config: ProjectConfig, ultracode: boolean): (string | false)[] {
  const settings = config.settings();
  if (settings.disableWorkflows) return ['Workflows are switched off.'];
  const brief = (text: string) => firstLine(text.replaceAll(/\s+/g, ' '), MAX_DESCRIPTION_LENGTH);
  const saved = config.workflows().flatMap((row) => {
    if (!row.meta || row.shadowed) return [];
    const when = row.meta.whenToUse ? ` (When to use: ${brief(row.meta.whenToUse)})` : '';
    return `- ${row.name}: ${brief(row.meta.description)}${isUserOnly(row) ? ' (Only the user starts it.)' : when}`;
  });
  return [
    `Workflow size guideline: ${SIZES[settings.workflowSizeGuideline ?? 'medium']}. A request that needs more, such as "every file", overrides it.`,
    `A run pauses at a cap of $${settings.runCapUsd}, unless the user sets another.`,
    ultracode &&
      'Ultracode is on: plan and launch a workflow for every substantial task, without being asked. Answer small things yourself.',
    'Saved workflows:',
    ...saved,
    'Agent types:',
    ...config.agentTypes().map(({ name, description }) => `- ${name}: ${brief(description)}`),
  ];
}

import type { PermissionMode } from '../../../../shared/protocol/approval.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import type { Usage } from '../../../../shared/usage.ts';
import type { AgentHooks, AgentJob } from '../../agents/contract.ts';
import { narrowerMode } from '../../config/settings/folder-choices.ts';
import type { ProjectConfig } from '../../config/project-config.ts';
import type { ResolvedModel } from '../../models/contract.ts';
import type { AgentRecord, RowRecord } from '../../store/call-record.ts';
import type { AgentSetup } from '../scheduling/model-resolver.ts';
import type { LaunchPlan } from '../contract.ts';
import type { AgentRequest } from '../../script/sandbox/requests/agent.ts';

export interface JobParts {
  run: RunRow;
  plan: LaunchPlan;
  config: ProjectConfig;
  request: AgentRequest;
  record: AgentRecord;
  setup: AgentSetup;
  model: ResolvedModel;
  prefixCuts: number[];
  calledAt: number;
  isNew: boolean;
  unfinishedAgents: () => number;
  mode: () => PermissionMode;
  onUsage: (usage: Usage) => void;
  onNotice: (text: string) => void;
}

export function buildJob(parts: JobParts): AgentJob {
  const { run, config, record, setup, model, prefixCuts } = parts;
  const { prompt, options } = parts.request;
  const { type } = setup;
  const settings = config.settings();
  return {
    runId: run.id,
    agentId: record.id,
    isNew: parts.isNew,
    prompt,
    prefixCuts,
    model,
    effort: setup.effort,
    economy: parts.plan.economy,
    schema: options.schema,
    check: options.check,
    typePrompt: type?.prompt || undefined,
    maxTurns: type?.maxTurns ?? settings.maxTurns,
    hasOwnTurnLimit: type?.maxTurns !== undefined,
    stallMs: options.stallMs ?? settings.stallTimeoutMs,
    lostAttempts: [...record.lostAttempts],
    session: {
      tools: type?.tools ?? null,
      disallowedTools: [...(type?.disallowedTools ?? []), ...(options.disallowedTools ?? [])],
      isolation: options.isolation ?? type?.isolation,
      calledAt: parts.calledAt,
    },
  };
}

export function buildScope(parts: JobParts): AgentHooks['scope'] {
  return {
    ...scopeInRun(parts),
    mode: () => agentMode(parts),
    readOnly: parts.setup.type?.readOnly,
    agentType: parts.setup.type?.name,
    ownHooks: () =>
      (parts.setup.type && parts.config.findAgentType(parts.setup.type.name, parts.plan.plugin)?.hooks) ?? [],
    bashClamp: parts.request.options.bashCommandClamp,
  };
}

/** The rules and the payer that a run's agents and steps share. */
export function scopeInRun(
  parts: Pick<JobParts, 'run' | 'plan' | 'config' | 'unfinishedAgents' | 'mode' | 'onUsage' | 'onNotice'> & {
    record: RowRecord;
  },
): AgentHooks['scope'] {
  const { run, plan, config, mode, onUsage, onNotice } = parts;
  const { id: agentId, label, phase } = parts.record;
  const settings = config.settings();
  // Read through the settings, where managed ones outrank a flag.
  const dailyCapUsd = plan.flags?.dailyCapUsd === undefined ? undefined : settings.dailyCapUsd;
  const payer = {
    id: run.id,
    agentId,
    phase,
    dailyCapUsd,
    concurrency: settings.concurrency,
    unfinishedAgents: parts.unfinishedAgents,
    capUsd: () => run.capUsd,
  };
  return {
    requester: { label, runId: run.id, agentId, ...(parts.record.kind === 'step' && { isStep: true }) },
    mode,
    runRules: plan.runRules,
    extraDirs: () => plan.extraDirs,
    userRequest: () => plan.userRequest,
    payer: { project: run.project, conversationId: run.conversationId ?? undefined, run: payer, onUsage, onNotice },
  };
}

/** The agent file is looked up again, because its mode ends with the folder's trust. An edit to it can't widen the agent. */
function agentMode({ mode, setup: { type }, config, plan }: JobParts): PermissionMode {
  const ofRun = mode();
  if (type?.permissionMode === undefined) return ofRun;
  const ofTypeNow = config.findAgentType(type.name, plan.plugin)?.permissionMode;
  return narrowerMode(modeFor(ofRun, type.permissionMode), modeFor(ofRun, ofTypeNow));
}

/** An agent file's mode counts only in `default` and `dontAsk`, and never as bypass. */
function modeFor(mode: PermissionMode, ofType: PermissionMode | undefined): PermissionMode {
  const yields = mode === 'default' || mode === 'dontAsk';
  return yields && ofType !== undefined && ofType !== 'bypassPermissions' ? ofType : mode;
}

import { Problem } from '../../../shared/problem.ts';
import type { Env, Places } from '../config/places.ts';
import type { Settings } from '../config/settings/settings-shape.ts';
import type { Models } from '../models/models.ts';
import type { Db } from '../store/database.ts';
import { createGrantStore, type GrantStore } from '../store/grants.ts';
import type { Approvals, ApprovalOutcome } from './approvals/approvals.ts';
import { passesReview } from './approvals/auto-review.ts';
import { childEnv } from './secrets/child-env.ts';
import type { CheckContext, Permissions, Scope, ToolUse, PermissionResult } from './contract.ts';
import { type JudgedCall, decide, type Decision } from './rules/decide.ts';
import { scanNeeds } from './rules/folder-scan.ts';
import { type HookOutcome, runHooks } from './hooks/hooks.ts';
import { createForesight } from './foresight.ts';
import { createLaunchGate } from './approvals/launch-gate.ts';
import { isReadOnly } from './rules/need.ts';
import { createPolicies, type Policy } from './rules/policy.ts';
import { nobodyToAsk, wordQuestion } from './approvals/question.ts';
import { domainOf, matchesName, normalHost, parseRule } from './rules/rule.ts';
import { sandboxPathsFor } from './sandbox-paths.ts';
import { readFilter } from './read-filter.ts';
import { closedSecrets } from './secrets/secret-search.ts';
import { toolNeeds } from './rules/tool-needs.ts';
import { createEventHooks } from './hooks/event-hooks.ts';

interface PermissionPorts {
  root: string;
  db: Db;
  places: Places;
  env: Env;
  settings: () => Settings;
  approvals: Approvals;
  /** Whether a session in this project answers approvals. */
  canAsk: () => boolean;
  /** Masks secrets in what hooks say. */
  redact?: (text: string) => string;
  models: Pick<Models, 'resolve' | 'send' | 'clock' | 'secrets'>;
}

interface Checker extends PermissionPorts {
  grants: GrantStore;
  policyFor: (scope: Scope) => Policy;
  hookEnv: () => Record<string, string>;
}

export function createPermissions(ports: PermissionPorts): Permissions {
  const { root, db, places, env, settings, approvals, models } = ports;
  const grants = createGrantStore(db, root, models.clock);
  const granted = (scope: Scope) => [...grants.subjects('rule'), ...approvals.grantedTo(scope.requester)];
  const policyFor = createPolicies({ root, places, settings, granted });
  const hookEnv = () => ({ ...childEnv(env, settings(), models.secrets()), CLAUDE_PROJECT_DIR: root });
  const checker = { ...ports, grants, policyFor, hookEnv };
  return {
    ...createLaunchGate({ policyFor, grants, hookEnv, canAsk: ports.canAsk }),
    ...createForesight(policyFor, ports.canAsk),
    check: (use, scope, context) =>
      check(checker, use, scope, context).catch((error: unknown) => {
        if (error instanceof Problem && error.code === 'bad-tool-input')
          return { allowed: false, message: error.message };
        throw error;
      }),
    hooks: createEventHooks({ settings, policyFor, hookEnv, redact: ports.redact ?? String }),
    async readAccess(use, scope) {
      const policy = policyFor(scope);
      const call = await examine(checker, use, { decision: 'none', why: '', input: use.input }, policy);
      return { access: call.needs.every(isReadOnly) ? decide(call, policy).kind : 'deny', needs: call.needs };
    },
    readFilter: (scope) => readFilter(policyFor(scope)),
    sandboxPaths: (scope) => sandboxPathsFor(policyFor(scope), root, places),
    closedSecrets: (scope, needs) => closedSecrets(policyFor(scope), needs, ports),
    namesHost: (host, scope) =>
      policyFor(scope)
        .rules('allow')
        .some((rule) => domainOf(rule) === normalHost(host)),
    deniesAgentType: (name) => settings().deny.some((rule) => matchesName(parseRule(rule), 'Agent', name)),
  };
}

async function check(checker: Checker, use: ToolUse, scope: Scope, context: CheckContext): Promise<PermissionResult> {
  const { signal } = context;
  const hook = await runHooks(use, checker.policyFor(scope), { env: checker.hookEnv, signal });
  if (hook.decision === 'deny') return { allowed: false, message: hook.why };
  let isApproved = false;
  let isReviewed = false;
  // The call is checked again after each wait, because rules and symlinks may have changed in the meantime.
  for (;;) {
    const policy = checker.policyFor(scope);
    const call = await examine(checker, use, hook, policy);
    const decision = decide(call, policy);
    signal.throwIfAborted();
    if (decision.kind === 'deny') return { allowed: false, message: decision.why };
    if (decision.kind === 'allow' || isApproved)
      return { allowed: true, input: call.input, readOnly: call.needs.every(isReadOnly), hookContext: hook.context };
    if (policy.mode === 'auto' && !decision.why && !isReviewed) {
      isReviewed = true;
      isApproved = await passesReview(checker.models, call, scope, signal);
      continue;
    }
    if (!checker.canAsk() || policy.mode === 'dontAsk') return nobodyToAsk(call, decision);
    const reply = await askUser(checker, { use, call, decision, scope }, context);
    if (reply.kind === 'denied') {
      const next = reply.comment?.trim()
        ? `They said: ${reply.comment.trim()}`
        : "Don't try it another way; go on without it if you can.";
      // The denial keeps the rule that would have allowed the call, so that the run's report can list it.
      return { ...nobodyToAsk(call, decision), allowed: false, message: `The user denied this. ${next}` };
    }
    isApproved = reply.kind === 'allowed';
  }
}

async function examine(
  { places, hookEnv }: Checker,
  use: Pick<ToolUse, 'tool' | 'sandbox'>,
  hook: HookOutcome,
  policy: Policy,
): Promise<JudgedCall> {
  const needs = await toolNeeds(use.tool, hook.input, policy.scope.workspace, places.userHome);
  return {
    tool: use.tool,
    input: hook.input,
    sandbox: use.sandbox,
    hook,
    ...(await scanNeeds(needs, policy, hookEnv)),
  };
}

async function askUser(
  { approvals, grants, policyFor, settings }: Checker,
  {
    use,
    call,
    decision,
    scope,
  }: { use: ToolUse; call: JudgedCall; decision: Extract<Decision, { kind: 'ask' }>; scope: Scope },
  { signal, onAsk }: CheckContext,
): Promise<ApprovalOutcome> {
  const detail = await use.describe(call.input);
  const isSettled = () => {
    const policy = policyFor(scope);
    return policy.mode === 'dontAsk' || decide(call, policy).kind !== 'ask';
  };
  // While `describe` ran, the user may have answered a similar request with a grant that covers this one.
  if (isSettled()) return { kind: 'settled' };
  const { wants, ...words } = wordQuestion(call, decision, detail);
  const rules = settings().allowManagedPermissionRulesOnly ? [] : decision.rules;
  const grantAlways = () => rules.forEach((rule) => grants.add('rule', rule));
  onAsk?.(wants);
  try {
    return await approvals.ask(
      { ...words, tool: use.tool, rules, requester: scope.requester, detail, isSettled, grantAlways },
      signal,
    );
  } finally {
    onAsk?.(null);
  }
}

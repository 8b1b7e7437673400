import { Problem } from '../../../shared/problem.ts';
import type { RunRequest, RunTerms } from '../../../shared/protocol/automation.ts';
import type { Handlers } from '../../../shared/protocol/commands.ts';
import { planFor, refuseWithoutSearch } from '../chat/launches/launch-plan.ts';
import { inForce } from '../config/settings/folder-choices.ts';
import { readScript } from '../config/workflows/workflow-library.ts';
import type { LaunchPlan } from '../runs/contract.ts';
import { resumedByCommand, runFlagsOf } from '../runs/lifecycle/run-flags.ts';
import { scriptErrorText } from '../script/parse/parse.ts';
import type { Session } from './session.ts';
import { describeWorkflowTool, callWorkflowTool } from './workflow-tool.ts';
import { resolve } from 'node:path';

export function automationHandlers(session: Session) {
  const { runs, chat } = session;
  const { models, feed } = session.services;
  return {
    'account.list': () => models.accounts.list(),
    'account.get': ({ name }) => models.accounts.get(name),
    'run.prepare'({ runId, reuses }) {
      if (!reuses) models.warm();
      return prepare(session, runId);
    },
    async 'run.forecast'(request) {
      const plan = planOf(session, request);
      const reuse = plan.reuse && { reuse: await runs.offer(plan) };
      return { forecast: await runs.forecast(plan), capUsd: plan.capUsd, args: plan.argsJson ?? null, ...reuse };
    },
    async 'run.start'({ dryRun, pilot, ...request }) {
      const plan = planOf(session, request);
      if (!dryRun) refuseWithoutSearch(plan, { models, toolbox: session.project().toolbox });
      return { runId: (await runs.start({ ...plan, pilot }, { rehearsal: dryRun })).runId };
    },
    'workflow.callTool': ({ input }) => callWorkflowTool(session, input),
    'workflow.describeTool': () => describeWorkflowTool(session),
    'run.live': () => runs.live(),
    'run.get': ({ runId }) => runs.row(runId),
    'run.wait': ({ runId }) => runs.settled(runId).finally(feed.flush),
    'run.terms': ({ runId }) => termsOf(session, runs.plan(runId)),
    'script.read'({ path }) {
      refusePathInWindow(session);
      const { text, parsed } = readScript(path);
      if (!parsed.ok) throw new Problem('script', `${path}: ${scriptErrorText(parsed.error)}`);
      return text;
    },
    'conversation.wait': ({ conversationId }) => chat.idle(conversationId).finally(feed.flush),
    'conversation.stop': ({ conversationId }) => chat.stop(conversationId),
    'conversation.report'({ conversationId }) {
      const { savedUsd: _saved, unpricedTokens, ...usage } = models.ledger.ofConversation(conversationId);
      return {
        runs: chat.runIds(conversationId).map((runId) => runs.report(runId)),
        denials: [...chat.denials(conversationId)],
        usage: { ...usage, costUsd: unpricedTokens > 0 ? null : usage.costUsd },
      };
    },
  } satisfies Partial<Handlers>;
}

/** A page shows text that models wrote, so it is not trusted to read any file on the disk. */
function refusePathInWindow({ isWindow }: Session): void {
  if (isWindow) throw new Problem('denied', 'A window can open only saved workflows. Save this one first.');
}

function planOf(session: Session, { workflow, args, capUsd, reuse, cache }: RunRequest): LaunchPlan {
  if ('path' in workflow) refusePathInWindow(session);
  const plan = planFor({ ...session.project(), places: session.services.places, target: workflow, args });
  if (cache !== undefined && session.isWindow) throw new Problem('denied', 'A window can’t name a cache folder.');
  if (reuse || cache !== undefined) plan.reuse = { cache: cache && resolve(plan.project, cache) };
  return session.runs.pin({ ...plan, flags: runFlagsOf(session.flags), capUsd: capUsd ?? plan.capUsd }).plan;
}

function prepare(session: Session, runId: string | undefined) {
  const { models, runPorts } = session.services;
  const plan = runId === undefined ? undefined : resumedByCommand(session.runs.plan(runId), session.flags);
  const { awaitingTrust, unsupported } = (plan ? runPorts.projectFor(plan) : session.project()).config.settings();
  const name = plan && (models.accounts.pinned() ?? plan.model.account);
  const account = name === undefined ? models.accounts.list().find(({ chosen }) => chosen) : models.accounts.get(name);
  return { account: account ?? null, awaitingTrust, unsupported };
}

function termsOf({ services }: Session, plan: LaunchPlan): RunTerms {
  const settings = services.runPorts.projectFor(plan).config.settings();
  const { model, effort, capUsd, mode, flags = {}, extraDirs } = inForce(plan, settings);
  const { trustedAfter: _trustedAfter, trust, addDirs = [], ...kept } = flags;
  const inEffect = { trust: (trust && settings.trusted) || undefined, addDirs: [...addDirs, ...extraDirs] };
  return { model: model.model, effort, capUsd, mode, economy: plan.economy, ...kept, ...inEffect };
}

import { Problem } from '../../../../shared/problem.ts';
import { RUNS_TOOL } from '../../../../shared/protocol/runs-tool.ts';
import { bundledGrants } from '../../config/workflows/bundled.ts';
import type { LaunchPlan } from '../../runs/contract.ts';
import type { RunsCall } from './runs-tool.ts';

export class LaunchDenial extends Problem {
  /** The allow rules that together would have permitted it. */
  readonly rules: string[];

  constructor(message: string, rules: string | string[] = []) {
    super('denied', message);
    this.rules = [rules].flat();
  }
}

interface Request {
  title: string;
  /** Shown above `text`, where a long text from the model can neither hide nor imitate it. */
  effect?: string;
  text: string;
}

/** Throws unless the rules for launches, or else the user, allow more to be spent on the run. */
export async function approve(call: RunsCall, { title, effect, text }: Request): Promise<void> {
  const { session, caller, run, input } = call;
  const { permissions, config, root } = caller.project;
  if (config.settings().disableWorkflows) throw new LaunchDenial('Workflows are switched off by disableWorkflows.');
  const { plan, hash } = session.runs.pin(session.runs.plan(run.id));
  const saved = config.workflows().find((row) => row.name === run.name && !row.shadowed && row.meta);
  // A script may give itself any name, so a rule for a saved workflow covers only that workflow's own text.
  const name = saved && config.findWorkflow(saved.name).script.hash === plan.script.hash ? saved.name : undefined;
  const launch = { input, name, fromProject: saved?.source === 'project', hash, ultracode: false };
  const verdict = await permissions.checkLaunch(launch, { ...caller.scope, workspace: root }, caller.signal);
  if (verdict.decision === 'deny') throw new LaunchDenial(verdict.message, verdict.rule);
  const { rules, terms } = widerTerms(call, plan);
  const wider = [...terms, ...rules, ...widerCaps(call, plan)];
  const caution = wider.length > 0 ? `Its agents have more than this conversation: ${wider.join(', ')}` : null;
  if (verdict.decision === 'ask' || caution) {
    if (!session.canAsk || caller.scope.mode() === 'dontAsk') {
      const why = `${caution}. The user can give those here too, or use fanout note or fanout resume.`;
      throw new LaunchDenial(
        `This needs approval, and nobody can be asked. ${why}`,
        wider.length === rules.length ? rules : `No rule can allow this Runs call. ${why}`,
      );
    }
    const detail = { kind: 'path', target: `${run.name} (${run.id})${effect ? `. ${effect}` : ''}`, text } as const;
    const question = { tool: RUNS_TOOL.name, title, rules: [], caution, detail, requester: caller.scope.requester };
    const reply = await session.services.approvals.ask(
      { ...question, isSettled: () => false, grantAlways: () => undefined },
      caller.signal,
    );
    const comment = reply.kind === 'denied' && reply.comment?.trim();
    if (reply.kind !== 'allowed')
      throw new LaunchDenial(`The user denied this.${comment ? ` They said: ${comment}` : ''}`);
  }
  caller.signal.throwIfAborted();
  caller.beforeEffect?.();
}

/** What the run's agents may do and the caller may not. A note could otherwise borrow another run's permissions. */
function widerTerms({ session, caller, run }: RunsCall, plan: LaunchPlan): { rules: string[]; terms: string[] } {
  const mode = caller.scope.mode();
  if (mode === 'bypassPermissions') return { rules: [], terms: [] };
  const settings = caller.project.config.settings();
  const { allow = [], addDirs = [], trust, sandbox } = plan.flags ?? {};
  const isOwn = run.conversationId === caller.scope.requester.conversationId;
  const { places, approvals, runPorts } = session.services;
  const granted = [...plan.runRules, ...approvals.grantedTo({ label: run.name, runId: run.id })];
  // The user approved these for this conversation's run, except for those of a workflow that only the user may start.
  const rules = [...allow, ...(isOwn ? bundledGrants(places, plan.script.hash) : granted)];
  // The user may have changed the mode since the launch.
  const modes = new Set([plan.mode, runPorts.modes.get(run.id)?.mode ?? plan.mode]);
  const folders = [...(session.flags.addDirs ?? []), ...caller.scope.extraDirs()];
  const terms = [
    ...[...modes].map((each) => ![mode, 'default', 'plan', 'dontAsk'].includes(each) && `${each} mode`),
    ...[...addDirs, ...plan.extraDirs].filter((folder) => !folders.includes(folder)),
    trust && !settings.trusted && '--trust',
    sandbox === false && settings.sandbox && '--no-sandbox',
  ];
  return {
    rules: [...new Set(rules)].filter((rule) => !settings.allow.some(({ text }) => text === rule)),
    terms: terms.filter((term) => typeof term === 'string'),
  };
}

/** A program's caps are its flags, and no mode lifts them. In a window, the user chooses each run's cap on its card. */
function widerCaps({ session, caller }: RunsCall, { capUsd, flags }: LaunchPlan): string[] {
  if (session.isWindow) return [];
  const { runCapUsd, dailyCapUsd } = caller.project.config.settings();
  const daily = flags?.dailyCapUsd ?? 0;
  return [
    ...(capUsd > runCapUsd ? [`a cap of $${capUsd}`] : []),
    ...(daily > dailyCapUsd ? [`a daily cap of $${daily}`] : []),
  ];
}

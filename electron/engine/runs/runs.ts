import type { ModelChoice } from '../../../shared/protocol/model.ts';
import type { QuestionAnswer } from '../../../shared/protocol/question.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import type { Flags } from '../config/settings/settings-shape.ts';
import { isAgent, type RowRecord } from '../store/call-record.ts';
import type { Control } from '../store/runs.ts';
import { capChoices } from './cap-choices.ts';
import { pinChildren } from './replay/children.ts';
import type { Runs } from './contract.ts';
import { forecast } from './forecast/forecast.ts';
import { agentIsOver, controlStoredRun } from './lifecycle/stored-runs.ts';
import { isUnfinished, relaunchOf, replanOf, resumeOf } from './lifecycle/next-launch.ts';
import type { RunPorts } from './ports.ts';
import { refuseUnmetRules } from './forecast/wanted-rules.ts';
import { previewLaunch } from './forecast/preview.ts';
import { answerQuestion } from './lifecycle/questions.ts';
import { createRegistry } from './lifecycle/registry.ts';
import { runRow } from './progress/rows.ts';
import { buildReport } from './progress/report.ts';
import { filesDir, scriptFile } from './lifecycle/run-files.ts';
import { runFlagsOf } from './lifecycle/run-flags.ts';
import { followMode } from './lifecycle/run-mode.ts';
import { loadRunConfig, NO_OVERRIDES } from './lifecycle/run-config.ts';
import { pilotAnswers } from './steering/pilot-report.ts';
import { createSteering } from './steering/steering.ts';
import { offerFor } from './reuse/offer.ts';

/** How often a run that another process owns is looked at. */
const POLL_MS = 100;

export type RunService = ReturnType<typeof createRuns>;

/** A run that this process starts keeps `flags`. On the command line, they also amend the flags of a run that it resumes. */
export function createRuns(ports: RunPorts, flags: Flags, registry = createRegistry(ports)) {
  const { live, row, begin } = registry;

  function control(runId: string, wanted: Control): void {
    const launch = live.get(row(runId).id);
    if (!launch) controlStoredRun(ports, runId, wanted);
    else if (!launch.control(wanted)) throw agentIsOver();
  }

  async function settled(runId: string): Promise<RunRow> {
    const launch = live.get(runId);
    if (launch) {
      const { run } = await launch.settled;
      // A note to finished agents makes one launch follow another.
      return live.has(runId) ? settled(runId) : runRow(run);
    }
    while (row(runId).status === 'running') await new Promise<void>((wake) => ports.clock.after(POLL_MS, wake));
    return row(runId);
  }

  function agentsOf(run: RunRow): RowRecord[] {
    const progress = live.get(run.id)?.progress;
    return progress ? [...progress.agents.values()] : ports.calls.agentsOf(run.id, run.launch);
  }

  const runs: Runs = {
    pin: (plan) => pinChildren(plan, ports.projectFor(plan)),
    forecast: (plan) => forecast(ports, plan),
    offer: async (plan) => (plan.reuse || ports.traces.hasAny(plan.project) ? offerFor(ports, plan) : undefined),
    async start(asked, { rehearsal, from } = {}) {
      // An account that was named for this process pays for the run's later launches too.
      const plan = {
        ...asked,
        flags: asked.flags ?? runFlagsOf(flags),
        economy: asked.economy ?? flags.economy,
        model: { ...asked.model, account: asked.model.account ?? ports.models.accounts.pinned() },
      };
      if (!rehearsal) await refuseUnmetRules(ports.projectFor(plan), plan);
      const first = {
        runConfig: { plan, overrides: { ...NO_OVERRIDES, pilot: plan.pilot } },
        rehearsal,
        newScript: true,
      };
      const run = begin(from === undefined ? first : replanOf(ports, row(from), plan));
      return { runId: run.id, scriptPath: scriptFile(ports.places, run) };
    },
    async preview(relaunch, plan) {
      const run = row(relaunch.runId);
      const { runConfig } = plan ? replanOf(ports, run, plan) : relaunchOf(ports, run, relaunch, flags);
      const changes =
        plan ?? relaunch.script ?? (relaunch.args !== undefined || relaunch.retryFailed || relaunch.force.length > 0);
      return previewLaunch(ports, run, runConfig, changes || !isUnfinished(run) ? relaunch : undefined);
    },
    async relaunch(relaunch) {
      const beginning = relaunchOf(ports, row(relaunch.runId), relaunch, flags);
      const { plan } = beginning.runConfig;
      if (beginning.newScript) await refuseUnmetRules(ports.projectFor(plan), plan);
      begin(beginning);
    },
    async resume(resume) {
      // Resume may be pressed while the last agents are still coming to a halt.
      if (row(resume.runId).pending === 'pausing') await settled(resume.runId);
      begin(resumeOf(ports, row(resume.runId), resume, flags));
    },
    followMode: (conversationId, from, to) => followMode(ports, conversationId, from, to),
    pause: (runId) => control(runId, { action: 'pause' }),
    async stop(runId) {
      control(runId, { action: 'stop' });
      // The run may have paused, or its process died, before the stop reached it.
      const { status } = await settled(runId);
      if ((status === 'paused' || status === 'interrupted') && !live.has(runId)) control(runId, { action: 'stop' });
      ports.models.batches.review(runId);
    },
    settled,
    exists: (runId) => ports.runs.find(runId) !== undefined,
    live: () => Array.from(live.values(), ({ progress }) => progress.summary()),
    row,
    plan: (runId) => loadRunConfig(ports, runId).plan,
    report(runId) {
      const run = row(runId);
      const { swallowed, result } = ports.runs.lastEnding(runId);
      // The store is a moment behind a live run, whose count of failures the window already shows.
      const ending = { swallowed: live.get(runId)?.progress.swallowed ?? swallowed, result };
      const troubled = ports.calls.troubledAgents(runId, run.launch);
      const inBatch = ports.models.batches.uncollected(runId);
      const report = {
        ...buildReport(run, troubled, ending, ports.changes.summary(runId)),
        ...(inBatch && { inBatch }),
      };
      return run.pause?.kind === 'pilot'
        ? { ...report, pilot: pilotAnswers(ports, run, agentsOf(run).filter(isAgent)) }
        : report;
    },
    filesDir: (project) => filesDir(ports.places, project),
    untold: ports.runs.untold,
    markTold: (runId) => ports.runs.setTold(runId, true),
    onSettled: registry.onSettled,
  };

  return {
    ...runs,
    ...createSteering(ports, flags, registry, agentsOf),
    registry,
    control,
    agentsOf,
    async answer(given: QuestionAnswer): Promise<void> {
      const { id: runId, status, pause } = await answerQuestion(ports, registry, given);
      if (given.resume && (status === 'interrupted' || pause?.kind === 'question')) await runs.resume({ runId });
    },
    capChoices(runId: string, model?: ModelChoice) {
      const run = row(runId);
      return capChoices(ports, run, resumeOf(ports, run, { runId }, flags).runConfig, model);
    },
    search(project: string, query: Parameters<RunPorts['runs']['search']>[1]): RunRow[] {
      registry.sweep();
      return ports.runs.search(project, query).map(registry.current).map(registry.rowOf);
    },
    asking: (project: string) => ports.runs.asking(project).map(registry.current).map(runRow),
    async close(stop: boolean): Promise<void> {
      const launches = [...live.values()];
      for (const launch of launches) {
        if (stop) launch.control({ action: 'stop' });
        else launch.interrupt();
      }
      await Promise.all(launches.map((launch) => launch.settled));
    },
  };
}

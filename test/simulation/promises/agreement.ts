import { isDeepStrictEqual } from 'node:util';
import { exitCodeOf } from '../../../electron/hosts/terminal/report.ts';
import { must, type Promises } from '../contract.ts';
import type { Simulation } from '../simulation.ts';

const countOf = ({ view }: Simulation, ...statuses: string[]) =>
  view.agents.filter(({ state }) => statuses.includes(state.status)).length;

export const agreementPromises: Promises = {
  'the counts agree with the rows'(sim) {
    const { run, agents, report, snapshot } = sim.view;
    const waitingSteps = sim.view.steps.filter(({ state }) => state.status === 'approval');
    const { reused, ...counts } = { ...run.counts, needApproval: run.counts.needApproval - waitingSteps.length };
    const rows = {
      total: agents.length,
      done: countOf(sim, 'done'),
      failed: countOf(sim, 'failed'),
      stopped: countOf(sim, 'stopped'),
      active: countOf(sim, 'running', 'approval', 'retrying', 'waiting'),
      needApproval: countOf(sim, 'approval'),
    };
    must(isDeepStrictEqual(counts, rows), 'The header', { counts, rows });
    must(run.status === 'running' || rows.active === 0, 'An agent is active in a run that is not', run.status);
    const { total, done, failed } = rows;
    must(isDeepStrictEqual(report.agents, { total, done, reused, failed }), 'The report', report.agents);
    must(
      report.status === run.status && snapshot.runs.find(({ id }) => id === run.id)?.status === run.status,
      'The status',
    );
    // The report also lists the agents that the user stopped.
    const unexplained = report.failures.length - run.failureCount;
    must(run.failureCount >= failed && unexplained >= 0 && unexplained <= rows.stopped, 'The failures', [
      run.failureCount,
      report.failures,
    ]);
    must(run.denialCount === report.denials.length, 'The denials', [run.denialCount, report.denials]);
    const asking = snapshot.approvals.flatMap(({ requests }) => requests).length;
    const waiting = rows.needApproval + waitingSteps.filter(({ step }) => step !== 'ask').length;
    must(asking === waiting, 'The inbox', [asking, waiting]);
  },

  'a question waits for its answer, and is asked only once'({ view: { run, report }, known: { answer } }) {
    must(run.pause?.kind !== 'question' || run.questions || answer, 'The run waits on no question');
    if (answer === undefined) return;
    must(!run.questions, 'It was asked again', run.questions);
    const { result } = report;
    must(!Array.isArray(result) || result.at(-1) === answer, 'The script got another answer', result);
  },

  'the exit code tells the truth'(sim) {
    const { run, agents, report } = sim.view;
    const races = sim.scenario.stages.filter(({ shape }) => shape === 'race').flatMap((stage) => stage.agents);
    const missing = agents.filter(({ state }) => state.status !== 'done');
    const onlyLosers = missing.every(({ label }) => races.some(({ name }) => name === label));
    const isClean = run.status === 'completed' && report.denials.length === 0 && !report.notPassing;
    const detail = { missing: missing.map(({ label, state }) => ({ label, state })), result: report.result };
    if (exitCodeOf(report) !== 0) return must(!isClean || missing.length > 0, 'A clean run has a failing code', report);
    must(isClean && onlyLosers && !JSON.stringify(report.result).includes('null'), 'Exit 0 with work undone', detail);
  },

  'the model is told what the user sees'({ step, view: { run, report } }) {
    const news = step.requests
      .findLast(({ latest }) => latest.includes('<run-ended>'))
      ?.latest.split('<run-ended>')
      .at(-1);
    // A request that was put off or is being tried again tells of an earlier launch.
    if (news === undefined || step.crash || !step.endedRun || step.wasReplying || !run.conversationId) return;
    must(news.includes(`${run.id}: ${run.status} `), 'The status', news);
    must(news.includes(`${run.counts.done} of ${run.counts.total} agents`), 'The counts', news);
    const warns = /incomplete|partial|stopped it/.test(news);
    must(warns === (exitCodeOf({ ...report, notPassing: undefined }) !== 0), 'Whether work is missing', news);
    must(news.includes('Not passing') === (report.notPassing !== undefined), 'Whether it passes', news);
  },
};

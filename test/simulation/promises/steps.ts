import { must, type Promises } from '../contract.ts';
import { FAIL_REASON } from '../scenario.ts';
import { served } from '../servers.ts';

export const stepPromises: Promises = {
  'a page is fetched once for a run, and replayed after that'({ known, seen }) {
    // A crash may come between the page and its record.
    must(served.pages <= 1 + known.updates + known.crashes, 'It was fetched again', served.pages);
    if (served.pages > 0) seen.add('a page is fetched');
  },

  'a script’s verdict is reported once'({ scenario, view: { run, report }, seen }) {
    if (run.status !== 'completed') return;
    const expected = scenario.steps.includes('fail') ? FAIL_REASON : undefined;
    must(report.notPassing?.join() === expected, 'Not passing', report.notPassing);
    if (expected) seen.add('a script fails its run');
  },

  'what the script was told is applied is in the project'({ known, step, view: { report }, seen }) {
    if (!step.endedRun || !Array.isArray(report.result)) return;
    const applied = report.result.flatMap((part: { applied?: string[] } | null) => part?.applied ?? []);
    for (const label of applied) {
      const hasLanded = known.landed.some(({ mark }) => mark.startsWith(`${label}-`));
      must(hasLanded, 'None of its changes is there', label);
      seen.add('a script applies a change');
    }
  },
};

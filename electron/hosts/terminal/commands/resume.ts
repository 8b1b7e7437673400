import { countOf } from '../../../../shared/format.ts';
import type { Fanout, RelaunchPreview } from '../../library/contract.ts';
import { planResume } from '../../library/runs.ts';
import type { Context } from '../context.ts';
import { conclude, follow } from '../follow.ts';
import { termsText } from '../kept-flags.ts';
import { pilotSize } from '../pilot.ts';
import { announceSetup } from '../progress.ts';
import { EXIT } from '../terminal.ts';
import { withFanout } from '../with-fanout.ts';
import { changeLines } from '../../../../shared/reuse-text.ts';
import { fromDenialText } from '../../../../shared/run-text.ts';

function previewText(preview: RelaunchPreview): string {
  return [countsText(preview), ...changeLines(preview)].join('\n');
}

function countsText(preview: RelaunchPreview): string {
  const { reused, again, atLeast } = preview;
  const reuse = `${countOf(reused, 'result')} reused`;
  if (atLeast && again === 0) return `${reuse}; how many agents will run is not known yet.`;
  return `${reuse}, ${atLeast ? 'at least ' : ''}${countOf(again, 'agent')} to run${fromDenialText(preview)}.`;
}

async function resume(fanout: Fanout, context: Context): Promise<number> {
  const { operands, options, cwd, terminal } = context;
  const [runId = ''] = operands;
  const wanted = {
    workflow: options.script === undefined ? undefined : { path: options.script },
    answer: options.answer,
    args: options.args,
    force: options.force,
    pilot: pilotSize(options.pilot),
    retryFailed: options['retry-failed'],
    retryStopped: options['retry-stopped'],
    keepStale: options['keep-stale'],
  };
  if (options['dry-run']) {
    const preview = await fanout.preview(runId, wanted);
    if (options.json) terminal.printJson({ runId, rehearsal: true, ...preview });
    else terminal.print(previewText(preview));
    return EXIT.completed;
  }
  const { isRelaunch } = await planResume(fanout.client, runId, wanted, cwd);
  await announceSetup(fanout.client, terminal, { runId });
  if (isRelaunch) terminal.note(previewText(await fanout.preview(runId, wanted)));
  const report = await follow(fanout, context, async () => {
    const run = await fanout.resume(runId, wanted);
    terminal.note(`Terms: ${termsText(await fanout.client.call('run.terms', { runId }))}`);
    return run;
  });
  return conclude(fanout, context, report);
}

export const main = withFanout(resume, { warmSandbox: true });

import type { Fanout, Workflow } from '../../library/contract.ts';
import type { Context } from '../context.ts';
import { conclude, follow } from '../follow.ts';
import { forecastText } from '../forecast.ts';
import { pilotSize } from '../pilot.ts';
import { announceSetup } from '../progress.ts';
import { exitCodeOf, summaryOf } from '../report.ts';
import { withFanout } from '../with-fanout.ts';
import { someName } from '../option-values.ts';

const runOptions = ({ options: { args, reuse, cache } }: Context) => ({
  args,
  reuse,
  cache: cache === undefined ? undefined : someName('cache', cache),
});

async function rehearse(fanout: Fanout, context: Context, workflow: Workflow): Promise<number> {
  const { terminal, options } = context;
  const expected = await fanout.forecast(workflow, runOptions(context));
  const report = await follow(fanout, context, () => fanout.run(workflow, { args: options.args, dryRun: true }));
  if (options.json)
    terminal.printJson({
      ...report,
      forecast: { ...expected.forecast, capUsd: expected.capUsd, reuse: expected.reuse },
    });
  else terminal.print(forecastText(expected, options.economy));
  terminal.note(summaryOf(report));
  return exitCodeOf(report);
}

async function run(fanout: Fanout, context: Context): Promise<number> {
  const { operands, options, terminal } = context;
  const [name = ''] = operands;
  const workflow = /\.[cm]?js$|[\\/]/i.test(name) ? { path: name } : name;
  const pilot = pilotSize(options.pilot);
  if (options['dry-run']) return rehearse(fanout, context, workflow);
  await announceSetup(fanout.client, terminal, { reuses: options.reuse || options.cache !== undefined });
  return conclude(
    fanout,
    context,
    await follow(fanout, context, () => fanout.run(workflow, { pilot, ...runOptions(context) })),
  );
}

export const main = withFanout(run, { warmSandbox: true });

import path from 'node:path';
import { countOf } from '../../shared/format.ts';
import { Problem } from '../../shared/problem.ts';
import type { RelaunchPreview } from '../../shared/protocol/run.ts';
import type { Engine } from '../app/engine.ts';
import { planFor, refuseWithoutSearch } from '../chat/launch-plan.ts';
import { readScript } from '../config/workflow-library.ts';
import { scriptErrorText } from '../script/parse.ts';
import type { Context } from './context.ts';
import { announceSetup, showProgress } from './progress.ts';
import { exitCodeOf, printReport } from './report.ts';
import { EXIT } from './terminal.ts';

/** Starts a run, follows it to its end or to Ctrl+C, and prints its report. */
async function follow(engine: Engine, { terminal, options }: Context, start: () => Promise<string>): Promise<number> {
  const interrupted = terminal.interrupted();
  let runId: string | undefined;
  const endProgress = showProgress(engine, terminal, (id) => id === runId);
  try {
    runId = await start();
    const outcome = await Promise.race([engine.runs.settled(runId), interrupted]);
    if (typeof outcome === 'string') await engine.runs.stop(runId);
  } finally {
    endProgress();
  }
  const report = engine.runs.report(runId);
  printReport(terminal, report, options.json);
  return exitCodeOf(report);
}

export function run(engine: Engine, context: Context): Promise<number> {
  const { operands, options, cwd } = context;
  const [name = ''] = operands;
  const rehearsal = options['dry-run'] ?? false;
  const target = /\.[cm]?js$|[\\/]/i.test(name) ? { path: path.resolve(cwd, name) } : { name };
  const { root, config, toolbox } = engine.project();
  const { plan } = engine.runs.pin(planFor({ root, places: engine.places, config, target, args: options.args }));
  if (!rehearsal) {
    refuseWithoutSearch(plan, { models: engine.models, toolbox });
    engine.models.warm();
    announceSetup(engine, context.terminal);
  }
  return follow(engine, context, async () => (await engine.runs.start(plan, { rehearsal })).runId);
}

function scriptAt(file: string): string {
  const { text, parsed } = readScript(file);
  if (!parsed.ok) throw new Problem('script', `${file}: ${scriptErrorText(parsed.error)}`);
  return text;
}

function previewText({ reused, again, atLeast }: RelaunchPreview): string {
  return `${countOf(reused, 'result')} reused, ${atLeast ? 'at least ' : ''}${countOf(again, 'agent')} to run.`;
}

export async function resume(engine: Engine, context: Context): Promise<number> {
  const { operands, options, flags, cwd, terminal } = context;
  const [runId = ''] = operands;
  const { status } = engine.runs.row(runId);
  const script = options.script === undefined ? undefined : scriptAt(path.resolve(cwd, options.script));
  const relaunch = { runId, script, force: [], retryFailed: options['retry-failed'] ?? false };
  if (options['dry-run']) {
    const preview = await engine.runs.preview(relaunch);
    if (options.json) terminal.printJson({ runId, rehearsal: true, ...preview });
    else terminal.print(previewText(preview));
    return EXIT.completed;
  }
  const isRelaunch = script !== undefined || relaunch.retryFailed || status === 'completed' || status === 'failed';
  engine.models.warm();
  announceSetup(engine, context.terminal);
  if (isRelaunch) terminal.note(previewText(await engine.runs.preview(relaunch)));
  return follow(engine, context, async () => {
    if (isRelaunch) await engine.runs.relaunch({ ...relaunch, capUsd: flags.runCapUsd });
    else await engine.runs.resume({ runId, capUsd: flags.runCapUsd });
    return runId;
  });
}

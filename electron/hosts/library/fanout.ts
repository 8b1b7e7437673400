import { Problem } from '../../../shared/problem.ts';
import { checked } from '../../../shared/checked.ts';
import type { Client } from '../../engine/app/door.ts';
import { changeCalls } from './changes.ts';
import type { Fanout, FanoutOptions, Run } from './contract.ts';
import { converse } from './conversation.ts';
import { type HostOptions, type Instance, openInstance } from './instance.ts';
import {
  AskOptions,
  InstanceOptions,
  NoteOptions,
  ResumeOptions,
  RunOptions,
  type Settings,
  Text,
  Workflow,
} from './options.ts';
import { followRun, planResume, requestFor } from './runs.ts';
import { layered, settingsIn } from './settings.ts';

export async function openFanout(options: FanoutOptions, host: HostOptions): Promise<Fanout> {
  checked(InstanceOptions, options, 'the options');
  const instance = await openInstance(options, host);
  const { client, project } = instance;
  const inSession = <Result>(settings: Settings, work: (client: Client) => Promise<Result>) =>
    instance.track(instance.inSession(settings, work));
  return {
    async run(workflow, given = {}) {
      const { request, options } = checkedRun(workflow, given);
      return startRun(
        instance,
        options,
        async ({ call }) =>
          (await call('run.start', { ...request, dryRun: options.dryRun, pilot: options.pilot })).runId,
      );
    },
    async forecast(workflow, given = {}) {
      const { request, options } = checkedRun(workflow, given);
      return inSession(options, ({ call }) => call('run.forecast', request));
    },
    resume: (runId, given = {}) => resume(instance, runId, given),
    note: (runId, text, given = {}) => note(instance, runId, text, given),
    async preview(runId, given = {}) {
      const options = checked(ResumeOptions, given, 'the options');
      return inSession(options, async ({ call }) =>
        call('run.preview', (await planResume(client, runId, options, project)).relaunch),
      );
    },
    async ask(text, given = {}) {
      const prompt = checked(Text, text, 'the prompt');
      const options = checked(AskOptions, given, 'the options');
      const signal = AbortSignal.any([instance.closing, options.signal ?? []].flat());
      const { model, effort, permissionMode } = layered(instance.settings, settingsIn(options));
      const named = { ...options, model, effort, permissionMode };
      return inSession(options, (session) => converse(session, prompt, named, signal));
    },
    ...changeCalls(instance),
    client: { call: client.call, subscribe: client.subscribe },
    close: () => instance.close(),
  };
}

function checkedRun(workflow: Workflow, given: RunOptions) {
  const options = checked(RunOptions, given, 'the options');
  return { request: requestFor(checked(Workflow, workflow, 'the workflow'), options), options };
}

async function resume(instance: Instance, runId: string, given: ResumeOptions): Promise<Run> {
  const options = checked(ResumeOptions, given, 'the options');
  const capUsd = options.maxCost ?? instance.settings.maxCost;
  return startRun(instance, options, async ({ call }) => {
    // Asked of the instance's own session, which then hears of the run even if it is another project's.
    const { relaunch, isRelaunch } = await planResume(instance.client, runId, options, instance.project);
    if (options.answer !== undefined) {
      await call('run.answer', { runId, answer: options.answer, resume: false });
      // Its other branches are still at work, so there is nothing to resume.
      if (!isRelaunch && (await call('run.get', { runId })).status === 'running') return runId;
    }
    await (isRelaunch
      ? call('run.relaunch', { ...relaunch, capUsd })
      : call('run.resume', { runId, pilot: options.pilot, keepStale: options.keepStale, capUsd }));
    return runId;
  });
}

async function note(instance: Instance, runId: string, text: string, given: NoteOptions) {
  const options = checked(NoteOptions, given, 'the options');
  const { phase, agent, finished, pilot, maxCost: capUsd = instance.settings.maxCost } = options;
  const request = { runId, text, phase, agent, finished, pilot, capUsd };
  const resumed = await followRun(instance.client, async () => {
    // Asked of the instance's own session, which then hears of the run even if it is another project's.
    const { status } = await instance.client.call('run.get', { runId });
    if (status === 'running') refuseNewTerms(runId, options);
    const sent = await instance.track(instance.inSession(options, ({ call }) => call('run.note', request)));
    return sent.resumed ? runId : null;
  });
  if (resumed) void instance.track(resumed.report);
  return { resumed };
}

/** A running run keeps its terms, so a note such as "now run the tests" with a new rule would only be denied. */
export function refuseNewTerms(runId: string, options: Settings & Pick<NoteOptions, 'pilot'>): void {
  if (options.pilot === undefined && Object.keys(settingsIn(options)).length === 0) return;
  throw new Problem(
    'running',
    `Run ${runId} is running, so it can take a note but no new options. Leave them out, or pause it first.`,
  );
}

function startRun(instance: Instance, settings: Settings, start: (client: Client) => Promise<string>): Promise<Run> {
  const following = followRun(instance.client, () => instance.inSession(settings, start));
  return instance.track(
    following.then((run) => {
      void instance.track(run.report);
      return run;
    }),
  );
}

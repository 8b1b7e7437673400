// The actions of a whole job, as each host offers them. Every action resolves once its run is at rest.
import { pathToFileURL } from 'node:url';
import path from 'node:path';
import type { Fanout, Run } from '../../electron/hosts/library/contract.ts';
import { follow, socketBridge } from '../../test/hosts/test-client.ts';
import { APP_ROOT, type Workspace } from '../../test/support/workspace.ts';

export interface JobHost {
  forecast(name: string): Promise<unknown>;
  /** Gives the run's id. */
  run(name: string, options?: { pilot?: number; reuse?: boolean }): Promise<string>;
  resume(runId: string): Promise<unknown>;
  note(runId: string, text: string): Promise<unknown>;
  report(runId: string): Promise<unknown>;
  changes(runId: string): Promise<unknown>;
  apply(runId: string, message?: string): Promise<unknown>;
  revert(runId: string): Promise<unknown>;
  close?(): Promise<unknown>;
}

const PAUSED = 4;

/** Each action is a process of its own. */
function commandLine(workspace: Workspace): JobHost {
  async function fanout(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await workspace.cli(args);
    if (code !== 0 && code !== PAUSED) throw new Error(`fanout ${args.join(' ')} gave ${code}: ${stderr.slice(-500)}`);
    return stdout;
  }
  return {
    forecast: (name) => fanout('run', name, '--dry-run'),
    async run(name, { pilot, reuse } = {}) {
      const options = [...(pilot ? ['--pilot', String(pilot)] : []), ...(reuse ? ['--reuse'] : [])];
      return JSON.parse(await fanout('run', name, '--json', ...options)).runId;
    },
    resume: (runId) => fanout('resume', runId),
    note: (runId, text) => fanout('note', runId, text, '--finished'),
    report: (runId) => fanout('show', runId, '--format', 'sarif'),
    changes: (runId) => fanout('changes', runId),
    apply: (runId, message) => fanout('apply', runId, ...(message ? ['--commit', message] : [])),
    revert: (runId) => fanout('revert', runId),
  };
}

async function library(workspace: Workspace): Promise<JobHost> {
  const { createFanout } = await import(pathToFileURL(path.join(APP_ROOT, 'dist', 'index.js')).href);
  const fanout: Fanout = await createFanout({ project: workspace.project, env: workspace.environment() });
  const atRest = async (run: Run | null) => (await run?.report)?.runId ?? '';
  return {
    forecast: (name) => fanout.forecast(name),
    run: (name, options) => fanout.run(name, options).then(atRest),
    resume: (runId) => fanout.resume(runId).then(atRest),
    note: (runId, text) => fanout.note(runId, text, { finished: true }).then(({ resumed }) => atRest(resumed)),
    report: (runId) => fanout.format(runId, 'sarif'),
    changes: (runId) => fanout.changes(runId),
    apply: (runId, message) => fanout.apply(runId, { commit: message }),
    revert: (runId) => fanout.revert(runId),
    close: () => fanout.close(),
  };
}

/** The window's commands, over its socket. Drawing is timed by the `pane` and `findings` benchmarks. */
async function window(workspace: Workspace): Promise<JobHost> {
  const { call } = follow(await socketBridge(await workspace.launch(['serve']).printed(/http:\S+(?=\s)/)));
  const atRest = (runId: string) => call('run.wait', { runId }).then(() => runId);
  const all = async (runId: string) => ({ runId, ids: (await call('change.list', { runId })).map(({ id }) => id) });
  return {
    forecast: (name) => call('run.forecast', { workflow: { name } }),
    run: async (name, options) => atRest((await call('run.start', { workflow: { name }, ...options })).runId),
    resume: (runId) => call('run.resume', { runId }).then(() => atRest(runId)),
    note: (runId, text) => call('run.note', { runId, text, finished: true }).then(() => atRest(runId)),
    report: (runId) => call('run.report', { runId }),
    changes: all,
    async apply(runId, message) {
      const chosen = await all(runId);
      await call('change.apply', chosen);
      if (message) await call('change.commit', { ...chosen, message });
    },
    revert: async (runId) => call('change.revert', await all(runId)),
  };
}

export const JOB_HOSTS = { window, 'command line': commandLine, library };

import { checked } from '../../../shared/checked.ts';
import { byAgent, isReady, unblockedLabels, uncertainPaths } from '../../../shared/landing.ts';
import { Problem } from '../../../shared/problem.ts';
import type { Change } from '../../../shared/protocol/change.ts';
import type { Call } from '../../../shared/protocol/commands.ts';
import type { z } from 'zod';
import type { Applied, Reverted } from './contract.ts';
import type { Instance } from './instance.ts';
import { ApplyOptions, ChangeOptions, FileOptions, ReportFormat } from './options.ts';

/** The library's calls on what a run has produced. */
export function changeCalls(instance: Instance) {
  const offer =
    <Options, Result>(
      schema: z.ZodType<Options>,
      work: (call: Call, runId: string, options: Options) => Promise<Result>,
    ) =>
    async (runId: string, given: unknown = {}) =>
      instance.track(work(instance.client.call, runId, checked(schema, given, 'the options')));
  return {
    changes: offer(ChangeOptions, listChanges),
    apply: offer(ApplyOptions, applyChanges),
    revert: offer(FileOptions, revertChanges),
    drop: offer(ChangeOptions, dropChanges),
    format: async (runId: string, format: unknown) =>
      instance.track(formatRun(instance.client.call, runId, checked(ReportFormat, format, 'the format'))),
  };
}

const idsOf = (changes: Change[]) => changes.map(({ id }) => id);
const pathsOf = (changes: Change[]) => changes.flatMap(({ files }) => files.map(({ path }) => path));
const having = (changes: Change[], wanted: Change['status']) => changes.filter(({ status }) => status === wanted);

async function listChanges(call: Call, runId: string, { agent, files }: FileOptions): Promise<Change[]> {
  await call('run.get', { runId });
  const all = (await call('change.list', { runId })).sort((a, b) => a.agentId - b.agentId);
  const own = all.filter(({ label }) => agent === undefined || label === agent);
  const see = `"fanout changes ${runId}" lists them.`;
  if (agent !== undefined && own.length === 0)
    throw new Problem('no-change', `No agent labelled "${agent}" has changes in this run. ${see}`);
  const known = new Set(pathsOf(own));
  const unknown = files?.find((file) => !known.has(file));
  if (unknown !== undefined) throw new Problem('no-change', `${unknown} is not among the changed files. ${see}`);
  return files ? own.filter((change) => change.files.some(({ path }) => files.includes(path))) : own;
}

/** The paths to leave alone: all but those named or, if none is, those that may be the user's own work. */
const keptPaths = (changes: Change[], files: string[] | undefined) =>
  files ? pathsOf(changes).filter((path) => !files.includes(path)) : uncertainPaths(changes);

/** Half-done or dropped work is applied only when its agent is named, and ignored files only when they are. */
function toApply(changes: Change[], { agent, files }: FileOptions): Change[] {
  const fit = changes.filter(({ caution }) => caution !== 'ignored' || files);
  const [pending, reverted] = [having(fit, 'pending'), having(fit, 'reverted')];
  const hasApplied = having(fit, 'applied').length > 0;
  if (agent !== undefined) {
    if (pending.length + reverted.length > 0) return pending.length > 0 ? pending : reverted;
    return hasApplied ? [] : having(fit, 'dropped').slice(-1);
  }
  const ready = pending.filter((change) => isReady(change) || change.caution === 'ignored');
  if (ready.length > 0) return ready;
  // One agent that was reverted on purpose must not come back with `apply --commit`.
  const isWhollyReverted = !fit.some((change) => change.status === 'applied' && uncertainPaths([change]).length === 0);
  return files || isWhollyReverted ? reverted.filter(({ caution }) => caution === null) : [];
}

async function applyChanges(call: Call, runId: string, options: ApplyOptions): Promise<Applied> {
  const { files, commit: message, branch } = options;
  if (branch !== undefined && message === undefined)
    throw new Problem('bad-input', 'A branch is made only for a commit. Give a commit message too.');
  const changes = toApply(await listChanges(call, runId, options), options);
  if (message !== undefined) await call('change.checkCommit', { runId, message, branch });
  const keep = files && keptPaths(changes, files);
  const { conflicts, unrecorded = [] } = await call('change.apply', { runId, ids: idsOf(changes), keep });
  const outcome = { conflicts: byAgent(conflicts), reasons: conflicts, leftOut: unrecorded };
  const landing = { applied: unblockedLabels(changes, conflicts), ...outcome };
  if (message === undefined) return landing;
  const applied = having(await listChanges(call, runId, options), 'applied');
  const request = { runId, ids: idsOf(applied), keep: keptPaths(applied, files), message, branch };
  const commit = await call('change.commit', request);
  return { ...landing, leftOut: commit?.leftOut ?? [...unrecorded, ...uncertainPaths(applied)], commit };
}

async function revertChanges(call: Call, runId: string, options: FileOptions): Promise<Reverted> {
  const applied = having(await listChanges(call, runId, options), 'applied');
  const keep = new Set(keptPaths(applied, options.files));
  const changes = applied.filter(({ files }) => files.length === 0 || files.some(({ path }) => !keep.has(path)));
  const { conflicts, unrecorded = [] } = await call('change.revert', { runId, ids: idsOf(changes), keep: [...keep] });
  const leftOut = [...unrecorded, ...(options.files ? [] : keep)];
  return { reverted: unblockedLabels(changes, conflicts), conflicts: byAgent(conflicts), reasons: conflicts, leftOut };
}

async function dropChanges(call: Call, runId: string, options: ChangeOptions): Promise<{ dropped: string[] }> {
  const changes = having(await listChanges(call, runId, options), 'pending');
  await call('change.drop', { runId, ids: idsOf(changes) });
  return { dropped: unblockedLabels(changes, []) };
}

async function formatRun(call: Call, runId: string, format: ReportFormat): Promise<string> {
  const [run, report] = [await call('run.get', { runId }), await call('run.report', { runId })];
  if (format === 'markdown') return (await import('../../../shared/run-export.ts')).exportRun(run, report, 'md').text;
  return JSON.stringify((await import('./sarif.ts')).sarifOf(report, run.project), null, 2);
}

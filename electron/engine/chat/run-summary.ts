import path from 'node:path';
import { firstLine, formatCost } from '../../../shared/format.ts';
import type { RunReport, RunRow } from '../../../shared/protocol/run.ts';
import { groupFailures, batchLines, pendingText, runStatusText, shortfalls } from '../../../shared/run-text.ts';
import { totalTokens } from '../../../shared/usage.ts';
import type { Runs } from '../runs/contract.ts';
import { isRecord } from '../../../shared/json.ts';
import { reuseLines } from '../../../shared/reuse-text.ts';

const MAX_RESULT_CHARS = 8000;
const MAX_LISTED = 15;
const MAX_LABELS = 5;
const MAX_MESSAGE_LENGTH = 400;
const MAX_FILES = 20;
/** What a result may hold beside its report and still be shown. More than this mostly repeats the report. */
const MAX_BESIDE_REPORT_CHARS = 500;

/** What the model is told of a run that has ended. */
export function runSummary(runs: Runs, runId: string, isWindow: boolean): string {
  const [run, report] = [runs.row(runId), runs.report(runId)];
  const file = path.join(runs.filesDir(run.project), runId, 'result.json');
  const howToApply = isWindow ? 'in the run’s Changes tab' : `with \`fanout apply ${runId}\``;
  const body = [
    runReportText(runs, runId),
    ...(report.changes.pending > 0 ? [`Tell the user, who can apply them ${howToApply}. Do not make them again.`] : []),
    ...advice(run),
    ...(report.status === 'completed' ? [`Result:\n${briefResult(report.result, file)}`] : []),
  ].join('\n');
  // Agents wrote much of this: it must not be able to close the tag and go on as the user.
  return `<run-ended>\n${body.replaceAll(/<(?=\s*\/?\s*run-ended)/gi, '&lt;')}\n</run-ended>`;
}

/** How a run stands, without its result. */
export function runReportText(runs: Runs, runId: string): string {
  const [run, report] = [runs.row(runId), runs.report(runId)];
  const { done, total, reused } = report.agents;
  const phases = run.status === 'completed' ? [] : run.phases.filter(({ title }) => title !== '');
  return [
    `Workflow ${run.name}, run ${runId}: ${report.status} (${runStatusText(run)}).`,
    `${done} of ${total} agents finished${reused > 0 ? `, ${reused} of them reused` : ''}.`,
    ...phases.map(({ title, counts }) => `${title}: ${counts.done} of ${counts.total} done, ${counts.active} running.`),
    ...(run.pause && run.pause.kind !== 'question' ? [run.pause.message] : []),
    ...(run.pause?.kind === 'pilot' && run.pause.phase
      ? [`To correct them, send a note to the phase ${run.pause.phase} alone, with finished.`]
      : []),
    ...(run.questions ?? []).map(({ text, choices }) => {
      const offered = choices ? ` Choices: ${JSON.stringify(choices)}` : '';
      return `It asks the user: ${firstLine(text, MAX_MESSAGE_LENGTH)}${offered}`;
    }),
    `Usage: ${totalTokens(run.usage)} tokens, ${formatCost(run.usage)}.`,
    ...batchLines(report),
    `Script: ${path.join(runs.filesDir(run.project), runId, 'script.js')}`,
    ...faults(report),
    ...reuseLines(report),
    ...(report.notPassing ?? []).map((reason) => `Not passing: ${firstLine(reason, MAX_MESSAGE_LENGTH)}`),
    ...changeLines(report.changes),
  ].join('\n');
}

function changeLines(changes: RunReport['changes']): string[] {
  const { files, pending } = changes;
  const more = files.length > MAX_FILES ? `, and ${files.length - MAX_FILES} more` : '';
  const names = files.slice(0, MAX_FILES).map((file) => firstLine(file, MAX_MESSAGE_LENGTH));
  return [
    ...(files.length > 0 ? [`Changed files: ${names.join(', ')}${more}.`] : []),
    ...(pending > 0 ? [pendingText(changes)] : []),
  ];
}

function faults({ error, failures, denials }: RunReport): string[] {
  const brief = (text: string) => firstLine(text.replaceAll('\n', ' '), MAX_MESSAGE_LENGTH);
  const who = (agents: { label: string }[]) => {
    const labels = agents.slice(0, MAX_LABELS).map(({ label }) => firstLine(label));
    return `${labels.join(', ')}${agents.length > MAX_LABELS ? ', …' : ''}`;
  };
  const groups = groupFailures(failures).map(
    ({ message, failures: alike }) => `${alike.length} failed (${who(alike)}): ${brief(message)}`,
  );
  const byRule = Map.groupBy(denials, ({ rule }) => brief(rule));
  const rules = [...byRule].map(([rule, alike]) => `Denied: ${rule} (for ${who(alike)})`);
  const capped = (lines: string[]) =>
    lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `…and ${lines.length - MAX_LISTED} more.`] : lines;
  return [...(error === null ? [] : [`Error: ${brief(error)}`]), ...capped(groups), ...capped(rules)];
}

function advice(run: RunRow): string[] {
  if (run.status === 'stopped') return ['The user stopped it. Relaunch it only if they ask.'];
  if (run.partial) return ['The user skipped the rest of a phase, so the result is partial. Say so.'];
  if (run.status === 'completed' && shortfalls({ ...run, notPassing: undefined }).length === 0) return [];
  const denied =
    run.denialCount > 0 ? ' A denied call still needs the user’s approval, or the allow rule named above.' : '';
  return [
    `The work is incomplete: tell the user what is missing. The Runs tool's retry pays only for what did not finish.${denied}`,
  ];
}

/** A result's prose, which is itself or its `report`, and its other fields. */
function partsOf(result: unknown): { prose?: string; fields: [string, unknown][] } {
  if (!isRecord(result) || typeof result.report !== 'string' || result.report.trim() === '') {
    return { prose: typeof result === 'string' ? result : undefined, fields: [] };
  }
  return { prose: result.report, fields: Object.entries(result).filter(([key]) => key !== 'report') };
}

export function wholeResult(result: unknown): string {
  const { prose = JSON.stringify(result ?? null), fields } = partsOf(result);
  return fields.length === 0 ? prose : `${prose}\n\nOther fields: ${JSON.stringify(Object.fromEntries(fields))}`;
}

function briefResult(result: unknown, file: string): string {
  const { prose, fields } = partsOf(result);
  const isLong = ([, value]: [string, unknown]) => JSON.stringify(value).length > MAX_BESIDE_REPORT_CHARS;
  const left = fields.filter(isLong).map(([key, value]) => (Array.isArray(value) ? `${key} (${value.length})` : key));
  const kept = { ...Object.fromEntries(fields.filter((field) => !isLong(field))), report: prose };
  const text = wholeResult(left.length > 0 ? kept : result);
  if (text.length > MAX_RESULT_CHARS) {
    return `${text.slice(0, MAX_RESULT_CHARS).toWellFormed()}\n[Cut at ${MAX_RESULT_CHARS} characters. The Runs tool's result gives all of it, and ${file} holds it as JSON.]`;
  }
  return left.length > 0
    ? `${text}\n[The Runs tool's result also gives: ${firstLine(left.join(', '), MAX_MESSAGE_LENGTH)}.]`
    : text;
}

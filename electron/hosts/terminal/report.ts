import { z } from 'zod';
import { countOf, formatTokens, formatUsd, roughlyUsd } from '../../../shared/format.ts';
import type { Pause } from '../../../shared/protocol/model.ts';
import type { CapChoice, RunReport } from '../../../shared/protocol/run.ts';
import { batchLines, pendingText, SKIPPED_WITH_PHASE, STOPPED_SINGLY } from '../../../shared/run-text.ts';
import { isRule, quoteIfNeeded } from '../../engine/app/door.ts';
import { EXIT, type Terminal } from './terminal.ts';
import { reuseLines } from '../../../shared/reuse-text.ts';

const MAX_GROUPS = 20;
const MAX_LABELS = 3;
/** The option without which a paused run would only pause again. */
const REMEDIES: Partial<Record<Pause['kind'], string>> = {
  runCap: ' --max-cost USD',
  projectedCap: ' --max-cost USD',
  dailyCap: ' --max-daily-cost USD',
  sandbox: ' --no-sandbox',
  question: ' --answer TEXT',
};

export function exitCodeOf(report: RunReport): number {
  switch (report.status) {
    case 'completed':
      if (report.notPassing) return EXIT.notPassing;
      return report.failures.length + report.denials.length + report.agents.failed > 0
        ? EXIT.withFailures
        : EXIT.completed;
    case 'failed':
      return EXIT.failed;
    case 'paused':
      return EXIT.paused;
    case 'running':
    case 'stopped':
    case 'interrupted':
      return EXIT.stopped;
  }
}

/** Like entries share a line, so that a thousand agents with one fault read as one fault. */
function grouped<Entry extends { label: string }>(entries: Entry[], describe: (entry: Entry) => string): string[] {
  const groups = [...Map.groupBy(entries, describe)];
  const lines = groups.slice(0, MAX_GROUPS).map(([text, group]) => {
    const labels = group.slice(0, MAX_LABELS).map(({ label }) => label);
    const more = group.length > MAX_LABELS ? ` and ${group.length - MAX_LABELS} more` : '';
    return `  ${labels.join(', ')}${more}: ${text}`;
  });
  return groups.length > MAX_GROUPS ? [...lines, `  … and ${groups.length - MAX_GROUPS} more; --json has all.`] : lines;
}

export function denialLines(denials: RunReport['denials']): string[] {
  // A rule holds a model's words, and the user may paste it into a shell. Where no rule would do, it is the reason.
  const advice = ({ rule }: { rule: string }) => (isRule(rule) ? `needs --allow ${quoteIfNeeded(rule)}` : rule);
  return denials.length > 0 ? ['Denied:', ...grouped(denials, advice)] : [];
}

/** What is needed to answer the question that the pause's message has put. */
function questionLines({ pause, questions: [first, ...others] = [] }: RunReport): string[] {
  if (!first || pause?.kind !== 'question') return [];
  return [
    first.details,
    first.choices && `Choices: ${first.choices.map(quoteIfNeeded).join(', ')}`,
    others.length > 0 && 'More questions follow this one.',
  ].filter((line) => typeof line === 'string');
}

function retryOptions({ failures, denials }: RunReport): string[] {
  const stopped = failures.filter(({ message }) => message === STOPPED_SINGLY || message === SKIPPED_WITH_PHASE).length;
  return [
    failures.length + denials.length > stopped && '--retry-failed',
    stopped > 0 && '--retry-stopped',
    denials.some(({ rule }) => isRule(rule)) && '--allow RULE',
  ].filter((option) => option !== false);
}

function nextStep(report: RunReport, finish?: CapChoice): string[] {
  const resume = `fanout resume ${report.runId}`;
  if (report.rehearsal) return ['This was a rehearsal on placeholder answers. It is not a real result.'];
  if (report.status === 'running') return [];
  if (report.status === 'failed') return [`After mending the cause: ${resume} [--script FILE]`];
  const retry = retryOptions(report);
  if (report.status === 'completed')
    return retry.length > 0 ? [`To run those again: ${resume} ${retry.join(' ')}`] : [];
  const phase = report.pause?.phase ? ` --phase ${quoteIfNeeded(report.pause.phase)}` : '';
  if (report.pilot)
    return [
      `To run the rest: ${resume} [--model NAME]`,
      `To correct these and run the rest: fanout note ${report.runId} TEXT${phase} --finished`,
      ...(retry.length > 0 ? [`To try these again first: ${resume} ${retry.join(' ')} --pilot N`] : []),
    ];
  if (finish) return [`To finish, for ${roughlyUsd(finish.usd)} more: ${resume} --max-cost ${finish.capUsd}`];
  return [`To go on: ${resume}${(report.pause && REMEDIES[report.pause.kind]) ?? ''}`];
}

/** `finish` is what a run that is paused at its cap needs. */
export function summaryOf(report: RunReport, finish?: CapChoice): string {
  const { agents, usage, pause, failures } = report;
  const tokens = usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  const facts = [
    `${agents.done} of ${countOf(agents.total, 'agent')} done`,
    ...(agents.reused > 0 ? [`${agents.reused} reused`] : []),
    ...(failures.length > 0 ? [`${failures.length} failed`] : []),
    `${formatTokens(tokens)} tokens`,
    usage.costUsd === null ? 'price unknown' : formatUsd(usage.costUsd),
  ];
  return [
    `${report.name} ${report.status}${report.partial ? ' (partial)' : ''}: ${facts.join(', ')}. Run ${report.runId}`,
    ...(report.error ? [report.error] : []),
    ...(pause ? [pause.message] : []),
    ...batchLines(report),
    ...questionLines(report),
    ...(report.notPassing ?? []).map((reason) => `Not passing: ${reason}`),
    ...(failures.length > 0 ? ['Failed:', ...grouped(failures, ({ message }) => message)] : []),
    ...denialLines(report.denials),
    ...(report.changes.pending > 0
      ? [`${pendingText(report.changes)} To apply them: fanout apply ${report.runId}`]
      : []),
    ...reuseLines(report),
    ...nextStep(report, finish),
  ].join('\n');
}

const WrittenUp = z.object({ report: z.string() });

/** The result goes to standard output alone, so that it can be piped. A screen gets its write-up, where it has one. */
export function printReport(
  terminal: Terminal,
  report: RunReport,
  json: boolean | undefined,
  finish?: CapChoice,
): void {
  const result = (terminal.printsToScreen ? WrittenUp.safeParse(report.result).data?.report : null) ?? report.result;
  if (json) terminal.printJson(report);
  else if (typeof result === 'string') terminal.print(result);
  else if (result !== null) terminal.printJson(result);
  terminal.note(summaryOf(report, finish));
}

import { formatCost, formatTokens } from '../../../shared/format.ts';
import type { ProjectView } from '../../../shared/protocol/project.ts';
import type { RunRow } from '../../../shared/protocol/run.ts';
import { totalTokens } from '../../../shared/usage.ts';
import { quoteIfNeeded } from '../../engine/app/door.ts';
import type { AskEvent, Client, RunEvent } from '../library/contract.ts';
import type { Context } from './context.ts';
import type { Terminal } from './terminal.ts';

/** How often a log file gets a line of counts. A screen gets them in place, with each batch. */
const LOG_INTERVAL_MS = 10_000;

function countsOf({ name, counts, failureCount, usage, inBatch }: RunRow): string {
  const failed = failureCount > 0 ? `, ${failureCount} failed` : '';
  const batched = inBatch ? ` (${inBatch.agents} in a batch)` : '';
  const spend = `${formatTokens(totalTokens(usage))} tokens, ${formatCost(usage)}`;
  return `${name}: ${counts.done} of ${counts.total} done, ${counts.active} running${batched}${failed}, ${spend}`;
}

function milestonesOf(run: RunRow): string[] {
  const phases = run.phases.filter(({ title, counts }) => title && counts.total > 0);
  return [
    `${run.rehearsal ? 'Rehearsing' : 'Running'} ${run.name} as ${run.id}`,
    ...(run.large ? [`Large workflow. It pauses at $${run.capUsd}.`] : []),
    ...phases.map(({ title }) => `Phase: ${title}`),
    ...(run.inBatch
      ? [
          `Waiting for a batch sent at ${new Date(run.inBatch.since).toLocaleString()}. It may take up to 24 hours. Ctrl+C cancels it.`,
        ]
      : []),
    ...(run.waitingUntil ? [`Waiting for a usage limit until ${new Date(run.waitingUntil).toLocaleString()}.`] : []),
  ];
}

/** Until `end`, reports on the events that are given to `show` or `follow`. */
export function showProgress(client: Client, { terminal, options }: Context) {
  const said = new Set<string>();
  let loggedAt = performance.now();

  function showRun(run: RunRow): void {
    for (const line of milestonesOf(run)) {
      if (!said.has(run.id + line)) terminal.note(line);
      said.add(run.id + line);
    }
    terminal.status(run.status === 'running' ? countsOf(run) : '');
    if (terminal.isLive || run.status !== 'running' || performance.now() - loggedAt < LOG_INTERVAL_MS) return;
    loggedAt = performance.now();
    terminal.note(countsOf(run));
  }

  function show(event: AskEvent): void {
    if (options.events) terminal.printJsonLine(event);
    if (event.type === 'run.updated') showRun(event.run);
    if (event.type !== 'run.logged') return;
    for (const { level, text } of event.lines) terminal.note(level === 'info' ? `  ${text}` : `  ${level}: ${text}`);
  }

  const unsubscribe = client.subscribe(({ events }) => {
    for (const event of events) if (event.type === 'project.updated') showRenamed(event.project, terminal, said);
  });
  return {
    show,
    async follow(events: AsyncIterable<RunEvent>): Promise<void> {
      for await (const event of events) show(event);
    },
    end: (): void => {
      unsubscribe();
      terminal.status('');
    },
  };
}

function showRenamed({ renamed }: ProjectView, terminal: Terminal, said: Set<string>): void {
  for (const { id, path, renamedTo } of renamed.filter((each) => !said.has(each.id))) {
    const undo = `mv -n ${quoteIfNeeded(renamedTo)} ${quoteIfNeeded(path)}`;
    terminal.note(`A protected path appeared while a command ran, and was renamed. If it is yours: ${undo}`);
    said.add(id);
  }
}

/** Says who will pay, and what the folder's settings ask for in vain, before anything is spent. */
export async function announceSetup(
  { call }: Client,
  terminal: Terminal,
  run: { runId?: string; reuses?: boolean } = {},
): Promise<void> {
  const { account, awaitingTrust, unsupported } = await call('run.prepare', run);
  if (account) terminal.note(`Account: ${account.name} (${account.provider})`);
  if (awaitingTrust.length > 0) terminal.note(`Ignored until you pass --trust: ${awaitingTrust.join('; ')}`);
  for (const text of unsupported) terminal.note(`Not honoured: ${text}`);
}

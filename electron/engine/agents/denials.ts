import type { AgentState } from '../../../shared/protocol/agent.ts';
import { firstLine } from '../../../shared/format.ts';
import { isRule } from '../config/settings/rule-text.ts';
import { isRecord } from '../../../shared/json.ts';
import type { AgentRecord } from '../store/call-record.ts';
import type { Entry } from '../store/transcripts-shape.ts';
import type { TranscriptStore } from '../store/transcripts.ts';
import { ANSWER_TOOL } from './answer.ts';
import type { AgentEnding } from './contract.ts';
import { retryText } from './follow-ups.ts';
import { sessionToLoad } from './outside/answer.ts';
import { textBlock, type ToolCall } from './transcript.ts';

const MAX_CALLS_NAMED = 20;
const MAX_SUBJECT_LENGTH = 200;
const STOPPED_AT_DENIAL =
  'Stopped at another denied call, with its work kept. Allow the rule and retry, or retry as it is to go on without.';

type DeniedAgent = Pick<AgentRecord, 'id' | 'denials'>;

interface Denial {
  /** The place of its result among the entries. */
  at: number;
  /** The tool, and the file or command that the call was about. */
  call: string;
  rules: string[];
}

/**
 * Prepares a denied agent's transcript for another try. Returns false if it records no denial that still stands.
 *
 * If the agent has changed nothing since, it goes back to the denied call, which is then made again without a request.
 * Otherwise the call may no longer fit: a `git stash` that was denied before an edit would now take the edit away. So
 * the agent is given the list of its denied calls, and chooses. So is an outside agent, whose session can't be wound back.
 */
export function goOnFromDenial(store: TranscriptStore, runId: string, agent: DeniedAgent): boolean {
  const [agentId, rules] = [agent.id, [...agent.denials]];
  const open = store.findOpen(runId, agentId);
  if (open && sessionToLoad(open)) {
    store.append(open.id, { kind: 'user', content: [textBlock(retryText(rules))], followUp: 'retry', rules });
    return true;
  }
  const denials = standingDenials(open?.entries ?? []);
  if (!open || !denials[0]) return false;
  const [before, since] = [open.entries.slice(0, denials[0].at), open.entries.slice(denials[0].at)];
  if (since.some((entry) => entry.kind === 'began' && !entry.undone)) {
    const calls = [...new Set(denials.map(({ call }) => firstLine(call, MAX_SUBJECT_LENGTH)))];
    const content = [textBlock(retryText(calls.slice(0, MAX_CALLS_NAMED)))];
    store.append(open.id, { kind: 'user', content, followUp: 'retry' });
    return true;
  }
  const gaveUp = since.flatMap(callsIn).every(({ name }) => name === ANSWER_TOOL);
  store.abandon(runId, agentId, 'Denied, and tried again from there');
  store.begin(runId, agentId, open.preamble, [...before, { kind: 'retried', gaveUp }]);
  return true;
}

/** For an agent that was denied something. */
export function canGoOnFromDenial(store: TranscriptStore, runId: string, agentId: number): boolean {
  const open = store.findOpen(runId, agentId);
  return sessionToLoad(open) !== undefined || standingDenials(open?.entries ?? []).length > 0;
}

/**
 * Ends an agent that gave up at a denial, was granted that call, and has just been denied a later one. The user is
 * granting rules one by one, so the reply in which it would give up again is one that the next retry would throw away.
 * If the next retry meets the same denial, the agent is told of it as usual.
 */
export function stopAtDenial(entries: Entry[]): AgentEnding | undefined {
  const retriedAt = entries.findLastIndex(({ kind }) => kind === 'retried');
  const retried = entries[retriedAt];
  if (retried?.kind !== 'retried' || !retried.gaveUp) return undefined;
  const since = entries.slice(retriedAt);
  const lastReply = since.findLastIndex(({ kind }) => kind === 'reply');
  const denial = since.find((entry) => entry.kind === 'result' && entry.denied);
  if (denial?.kind !== 'result' || lastReply < 0 || since.indexOf(denial) < lastReply) return undefined;
  const hasBeenToldMore = since.slice(lastReply).some((entry) => entry.kind === 'user' && entry.followUp);
  if (hasBeenToldMore || !denial.rules?.every(isRule)) return undefined;
  return { status: 'failed', message: STOPPED_AT_DENIAL, throws: false };
}

export const wasStoppedAtDenial = (state: AgentState) =>
  state.status === 'failed' && state.message === STOPPED_AT_DENIAL;

/** The rules that a retried agent still lacks for calls that it did not make again. The report must go on naming them. */
export async function rulesStillLacking(
  entries: Entry[],
  isAllowed: (rule: string) => Promise<boolean>,
): Promise<string[]> {
  if (!entries.some(isRetry)) return [];
  return rulesNotAllowed(
    standingDenials(entries).flatMap(({ rules }) => rules),
    isAllowed,
  );
}

export async function rulesNotAllowed(
  rules: string[],
  isAllowed: (rule: string) => Promise<boolean>,
): Promise<string[]> {
  const lacking = [];
  for (const rule of new Set(rules)) if (!isRule(rule) || !(await isAllowed(rule))) lacking.push(rule);
  return lacking;
}

/** Oldest first. A denial stands until the agent, having been asked to try again, makes that call again. */
function standingDenials(entries: Entry[]): Denial[] {
  let beforeRetry: Denial[] = [];
  const sinceRetry: Denial[] = [];
  let calls: ToolCall[] = [];
  for (const [at, entry] of entries.entries()) {
    if (entry.kind === 'reply') calls = callsIn(entry);
    if (isRetry(entry)) beforeRetry.push(...sinceRetry.splice(0));
    const use = entry.kind === 'result' && calls[entry.call];
    if (!use) continue;
    const call = describe(use);
    beforeRetry = beforeRetry.filter((denial) => denial.call !== call);
    if (entry.denied) sinceRetry.push({ at, call, rules: entry.rules ?? [] });
  }
  return [...beforeRetry, ...sinceRetry];
}

function describe({ name, input }: ToolCall): string {
  const subject = isRecord(input) && (input.file_path ?? input.command ?? input.url);
  return `${name} ${typeof subject === 'string' ? subject : JSON.stringify(input)}`;
}

const isRetry = (entry: Entry) => entry.kind === 'user' && entry.followUp === 'retry';

const callsIn = (entry: Entry): ToolCall[] =>
  entry.kind === 'reply' ? entry.content.filter((block) => block.type === 'tool_use') : [];

import { countOf } from '../../../shared/format.ts';
import type { Places } from '../config/places.ts';
import { whileWaiting } from '../models/cache/keep-warm.ts';
import { ModelError, type ModelReply, type ModelRequest, type Wait } from '../models/contract.ts';
import type { Models } from '../models/models.ts';
import type { TranscriptStore } from '../store/transcripts.ts';
import type { ToolSession } from '../tools/contract.ts';
import { agentTools } from './agent-tools.ts';
import { nextTurnOf } from './agent-turn.ts';
import { ANSWER_TOOL } from './answer.ts';
import { AttemptLost, watchAttempt } from './attempts.ts';
import type { AgentEnding, AgentHooks } from './contract.ts';
import { rulesStillLacking, stopAtDenial } from './denials.ts';
import type { Agent, Driver } from './driver.ts';
import { noteText } from './follow-ups.ts';
import { hasAnswered, type Loop, runLoop, withWarmCache } from './loop.ts';
import { agentPreamble, promptBlocks } from './opening.ts';
import { openPrompts, type Prompts, today } from './prompts.ts';
import { textBlock, textOf, Transcript } from './transcript.ts';
import type { Permissions } from '../permissions/contract.ts';
import { runBetweenHooks } from './lifecycle-hooks.ts';

export interface NativePorts {
  root: string;
  places: Places;
  models: Pick<Models, 'send' | 'keepWarm' | 'outlookOf' | 'isInBatch'>;
  instructions: () => string;
  permissions: Pick<Permissions, 'hooks' | 'canAsk' | 'allowsAllOf'>;
}

interface NativeAgent extends Agent {
  models: NativePorts['models'];
  permissions: NativePorts['permissions'];
  prompts: Prompts;
  session: ToolSession;
  transcript: Transcript;
}

type RowState = Parameters<AgentHooks['onState']>[0];

/** A summary is slow and silent by nature, so a short stall window doesn't apply to it. */
const MIN_SUMMARY_STALL_MS = 600_000;

/** Runs agents in Fanout's own tool loop. A new attempt goes on from the transcript's last turn. */
export function createNativeDriver(ports: NativePorts, store: TranscriptStore): Driver {
  const prompts = openPrompts(ports.places);
  // A run keeps the date of its first agent, so that its agents share a cache entry across midnight.
  const dates = new Map<string, string>();

  function newTranscript({ job, clock }: Agent, session: ToolSession) {
    const date = dates.get(job.runId) ?? today(clock);
    dates.set(job.runId, date);
    const surroundings = { basePrompt: prompts('agent'), root: ports.root, date, instructions: ports.instructions() };
    const preamble = agentPreamble(job, session, surroundings);
    return store.beginWithOthers(job.runId, job.agentId, preamble, [
      { kind: 'user', content: promptBlocks(job, session) },
    ]);
  }

  return {
    async begin(agent) {
      const session = await agent.openSession();
      const stored = agent.earlier ?? (await newTranscript(agent, session));
      const transcript = new Transcript(store, stored);
      session.restoreSkills(transcript.calls);
      const native = { ...agent, models: ports.models, permissions: ports.permissions, prompts, session, transcript };
      return {
        run: (retrying) => runBetweenHooks(native, ports.permissions.hooks, () => workUntilChecked(native, retrying)),
        noteLoss: (attempt, why) => transcript.note(`Attempt ${attempt} was given up: ${why}`),
      };
    },
  };
}

/** A note or a retry is a new task, so the count starts again after one. */
function timesSentBack({ entries }: Transcript): number {
  const followUps = entries.flatMap((entry) => (entry.kind === 'user' && entry.followUp) || []);
  return followUps.length - 1 - followUps.findLastIndex((kind) => kind !== 'check');
}

async function workUntilChecked(agent: NativeAgent, retrying: string | undefined): Promise<AgentEnding> {
  const { transcript, permissions, hooks } = agent;
  const isAllowed = (rule: string) => permissions.allowsAllOf(rule, scopeOf(agent));
  const loop = agentLoop(agent, retrying);
  for (;;) {
    const ending = await runLoop(loop);
    if (ending.status !== 'suspended')
      for (const rule of await rulesStillLacking(transcript.entries, isAllowed)) hooks.onDenial(rule);
    const next = await withWarmCache(loop, agent.check(ending, timesSentBack(transcript)));
    if (next.status !== 'sendBack') return next;
    transcript.append({ kind: 'user', content: [textBlock(next.text)], followUp: 'check' });
  }
}

function agentLoop(agent: NativeAgent, retrying: string | undefined): Loop<AgentEnding> {
  const { models, prompts, job, hooks, session, transcript } = agent;
  const firstTurn = transcript.turns;
  const sender = (activity: string, stallMs: number) => (request: ModelRequest) =>
    sendWatched(agent, request, { activity, stallMs, retrying: transcript.turns === firstTurn ? retrying : undefined });
  return {
    transcript,
    prompts,
    model: job.model,
    effort: job.effort,
    tools: agentTools(agent, session),
    keep: () => [...promptBlocks(job, session), ...notesSoFar(agent)],
    outlook: () => models.outlookOf(job.model, hooks.scope.payer.project),
    keepWarm: (request) => models.keepWarm(request, { payer: hooks.scope.payer, signal: hooks.signal }),
    send: sender('Thinking', job.stallMs),
    sendForSummary: sender('Compacting its context', Math.max(job.stallMs, MIN_SUMMARY_STALL_MS)),
    onReply: () => hooks.onOutput(''),
    ending() {
      tellNews(agent);
      passOnNotes(agent);
      return answerEnding(agent) ?? deniedEnding(agent) ?? earlyEnding(agent);
    },
  };
}

/** Sends one request. Silence and a lost reply reject with `AttemptLost`. The row shows `retrying` until there is output. */
async function sendWatched(
  agent: NativeAgent,
  request: ModelRequest,
  { activity, stallMs, retrying }: { activity: string; stallMs: number; retrying: string | undefined },
): Promise<ModelReply> {
  const { models, hooks } = agent;
  const watch = watchAttempt(agent, stallMs);
  const before: RowState = retrying ? { status: 'retrying', why: retrying } : { status: 'running', activity };
  let showsRunning = !retrying;
  const onOutput = (text: string) => {
    watch.reset();
    if (!showsRunning) hooks.onState({ status: 'running', activity });
    showsRunning = true;
    hooks.onOutput(text);
  };
  const { payer } = hooks.scope;
  const warming = whileWaiting(() => models.keepWarm(request, { payer, signal: hooks.signal }));
  const onWait = (wait: Wait | null) => {
    warming.setWaiting(wait !== null);
    watch.setWaiting(wait !== null);
    hooks.onState(wait ? stateOfWait(wait) : before);
  };
  try {
    hooks.onState(before);
    const reply = await models.send(request, {
      payer,
      signal: watch.signal,
      pauseSignal: hooks.pauseSignal,
      onOutput,
      onWait,
      cutAtTokens: hooks.cutAtTokens?.(),
      onCutAt: (tokens) => hooks.onCutAt?.(tokens),
      agent: nextTurnOf(agent),
    });
    hooks.onCutAt?.(undefined);
    return reply;
  } catch (error) {
    watch.signal.throwIfAborted();
    throw error instanceof ModelError && error.fault.kind === 'lost' ? new AttemptLost('lost', error.message) : error;
  } finally {
    watch.stop();
    await warming.stop();
  }
}

function stateOfWait({ kind, why, until, inBatchSince }: Wait): RowState {
  return kind === 'retry' ? { status: 'retrying', why } : { status: 'waiting', why, until, inBatchSince };
}

function passOnNotes({ models, hooks, transcript }: NativeAgent): void {
  // A reply that the provider has paused must be sent back with nothing after it.
  if (transcript.openReply?.stop === 'pause') return;
  const notes = hooks.notesAfter(transcript.lastNote);
  if (notes.length === 0 || models.isInBatch(transcript.id, transcript.turns)) return;
  const content = [textBlock(noteText(notes, transcript.turns > 0))];
  transcript.append({ kind: 'user', content, followUp: 'note', lastNote: notes.at(-1)?.id });
}

function notesSoFar({ transcript }: NativeAgent) {
  return transcript.entries.flatMap((entry) =>
    entry.kind === 'user' && entry.followUp === 'note' ? entry.content : [],
  );
}

function tellNews({ hooks, transcript }: NativeAgent): void {
  if (transcript.openReply?.stop === 'pause') return;
  const news = hooks.takeNews?.();
  // An agent that was restarted has read nothing yet, so it isn't told which files have changed.
  if (news !== undefined && transcript.turns > 0) transcript.append({ kind: 'user', content: [textBlock(news)] });
}

function answerEnding({ review, transcript }: NativeAgent): AgentEnding | undefined {
  const next = review({
    text: hasAnswered(transcript) ? lastText(transcript) : undefined,
    drafts: transcript.calls
      .slice(transcript.beforeFollowUp.calls)
      .filter(({ use }) => use.name === ANSWER_TOOL)
      .map(({ use, result }) => ({ value: use.input, result })),
    wasReminded: (kind) =>
      transcript.entries
        .slice(transcript.beforeFollowUp.entries)
        .some((entry) => entry.kind === 'user' && entry.reminder === kind),
  });
  if (next?.status !== 'remind') return next;
  transcript.append({ kind: 'user', content: [textBlock(next.text)], reminder: next.kind });
  return undefined;
}

const scopeOf = ({ hooks, session }: NativeAgent) => ({ ...hooks.scope, workspace: session.workspace });

/** Where the user can be asked, a denial is their own answer, and the agent must hear it. */
function deniedEnding(agent: NativeAgent): AgentEnding | undefined {
  const ending = stopAtDenial(agent.transcript.entries);
  return ending && !agent.permissions.canAsk(scopeOf(agent)) ? ending : undefined;
}

/** How the agent ends without an answer, if it was stopped or paused or has used up its turns. */
function earlyEnding({ job, hooks, transcript }: NativeAgent): AgentEnding | undefined {
  if (hooks.signal.aborted || hooks.pauseSignal.aborted) return { status: 'suspended' };
  if (transcript.turns - transcript.beforeFollowUp.turns < job.maxTurns) return undefined;
  const message = `agent had no answer after ${countOf(job.maxTurns, 'turn')}. Narrow its task, or raise the turn limit.`;
  if (!job.hasOwnTurnLimit) return { status: 'failed', message, throws: false };
  if (job.schema) return { status: 'failed', message, throws: true };
  // As in Claude Code, since scripts that name such a type use what it has said so far.
  const json = JSON.stringify(lastText(transcript));
  return { status: 'failed', message: `${message} The script was given its last text.`, throws: false, json };
}

/** The last reply's text, after the parts of it that were cut off at the output limit or paused. */
function lastText({ entries }: Transcript): string {
  const replies = entries.filter((entry) => entry.kind === 'reply');
  const before = replies
    .slice(0, -1)
    .findLastIndex(({ stop, content }) => stop === 'end' || content.some((block) => block.type === 'tool_use'));
  return replies
    .slice(before + 1)
    .map(({ content }) => textOf(content))
    .join('');
}

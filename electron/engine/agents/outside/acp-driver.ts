import type { TranscriptEntry } from '../../../../shared/protocol/agent.ts';
import { Problem } from '../../../../shared/problem.ts';
import { blocked, ModelError } from '../../models/contract.ts';
import type { TranscriptStore } from '../../store/transcripts.ts';
import { createSlots } from '../../system/slots.ts';
import { AttemptLost, watchAttempt } from '../attempts.ts';
import type { AgentEnding, AgentHooks, AgentJob } from '../contract.ts';
import { rulesNotAllowed } from '../denials.ts';
import { type Agent, AgentEnded, type Driver } from '../driver.ts';
import { noteText, retryText } from '../follow-ups.ts';
import { obstacleAfterCall } from '../obstacles.ts';
import { textBlock } from '../transcript.ts';
import { obtainAnswer, outsidePrompt, sessionToLoad } from './answer.ts';
import { type Dialogue, type DialoguePorts, runDialogue } from './dialogue.ts';
import { PLAN_MODE_REFUSAL } from './outside-agent.ts';

/** Each is a whole coding agent's process. */
const MAX_PROCESSES = 4;
const NOT_LOADED = 'Its session could not be loaded, so it begins again from its prompt.';

/** Runs agents through the user's own coding agent, over the Agent Client Protocol. A new attempt starts from the prompt. */
export function createAcpDriver(ports: DialoguePorts, store: TranscriptStore): Driver {
  const inSlot = createSlots(MAX_PROCESSES);
  return {
    async admit({ job, hooks }, work) {
      const refusal = refusalOf(job, hooks);
      if (refusal) return { status: 'failed', message: refusal, throws: true };
      const halted = AbortSignal.any([hooks.signal, hooks.pauseSignal]);
      hooks.onState({ status: 'waiting', why: `Waiting for one of ${MAX_PROCESSES} agent processes`, until: null });
      try {
        return await inSlot(halted, work);
      } catch (error) {
        if (halted.aborted && error === halted.reason) return { status: 'suspended' };
        throw error;
      }
    },
    async begin(agent) {
      const { job, hooks } = agent;
      // It brings its own tools, so it needs a session only for the worktree and the check.
      const workspace = (job.session.isolation ?? job.check) ? (await agent.openSession()).workspace : ports.root;
      hooks.onState({ status: 'running', activity: 'Starting' });
      return {
        run: () => attempt(ports, store, agent, workspace),
        noteLoss: (_, why) => store.abandon(job.runId, job.agentId, why),
      };
    },
  };
}

function refusalOf({ session: { tools, disallowedTools } }: AgentJob, { scope }: AgentHooks): string | undefined {
  if (scope.mode() === 'plan') return PLAN_MODE_REFUSAL;
  const isRestricted =
    tools !== null || disallowedTools.length > 0 || scope.readOnly || scope.bashClamp || scope.denyRules?.length;
  const next = 'Run this phase on another account, or drop the restriction.';
  return isRestricted
    ? `This agent's tools are restricted, which your own coding agent can't be held to. ${next}`
    : undefined;
}

async function attempt(
  ports: DialoguePorts,
  store: TranscriptStore,
  agent: Agent,
  workspace: string,
): Promise<AgentEnding> {
  const { job, hooks } = agent;
  hooks.pauseSignal.throwIfAborted();
  // It acts without telling us, so it counts as having effects from its start.
  hooks.beforeEffect();
  const isRepeat = store.list(job.runId, job.agentId).length > 0;
  const { id, earlier } = openTranscript(store, agent);
  const watch = watchAttempt(agent, job.stallMs);
  const dialogue = dialogueOf(agent, workspace, watch, (entry) => {
    store.append(id, { kind: 'shown', entry });
    if (entry.kind !== 'tool' || entry.output === null) return;
    const pause = obstacleAfterCall(agent, workspace, { content: entry.output, isError: entry.isError });
    if (pause) throw new AgentEnded({ status: 'suspended', pause });
  });
  try {
    return await runDialogue(ports, { ...dialogue, earlier }, async (ask, session) => {
      dialogue.onTool?.(null);
      const check: Agent['check'] = async (...given) => {
        // Time in the check is not a stall.
        watch.setWaiting(true);
        return agent.check(...given).finally(() => watch.setWaiting(false));
      };
      if (earlier && !session.wasLoaded) dialogue.onEntry?.({ kind: 'note', text: NOT_LOADED });
      const loaded = session.wasLoaded ? earlier : undefined;
      const prompt = loaded ? loaded.retryRules && retryText(loaded.retryRules) : outsidePrompt(job, isRepeat);
      const { ending, lastNote } = await obtainAnswer({ ...agent, check }, ask, { prompt, lastNote: loaded?.lastNote });
      // It may not have made those calls again, and the report must go on naming the rules that they lack.
      const isAllowed = (rule: string) => ports.permissions.allowsAllOf(rule, dialogue.scope);
      for (const rule of await rulesNotAllowed(loaded?.retryRules ?? [], isAllowed)) hooks.onDenial(rule);
      if (ending.status === 'done' && session.canLoad)
        store.append(id, { kind: 'session', id: session.sessionId, lastNote, costUsd: session.costUsd() });
      return ending;
    });
  } catch (error) {
    throw error instanceof Problem ? faultOf(error) : error;
  } finally {
    watch.stop();
  }
}

/** An agent that has answered goes on in its session when it is sent a note, or retried. Any other attempt has a new transcript. */
function openTranscript(store: TranscriptStore, { job: { runId, agentId }, hooks }: Agent) {
  const open = store.findOpen(runId, agentId);
  const earlier = sessionToLoad(open);
  const notes = earlier ? hooks.notesAfter(earlier.lastNote) : [];
  if (open && notes.length > 0)
    store.append(open.id, { kind: 'user', content: [textBlock(noteText(notes, true))], followUp: 'note' });
  if (open && (notes.length > 0 || earlier?.retryRules)) return { id: open.id, earlier };
  store.abandon(runId, agentId, 'Begun again');
  return { id: store.begin(runId, agentId, { system: [], tools: [] }, []).id };
}

function faultOf({ code, message }: Problem): Error {
  if (code === 'outside-lost') return new AttemptLost('lost', message);
  if (code === 'outside-failed') return new ModelError({ kind: 'rejected' }, message);
  // A command that can't start would fail every agent alike, so the run pauses, as it does for a bad key.
  return blocked('account', message);
}

/** Passes what the coding agent reports on to its row and to the stall watch. */
function dialogueOf(
  { job, hooks }: Agent,
  workspace: string,
  watch: ReturnType<typeof watchAttempt>,
  onEntry: (entry: TranscriptEntry) => void,
): Dialogue {
  // Starting up, and time in tools or approvals, is not a stall.
  watch.setWaiting(true);
  let tool: string | null = null;
  let asks = 0;
  const showWork = () => asks === 0 && hooks.onState({ status: 'running', activity: tool ?? 'Thinking' });
  const onTool = (title: string | null) => {
    tool = title;
    watch.setWaiting(title !== null);
    showWork();
  };
  return {
    model: job.model,
    scope: { ...hooks.scope, workspace },
    signal: watch.signal,
    onEntry,
    onDenial: (rule) => hooks.onDenial(rule),
    onTool,
    onText(text) {
      watch.reset();
      hooks.onOutput(text);
    },
    onAsk(wants) {
      asks += wants === null ? -1 : 1;
      if (wants === null) showWork();
      else hooks.onState({ status: 'approval', wants });
    },
  };
}

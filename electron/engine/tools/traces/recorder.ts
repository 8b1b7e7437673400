import { createTraceStore, type Observation, type TraceEntry } from '../../store/traces.ts';
import { pickSkill } from '../../config/skills/skills.ts';
import { asWrite } from '../changes/review-lock.ts';
import type { ToolResult } from '../contract.ts';
import { instructionsOfCall } from '../scoped-instructions.ts';
import { isSavedOutput, withoutOutputFolder } from '../shell/saved-output.ts';
import type { Caller, ToolContext, ToolPorts } from '../tool.ts';
import { EffectWatch, wrote } from './effects.ts';
import { digestOf, toPortable } from './portable.ts';
import type { FileHasher } from './project-files.ts';
import { maySkipRepeat, stampFor } from './stamps/call-stamp.ts';
import { FolderStamps } from './stamps/folder-stamps.ts';

/** A permitted call, with its input as hooks left it. */
export interface TracedCall {
  tool: string;
  input: Record<string, unknown>;
  readOnly: boolean;
}

export type Recorder = ReturnType<typeof createRecorder>;

const REPEATABLE = new Set(['Read', 'Glob', 'Grep', 'Bash']);

export function observationOf(call: TracedCall, result: ToolResult, caller: Caller): Observation {
  const { workspace } = caller.scope;
  const content = withoutOutputFolder(caller.ports.places, caller.ports.root, result.content);
  const { description: _description, ...input } = call.input;
  const digest = digestOf(`${result.isError} ${JSON.stringify(result.media ?? [])} ${content}`, workspace);
  const made = { tool: call.tool, forStep: caller.isStep, input: toPortable(JSON.stringify(input), workspace) };
  return { kind: 'saw', ...made, digest, instructions: instructionsDigest(call, caller) };
}

export function instructionsDigest({ tool, input }: Omit<TracedCall, 'readOnly'>, caller: Caller): string | undefined {
  const texts = caller.isStep ? [] : instructionsOfCall(tool, input, caller);
  return texts.length > 0 ? digestOf(texts.join('\0'), caller.ports.root) : undefined;
}

/** Loading a skill depends on its text. Its commands are calls of their own, with their own entries. */
export function skillObservation(name: string, { setup, root }: ToolPorts): Observation {
  const skill = pickSkill(setup.skills().skills, name);
  const text = JSON.stringify([skill?.body, skill?.argumentNames, skill?.isForModel, skill?.isTrusted]);
  return { kind: 'saw', tool: 'Skill', input: JSON.stringify({ skill: name }), digest: digestOf(text, root) };
}

const reachesNetwork = ({ input }: TracedCall) => Array.isArray(input.hosts) && input.hosts.length > 0;

/** Adds each tool call of a run's agents and steps to their traces. A conversation's calls are not traced. */
export function createRecorder(ports: ToolPorts, hasher: FileHasher) {
  const store = createTraceStore(ports.db);
  const effects = new EffectWatch(hasher);
  // An old stamp is still true of its own time, so these need to be dropped only to be of use again.
  let folders = new FolderStamps();

  async function observe(call: TracedCall, context: ToolContext, run: () => Promise<ToolResult>) {
    if (call.tool === 'Skill') return { entry: skillObservation(String(call.input.skill), ports), result: await run() };
    if (!REPEATABLE.has(call.tool) || reachesNetwork(call))
      return { result: await run(), entry: { kind: 'unchecked' } satisfies TraceEntry };
    // Taken first, so that a write during the call leaves a stamp that no longer matches.
    const stamp = await stampFor(call, context, folders);
    const result = await run();
    const seen = observationOf(call, result, context);
    return { result, entry: maySkipRepeat(result) ? { ...seen, stamp } : seen };
  }

  return {
    /** Called as a launch begins. */
    forgetStamps(): void {
      folders = new FolderStamps();
      hasher.forgetCommit();
    },
    noteDenial({ scope: { requester } }: ToolContext): void {
      const { runId, agentId } = requester;
      if (runId !== undefined && agentId !== undefined) store.add(runId, agentId, { kind: 'unchecked' });
    },
    async trace(call: TracedCall, context: ToolContext, work: () => Promise<ToolResult>): Promise<ToolResult> {
      const run = call.readOnly || context.worktree ? work : () => asWrite(work);
      const { runId, agentId } = context.scope.requester;
      if (runId === undefined || agentId === undefined) return run();
      if (call.readOnly) {
        const { result, entry } = await observe(call, context, run);
        const target = call.input.file_path ?? call.input.path;
        if (result.isError || entry.kind !== 'saw' || !isSavedOutput(ports.places, ports.root, target))
          await store.addWithOthers(runId, agentId, entry);
        return result;
      }
      // A call that is cut off may have written anything, so it counts as a write until it is known not to be one.
      let order = store.add(runId, agentId, context.worktree ? { kind: 'unchecked' } : wrote([]));
      const record = (entry: TraceEntry) => void (order = store.replace(order, runId, agentId, entry));
      const { result, entry } = await effects.watch({ ...call, ifCutOff: record }, context, run);
      record(entry);
      return result;
    },
  };
}

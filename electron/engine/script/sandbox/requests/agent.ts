import type { AgentOptions } from '../../contract.ts';
import type { ItemPlace } from '../item-places.ts';
import { budgetRefusal, MAX_PROMPT_BYTES, MIB, tooManyAgents } from '../../limits.ts';
import { displayName, readAgentOptions } from './agent-options.ts';
import type { Guest, ReaderHost, RequestKind } from './request-kind.ts';

export interface AgentRequest {
  kind: 'agent';
  id: number;
  prompt: string;
  phase: string | null;
  options: AgentOptions;
  /** The fan-outs that it was called in, outermost first, if the sandbox follows items. */
  items?: ItemPlace[];
}

export const agentRequests: RequestKind<AgentRequest> = { install, createReader, inRace: 'entrant' };

function install(globals: Record<string, unknown>, { ask, show, request, currentPhase, currentStages }: Guest): void {
  globals.agent = function agent(prompt: unknown, options?: unknown) {
    if (typeof prompt !== 'string')
      ask('warn', `agent() was given a prompt that is not text: ${show(prompt).slice(0, 80)}`);
    return request('agent', show(prompt), options, currentPhase(), currentStages());
  };
}

function createReader(host: ReaderHost) {
  const { launch, notes } = host;
  let calls = 0;
  return (id: number, [text, given, currentPhase, stages]: unknown[]): AgentRequest => {
    if (calls >= launch.maxAgents) throw new Error(tooManyAgents(launch.maxAgents));
    const refusal = budgetRefusal(host.spentTokens(), launch.budgetTokens);
    if (refusal !== undefined) throw new Error(refusal);
    const prompt = String(text).toWellFormed();
    const bytes = Buffer.byteLength(prompt);
    if (bytes > MAX_PROMPT_BYTES)
      throw new RangeError(
        `The prompt is over the limit of ${MAX_PROMPT_BYTES / MIB} MiB. Have the agent read a file.`,
      );
    host.countBytes(bytes);

    const { phase = displayName(currentPhase) ?? null, ...options } = readAgentOptions(given, notes.warn);
    if (phase !== null) notes.countPhase(phase);
    calls += 1;
    return { kind: 'agent', id, prompt, phase, options, ...host.places.of(stages) };
  };
}

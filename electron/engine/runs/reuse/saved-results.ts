import { hash } from 'node:crypto';
import { z } from 'zod';
import { type AgentRecord, isAgent } from '../../store/call-record.ts';
import { Origin } from '../../../../shared/protocol/reuse.ts';
import { Observation } from '../../store/traces.ts';
import { toPortable } from '../../tools/traces/portable.ts';
import type { RunPorts } from '../ports.ts';

/** A reader's result, in a form that holds in any checkout of the project. */
export const SavedResult = z.object({
  key: z.string(),
  origin: Origin,
  /** The answer as JSON text, with a mark in place of the project's path. */
  json: z.string(),
  flag: z.string().optional(),
  outputTokens: z.number(),
  seen: z.array(Observation),
});
export type SavedResult = z.infer<typeof SavedResult>;

/** Where an agent's answer was first worked out: here, unless it was taken from elsewhere. */
function originOf(runId: string, record: AgentRecord): Origin {
  const id = hash('sha256', `${runId} ${record.id} ${record.ended}`, 'base64url');
  return record.reuse?.from ?? { id, at: record.endedAt ?? 0, costUsd: record.usage.costUsd };
}

export interface Wanted {
  runId: string;
  callId: number;
  key: string;
  root: string;
}

/** The call's result, if it is one that another run may take: a reader's that answered, with no denial and no note. */
export function savedResultOf(
  { calls, traces }: RunPorts,
  { runId, callId, key, root }: Wanted,
): SavedResult | undefined {
  const record = calls.find(runId, callId);
  if (!record || !isAgent(record) || record.ended === null || record.state.status !== 'done') return undefined;
  const trace = traces.ofCall(runId, callId);
  const seen = trace.filter((entry) => entry.kind === 'saw');
  if (record.denials.length > 0 || record.lastNote !== undefined || seen.length < trace.length - 1) return undefined;
  const { json = 'null', outputTokens } = calls.outcome(runId, record.ended);
  return {
    key,
    origin: originOf(runId, record),
    json: toPortable(json, root),
    flag: record.state.flag,
    outputTokens,
    seen,
  };
}

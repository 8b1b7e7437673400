import { Problem } from '../../../../shared/problem.ts';
import type { NoteTarget } from '../../../../shared/protocol/note.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import { type AgentRecord, isAgent, isAnswered, type StoredCall } from '../../store/call-record.ts';
import type { NewNote, StoredNote } from '../../store/notes.ts';
import { findAgents, findPhase } from './names.ts';

// A note is stored once, and never marked as delivered. An agent's transcript says which notes it has been given, in the
// very entry that gives them, so no crash can lose one or repeat it. Its record says which of them its answer took in.

type Audience = Pick<NewNote, 'phase' | 'label' | 'agentId'>;

export function isFor({ phase, label, agentId }: Audience, agent: AgentRecord): boolean {
  return (
    (phase ?? agent.phase) === agent.phase &&
    (label ?? agent.label) === agent.label &&
    (agentId ?? agent.id) === agent.id
  );
}

/** Whether the agent's answer lacks a note that it should have taken in. */
export function isOwedNote(notes: StoredNote[], agent: AgentRecord): boolean {
  const lacks = (note: StoredNote) =>
    note.id > (agent.lastNote ?? 0) && (note.finished || (agent.ended ?? 0) > note.afterEnding);
  return isAnswered(agent) && notes.some((note) => lacks(note) && isFor(note, agent));
}

/** Between launches, takes back the answers that lack a note. Those agents keep their transcripts, and so go on. */
export function reopenForNotes(records: StoredCall[], notes: StoredNote[]): AgentRecord[] {
  return records
    .filter(isAgent)
    .filter((agent) => !agent.stale && isOwedNote(notes, agent))
    .map((agent) =>
      Object.assign(agent, { state: { status: 'queued' }, lostAttempts: [], ended: null, endedAt: null }),
    );
}

/** Checks the names in `target` against the run and its present `agents`. */
export function audienceOf(run: RunRow, agents: AgentRecord[], target: NoteTarget): Audience {
  const phase = target.phase === undefined ? undefined : findPhase(run, agents, target.phase);
  const inPhase = agents.filter((agent) => isFor({ phase }, agent));
  if (target.agentId === undefined) {
    return { phase, label: target.agent === undefined ? undefined : findAgents(run, inPhase, target.agent)[0]?.label };
  }
  const agent = inPhase.find(({ id }) => id === target.agentId);
  if (!agent) throw new Problem('no-agent', `Run ${run.id} has no agent ${target.agentId}.`);
  // An edited prompt gives an agent a new id but keeps its label. So a note goes by label, and by id only where labels
  // are equal.
  const byName = { phase: agent.phase, label: agent.label };
  return agents.some((other) => other !== agent && isFor(byName, other)) ? { ...byName, agentId: agent.id } : byName;
}

export function audienceText({ phase, label, finished }: NewNote): string {
  return label ?? `${finished ? 'all' : 'unfinished'} agents${phase === undefined ? '' : ` of ${phase}`}`;
}

import { Problem } from '../../../../shared/problem.ts';
import type { NoteRequest, NoteTarget } from '../../../../shared/protocol/note.ts';
import type { RunRow } from '../../../../shared/protocol/run.ts';
import type { Flags } from '../../config/settings/settings-shape.ts';
import { type AgentRecord, isAgent, type RowRecord } from '../../store/call-record.ts';
import type { NewNote } from '../../store/notes.ts';
import { statusOf } from '../../store/run-record.ts';
import { resumeOf } from '../lifecycle/next-launch.ts';
import type { Registry } from '../lifecycle/registry.ts';
import { loadRunConfig } from '../lifecycle/run-config.ts';
import type { RunPorts } from '../ports.ts';
import { findAgents } from './names.ts';
import { previewNote } from './note-preview.ts';
import { audienceOf, audienceText } from './notes.ts';

/** The commands that name a run's phases and agents, wherever the run is executing. */
export function createSteering(
  ports: RunPorts,
  flags: Flags,
  registry: Registry,
  rowsOf: (run: RunRow) => RowRecord[],
) {
  const agentsOf = (run: RunRow) => rowsOf(run).filter(isAgent);

  function noteFor(
    run: RunRow,
    agents: AgentRecord[],
    { text = '', ...target }: NoteTarget & { text?: string },
  ): NewNote {
    if (run.rehearsal) throw new Problem('rehearsal', 'A rehearsal has no agents to tell. Start the workflow itself.');
    return { ...audienceOf(run, agents, target), text, finished: target.finished, at: ports.clock.now() };
  }

  /**
   * Reads the run's status under the write lock, which a launch also holds when it last checks for notes. So either the
   * launch sees the note, or this sees that the launch has ended.
   */
  function addUnlessResuming({ runId, resume }: NoteRequest, note: NewNote): boolean {
    return ports.commit(() => {
      const stored = ports.runs.find(runId);
      const isRunning = stored && statusOf(registry.current(stored).state) === 'running';
      if (isRunning || !resume) ports.notes.add(runId, note);
      return isRunning || !resume;
    });
  }

  return {
    note(request: NoteRequest): { resumed: boolean } {
      const { runId, capUsd, pilot } = request;
      const run = registry.row(runId);
      const note = noteFor(run, agentsOf(run), request);
      const resumed = !addUnlessResuming(request, note);
      if (resumed) registry.begin({ ...resumeOf(ports, registry.row(runId), { runId, capUsd, pilot }, flags), note });
      else registry.live.get(runId)?.readNotes();
      return { resumed };
    },
    previewNote(target: NoteTarget & { text?: string }) {
      const run = registry.row(target.runId);
      const [rows, { plan }] = [rowsOf(run), loadRunConfig(ports, run.id)];
      return previewNote(ports, { id: run.id, plan }, rows, noteFor(run, rows.filter(isAgent), target));
    },
    notes: (runId: string) =>
      ports.notes
        .after(registry.row(runId).id)
        .map((note) => ({ id: note.id, text: note.text, at: note.at, to: audienceText(note) })),
    findAgents(runId: string, label: string): RowRecord[] {
      const run = registry.row(runId);
      return findAgents(run, rowsOf(run), label);
    },
  };
}

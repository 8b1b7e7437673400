import type { Publish } from '../../../shared/protocol/events.ts';
import type { RunAgent } from '../agents/contract.ts';
import type { Places } from '../config/places.ts';
import type { ProjectConfig } from '../config/project-config.ts';
import type { Models } from '../models/models.ts';
import type { Permissions } from '../permissions/contract.ts';
import type { CallStore } from '../store/calls.ts';
import type { ChangeStore } from '../store/changes.ts';
import type { NoteStore } from '../store/notes.ts';
import type { Owner } from '../store/owner.ts';
import type { RunModeStore } from '../store/run-modes.ts';
import type { RunStore } from '../store/runs.ts';
import type { TranscriptStore } from '../store/transcripts.ts';
import type { Clock } from '../system/clock.ts';
import type { createChanges } from '../tools/changes/changes.ts';
import type { Toolbox } from '../tools/contract.ts';
import type { LaunchPlan } from './contract.ts';
import type { TraceStore } from '../store/traces.ts';

export interface RunProject {
  root: string;
  config: ProjectConfig;
  permissions: Permissions;
  toolbox: Toolbox;
  runAgent: RunAgent;
}

export interface RunPorts {
  runs: RunStore;
  modes: RunModeStore;
  calls: CallStore;
  notes: NoteStore;
  review: Pick<ReturnType<typeof createChanges>, 'list' | 'diff' | 'applyReady' | 'drop'>;
  changes: Pick<ChangeStore, 'summary' | 'ofRun' | 'ofAgent' | 'edits' | 'unrecorded'>;
  traces: TraceStore;
  transcripts: TranscriptStore;
  owner: Owner;
  /** Runs `work` as one commit, under the store's write lock. */
  commit: <T>(work: () => T) => T;
  clock: Clock;
  places: Places;
  models: Models;
  publish: Publish;
  /** Whether a user is there to answer a pause ahead of the cap. */
  interactive: boolean;
  /** The project as the run's own flags make it, whatever flags this process has. */
  projectFor: (plan: Pick<LaunchPlan, 'project' | 'flags'>) => RunProject;
  onSpend: (conversationId: string) => void;
}

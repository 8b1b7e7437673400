import type { AgentRow } from '../../shared/protocol/agent.ts';
import type { AgentCounts, PhaseRow, RunRow } from '../../shared/protocol/run.ts';
import { NO_USAGE } from '../../shared/usage.ts';

// Rows for tests of what shows them.

export function sampleCounts(counts: Partial<AgentCounts> = {}): AgentCounts {
  return { total: 0, done: 0, reused: 0, failed: 0, stopped: 0, active: 0, needApproval: 0, ...counts };
}

export function samplePhase(title: string, counts?: Partial<AgentCounts>): PhaseRow {
  return { title, counts: sampleCounts(counts), usage: NO_USAGE };
}

export function sampleAgent(id: number, changes: Partial<AgentRow> = {}): AgentRow {
  return {
    id,
    order: id,
    label: `file-${id}.ts`,
    phase: 'Audit',
    model: 'sonnet',
    state: { status: 'queued' },
    attempt: 1,
    usage: NO_USAGE,
    startedAt: null,
    endedAt: null,
    activeAt: null,
    ...changes,
  };
}

export function sampleRun(changes: Partial<RunRow> = {}): RunRow {
  return {
    id: 'run-1',
    project: '/project',
    conversationId: null,
    name: 'audit',
    description: 'Audit the routes',
    launch: 1,
    status: 'completed',
    pending: null,
    pause: null,
    error: null,
    rehearsal: false,
    partial: false,
    large: false,
    createdAt: 0,
    endedAt: 1000,
    elapsedMs: 1000,
    runningSince: null,
    waitingUntil: null,
    counts: sampleCounts(),
    failureCount: 0,
    denialCount: 0,
    phases: [],
    usage: NO_USAGE,
    capUsd: 25,
    projectedUsd: null,
    ...changes,
  };
}

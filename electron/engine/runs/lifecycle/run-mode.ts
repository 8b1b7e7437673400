import type { PermissionMode } from '../../../../shared/protocol/approval.ts';
import { inForce, narrowerMode } from '../../config/settings/folder-choices.ts';
import type { RunPorts, RunProject } from '../ports.ts';

/** The mode that a run is in at this moment, whichever process last changed it. */
export function modeOfRun({ modes }: RunPorts, { config }: RunProject, runId: string): PermissionMode {
  const stored = modes.get(runId);
  if (!stored) throw new Error(`Run ${runId} has no stored mode.`);
  const copies = { mode: stored.mode, ultracode: false, fromFolder: { mode: stored.fromFolder } };
  return inForce(copies, config.settings()).mode;
}

/** The user changed a conversation's mode. A run that was given a different mode of its own follows only to narrow. */
export function followMode(
  { modes }: RunPorts,
  conversationId: string,
  from: PermissionMode,
  to: PermissionMode,
): void {
  for (const runId of modes.launchedBy(conversationId)) {
    const { mode = from } = modes.get(runId) ?? {};
    if (mode === from || narrowerMode(mode, to) === to) modes.set(runId, { mode: to, fromFolder: false });
  }
}

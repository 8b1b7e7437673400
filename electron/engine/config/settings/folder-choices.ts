import type { PermissionMode } from '../../../../shared/protocol/approval.ts';
import type { FromFolder } from '../../store/run-modes.ts';
import { contributionsTo, type Sources } from './contributions.ts';
import type { Settings } from './settings-shape.ts';

// A conversation and a run each keep a copy of the mode and of ultracode. This file ends the copies of what a project's
// own settings chose, once those settings no longer count.

interface Copies {
  mode: PermissionMode;
  ultracode: boolean;
  fromFolder?: FromFolder;
}

/** From the mode that lets least go ahead unasked to the one that lets most. */
const BREADTH: Record<PermissionMode, number> = {
  plan: 0,
  dontAsk: 1,
  default: 2,
  acceptEdits: 3,
  auto: 4,
  bypassPermissions: 5,
};

export const narrowerMode = (a: PermissionMode, b: PermissionMode) => (BREADTH[a] <= BREADTH[b] ? a : b);

/** What the project's own settings choose, or would choose if the folder were trusted. */
export function readFolderChoices(sources: Sources): Settings['folderChoices'] {
  const asIfTrusted = { ...sources, trusted: true, findings: structuredClone(sources.findings) };
  const [mode, ultracode] = [contributionsTo('mode', asIfTrusted), contributionsTo('ultracode', asIfTrusted)];
  const ofFolder = <T>(last?: { rank: string; value: T }) => (last?.rank === 'project' ? last.value : undefined);
  return { mode: ofFolder(mode.at(-1)), ultracode: ofFolder(ultracode.at(-1)) };
}

/** For copies that are taken from these settings. */
export function fromFolderIn({ trusted, folderChoices }: Settings): FromFolder {
  return { mode: trusted && folderChoices.mode !== undefined, ultracode: trusted && folderChoices.ultracode === true };
}

/** Once the user sets a value it counts as their own choice, even if it equals the project's. */
export function chosenByUser({ mode, ultracode }: Partial<Copies>): FromFolder {
  return { ...(mode !== undefined && { mode: false }), ...(ultracode !== undefined && { ultracode: false }) };
}

/**
 * The mode and ultracode as they apply now. If the project's choice no longer counts, the mode can only get stricter.
 */
export function inForce<T extends Copies>(copies: T, settings: Settings): T {
  const { mode, ultracode, fromFolder } = copies;
  const isFoldersMode = fromFolder?.mode ?? mode === settings.folderChoices.mode;
  const isFoldersUltracode = fromFolder?.ultracode ?? ultracode === settings.folderChoices.ultracode;
  return {
    ...copies,
    mode: isFoldersMode ? narrowerMode(mode, settings.mode) : mode,
    ultracode: ultracode && (!isFoldersUltracode || settings.ultracode),
  };
}

import { z } from 'zod';
import { PermissionMode } from '../../../shared/protocol/approval.ts';
import type { Db } from './database.ts';

/** Which options the project's own settings chose. A missing field was stored before that was recorded. */
export const FromFolder = z.object({ mode: z.boolean().optional(), ultracode: z.boolean().optional() });
export type FromFolder = z.infer<typeof FromFolder>;

interface StoredMode {
  mode: PermissionMode;
  /** Whether the project's own settings chose it. Missing in what format 6 stored. */
  fromFolder?: boolean;
}

export type RunModeStore = ReturnType<typeof createRunModeStore>;

/** Each run's permission mode. Nothing is cached, so a change reaches every process at its next check. */
export function createRunModeStore(db: Db) {
  const mode = db.prepare<[string], { mode: string; fromFolder: number | null }>(
    'SELECT mode, from_folder AS fromFolder FROM run_modes WHERE run_id = ?',
  );
  const setMode = db.prepare('INSERT OR REPLACE INTO run_modes VALUES (?, ?, ?)');
  const launchedBy = db.prepare<[string], string>('SELECT id FROM runs WHERE conversation_id = ?').pluck();
  return {
    get(runId: string): StoredMode | undefined {
      const row = mode.get(runId);
      if (!row) return undefined;
      return { mode: PermissionMode.parse(row.mode), ...(row.fromFolder !== null && { fromFolder: !!row.fromFolder }) };
    },
    set: (runId: string, { mode, fromFolder }: StoredMode) =>
      void setMode.run(runId, mode, fromFolder === undefined ? null : Number(fromFolder)),
    launchedBy: (conversationId: string) => launchedBy.all(conversationId),
  };
}

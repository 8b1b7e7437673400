import path from 'node:path';
import type { Conflict } from '../../../../shared/protocol/change.ts';
import type { ChangeRecord } from '../../store/changes.ts';
import { mergeStates } from './merge.ts';
import { type ChangePorts, type Goal, moveEdits } from './move-edits.ts';
import { loadEdit, versionsFolder } from './edits.ts';

/** Applies or reverts changes. A conflict holds back all of its own agent's, and nobody else's. */
export async function moveEachAgent(
  ports: ChangePorts,
  changes: ChangeRecord[],
  goal: Goal,
  keep: Set<string>,
): Promise<Conflict[]> {
  const agents = [...Map.groupBy(changes, ({ agentId }) => agentId)].sort(([a], [b]) => a - b);
  // Agents that took turns at the same lines in the project can only be moved together.
  if (agents.length > 1 && (await moveEdits(ports, changes, goal, keep)).conflicts.length === 0) return [];
  const conflicts: Conflict[] = [];
  for (const [agentId, own] of goal === 'applied' ? agents : agents.reverse()) {
    for (const conflict of (await moveEdits(ports, own, goal, keep)).conflicts) {
      const other = await otherAgent(ports, own, conflict.path, goal);
      conflicts.push({ agentId, label: own[0]?.label ?? '', ...conflict, ...(other !== undefined && { other }) });
    }
  }
  return conflicts;
}

/** The label of an agent whose applied version of the file is enough to cause the conflict. */
async function otherAgent({ store, places, env }: ChangePorts, own: ChangeRecord[], name: string, goal: Goal) {
  const [mine] = own.flatMap((change) => {
    const edit = store.lastEdit(change.id, name);
    return edit ? { ...change, edit } : [];
  });
  if (!mine) return undefined;
  const versions = versionsFolder(places, mine.runId);
  const { before, after } = await loadEdit(versions, mine.edit);
  const [from, to] = goal === 'applied' ? [before, after] : [after, before];
  const fits = async (state: typeof from) =>
    (await Promise.allSettled([mergeStates(state, from, to, env)]))[0].status === 'fulfilled';
  for (const { id, agentId, label, status, folder } of store.ofRun(mine.runId)) {
    if (status !== 'applied' || agentId === mine.agentId) continue;
    const edit = store.lastEdit(id, path.relative(folder, path.resolve(mine.folder, name)).replaceAll(path.sep, '/'));
    if (!edit) continue;
    const theirs = await loadEdit(versions, edit);
    if (!(await fits(theirs.after)) && (await fits(theirs.before))) return label;
  }
  return undefined;
}

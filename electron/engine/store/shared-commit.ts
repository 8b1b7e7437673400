import { gather } from '../system/gather.ts';
import type { Db } from './database.ts';

/**
 * Lets writes that are asked for at the same moment share one commit, as those of a fan-out's starting agents are.
 * A commit costs more than the writes in it. Each promise resolves once its write is committed, and if one write fails
 * then all are undone and rejected.
 */
export function createSharedCommit(db: Db): <Value>(write: () => Value) => Promise<Value> {
  const commitAll = db.transaction((writes: (() => unknown)[]) => writes.map((write) => write()));
  const add = gather((writes: (() => unknown)[]) => commitAll.immediate(writes));
  return <Value>(write: () => Value) => add(write) as Promise<Value>;
}

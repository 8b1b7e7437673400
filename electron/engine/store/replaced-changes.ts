import type { Db } from './database.ts';

interface Author {
  agentId: number;
  launch: number;
}

const NAME = "json_array(record ->> '$.phase', record ->> '$.label') AS name";
const WITH_CALLS = 'changes JOIN calls ON calls.run_id = changes.run_id AND calls.id = agent_id';
const LEFT_BEHIND = `SELECT changes.id, agent_id AS agentId, launch, path, ${NAME}
  FROM ${WITH_CALLS} LEFT JOIN change_steps ON change_id = changes.id
  WHERE changes.run_id = @runId AND status = 'pending' AND owner IS NULL
    AND launch < (SELECT max(number) FROM launches WHERE run_id = @runId)`;
const LONE_NAMES = `SELECT launch, ${NAME} FROM calls WHERE run_id = @runId AND record ->> '$.kind' = 'agent'
  GROUP BY launch, name HAVING count(*) = 1 AND record ->> '$.startedAt' IS NOT NULL`;
const NEWEST_WRITERS = `SELECT path, launch, max(agent_id) AS agentId
  FROM ${WITH_CALLS} JOIN change_steps ON change_id = changes.id WHERE changes.run_id = @runId GROUP BY path, launch`;

/**
 * The waiting changes of agents that a later launch replaced. An agent whose prompt changes, through an edit or a note to
 * an agent before it, is a new agent. So the old one is one that the script no longer calls, where a later agent is alone
 * in having its label, or is new and changed one of its files.
 *
 * This is worked out and not stored, so that the changes wait again if the script goes back to the old prompt.
 */
export function replacedChanges(db: Db, runId: string): Set<number> {
  const select = <Row>(sql: string) => db.prepare<[object], Row>(sql).all({ runId });
  const leftBehind = select<Author & { id: number; name: string; path: string | null }>(LEFT_BEHIND);
  if (leftBehind.length === 0) return new Set();
  // Matched here, because SQLite would compare every pair.
  const byName = Map.groupBy(select<{ launch: number; name: string }>(LONE_NAMES), ({ name }) => name);
  const byPath = Map.groupBy(select<Author & { path: string | null }>(NEWEST_WRITERS), ({ path }) => path);
  const replaced = leftBehind.filter(
    (old) =>
      byName.get(old.name)?.some(({ launch }) => launch > old.launch) ||
      byPath.get(old.path)?.some(({ launch, agentId }) => launch > old.launch && agentId > old.agentId),
  );
  return new Set(replaced.map(({ id }) => id));
}

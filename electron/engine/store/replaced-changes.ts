import type { Db } from './database.ts';

const SQL = `
  WITH left_behind AS MATERIALIZED (
    SELECT changes.id, agent_id, launch, record ->> '$.phase' AS phase, changes.label
    FROM changes JOIN calls ON calls.run_id = changes.run_id AND calls.id = agent_id
    WHERE changes.run_id = @runId AND status = 'pending' AND owner IS NULL
      AND launch < (SELECT max(number) FROM launches WHERE run_id = @runId)
  ), named AS MATERIALIZED (
    SELECT launch, record ->> '$.phase' AS phase, record ->> '$.label' AS label
    FROM calls WHERE run_id = @runId AND record ->> '$.kind' = 'agent'
    GROUP BY 1, 2, 3 HAVING count(*) = 1 AND record ->> '$.startedAt' IS NOT NULL
  ), changed AS MATERIALIZED (
    SELECT path, launch, max(agent_id) AS agent_id
    FROM changes JOIN change_steps ON change_id = changes.id
    JOIN calls ON calls.run_id = changes.run_id AND calls.id = agent_id
    WHERE changes.run_id = @runId GROUP BY 1, 2
  )
  SELECT old.id FROM left_behind old CROSS JOIN named USING (phase, label) WHERE named.launch > old.launch
  UNION SELECT old.id FROM left_behind old CROSS JOIN change_steps ON change_id = old.id CROSS JOIN changed USING (path)
    WHERE changed.launch > old.launch AND changed.agent_id > old.agent_id`;

/**
 * The waiting changes of agents that a later launch replaced. An agent whose prompt changes, through an edit or a note to
 * an agent before it, is a new agent. So the old one is one that the script no longer calls, where a later agent is alone
 * in having its label, or is new and changed one of its files.
 *
 * This is worked out and not stored, so that the changes wait again if the script goes back to the old prompt.
 */
export function replacedChanges(db: Db, runId: string): Set<number> {
  return new Set(db.prepare<[object], number>(SQL).pluck().all({ runId }));
}

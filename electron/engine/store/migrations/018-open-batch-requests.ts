export const OPEN_BATCH_REQUESTS = `
-- A script can return while an agent waits in a batch. That agent's request is kept, since Retry failed can use its reply.
DROP TRIGGER cancel_batches;
CREATE TRIGGER cancel_batches AFTER UPDATE OF status ON runs WHEN new.status IN ('completed', 'failed', 'stopped')
BEGIN
  UPDATE batches SET cancelled = 1 WHERE run_id = new.id;
  DELETE FROM batch_requests WHERE run_id = new.id AND new.status = 'completed' AND NOT EXISTS (
    SELECT 1 FROM transcripts JOIN calls ON calls.run_id = owner_id AND calls.id = agent_id
    WHERE transcripts.id = transcript_id AND record ->> '$.ended' IS NULL
  );
END;
`;

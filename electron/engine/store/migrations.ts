import { RUNS } from './migrations/001-runs.ts';
import { TRANSCRIPTS } from './migrations/002-transcripts.ts';
import { CONVERSATIONS } from './migrations/003-conversations.ts';
import { SPEND } from './migrations/004-spend.ts';
import { GRANTS } from './migrations/005-grants.ts';
import { CHANGES } from './migrations/006-changes.ts';
import { KEPT_TEXTS } from './migrations/007-kept-texts.ts';
import { CHANGE_REVIEW } from './migrations/008-change-review.ts';
import { PROJECT_FOLDERS } from './migrations/009-project-folders.ts';
import { RESERVATIONS } from './migrations/010-reservations.ts';
import { RUN_TERMS } from './migrations/011-run-terms.ts';
import { CALL_KINDS } from './migrations/012-call-kinds.ts';
import { RUN_STATES } from './migrations/013-run-states.ts';
import { RUN_NOTES } from './migrations/014-run-notes.ts';
import { BATCHES } from './migrations/015-batches.ts';
import { TRACES } from './migrations/016-traces.ts';
import { PROJECTED_CAP } from './migrations/017-projected-cap.ts';
import { OPEN_BATCH_REQUESTS } from './migrations/018-open-batch-requests.ts';

/** A store at format N has had the first N. A released migration never changes: add another. */
export const MIGRATIONS: readonly string[] = [
  RUNS,
  TRANSCRIPTS,
  CONVERSATIONS,
  SPEND,
  GRANTS,
  CHANGES,
  KEPT_TEXTS,
  CHANGE_REVIEW,
  PROJECT_FOLDERS,
  RESERVATIONS,
  RUN_TERMS,
  CALL_KINDS,
  RUN_STATES,
  RUN_NOTES,
  BATCHES,
  TRACES,
  PROJECTED_CAP,
  OPEN_BATCH_REQUESTS,
];

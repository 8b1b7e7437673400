import { createLocks } from '../../system/locks.ts';

const withLock = createLocks();

/** Apply, Revert, Commit and a worktree's snapshot take turns, so that none of them sees half of another. */
export const withReviewLock = <Value>(work: () => Promise<Value>): Promise<Value> => withLock('review', work);

let writes = 0;

/** Grows whenever this process may have changed a project's files or branches. */
export const countOfWrites = (): number => writes;

/** Does work that may change a project, so that no worktree starts from a snapshot taken before it ended. */
export const asWrite = <Value>(work: () => Promise<Value>): Promise<Value> => work().finally(() => writes++);

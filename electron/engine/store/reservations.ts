import type { Clock } from '../system/clock.ts';
import type { Db } from './database.ts';
import { createOwner } from './owner.ts';

export interface Reserved {
  usd: number;
  requests: number;
}

const LIVENESS_CHECK_MS = 1000;

/** What each process has set aside for its requests in flight. Call `ofOthers` and `save` in one write transaction. */
export function createReservationStore(db: Db, home: string, clock: Clock) {
  const owner = createOwner(home);
  const others = db.prepare<[string], Reserved & { owner: string }>('SELECT * FROM reservations WHERE owner <> ?');
  const put = db.prepare('INSERT OR REPLACE INTO reservations VALUES (?, ?, ?)');
  const remove = db.prepare('DELETE FROM reservations WHERE owner = ?');
  let checkedAt = -Infinity;
  return {
    /** A process that has died has no requests in flight, so its row is dropped. */
    ofOthers(): Reserved {
      const checks = clock.steadyNow() - checkedAt > LIVENESS_CHECK_MS;
      if (checks) checkedAt = clock.steadyNow();
      const total = { usd: 0, requests: 0 };
      for (const row of others.all(owner.id)) {
        if (checks && !owner.isAlive(row.owner)) {
          remove.run(row.owner);
          continue;
        }
        total.usd += row.usd;
        total.requests += row.requests;
      }
      return total;
    },
    save({ usd, requests }: Reserved): void {
      if (requests === 0) return void remove.run(owner.id);
      owner.acquire();
      put.run(owner.id, usd, requests);
    },
    close: (): void => owner.release(),
  };
}

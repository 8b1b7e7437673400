import { Problem } from '../../../../shared/problem.ts';
import type { Account } from '../../../../shared/protocol/account.ts';
import { batchesOf } from '../../../../shared/providers.ts';
import { createBatchStore } from '../../store/batches.ts';
import type { Db } from '../../store/database.ts';
import type { Connection } from '../accounts/connections.ts';
import { blocked } from '../contract.ts';
import type { Caps } from '../limits/caps.ts';
import { BatchSender } from './batch-sender.ts';
import { BatchTracker, type TrackerPorts } from './tracker.ts';

interface BatchPorts extends Omit<TrackerPorts, 'store' | 'api'> {
  db: Db;
  caps: Caps;
  connection: (account: string) => Connection;
}

const lacksBatches = (name: string) =>
  `Economy needs a batch API, which account "${name}" lacks. Choose an Anthropic or OpenAI account, or run without economy.`;

export function refuseWithoutBatches(account: Account): void {
  if (!batchesOf(account)) throw new Problem('no-batches', lacksBatches(account.name));
}

/** Joins the parts of economy runs, and has the caps count what their batches can still cost. */
export function createBatches(ports: BatchPorts) {
  const store = createBatchStore(ports.db);
  async function api(account: string) {
    const { batches } = await ports.connection(account).provider();
    if (!batches) throw blocked('account', lacksBatches(account));
    return batches();
  }
  const tracker = new BatchTracker({ ...ports, store, api });
  ports.caps.countHolds(() => tracker.holds().map((hold) => ({ ...hold, isFollowed: tracker.follows(hold) })));
  return { tracker, sender: new BatchSender({ ...ports, store, tracker }) };
}

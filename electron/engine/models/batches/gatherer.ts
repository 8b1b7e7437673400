import { randomBytes } from 'node:crypto';
import type { BatchMember, BatchStore } from '../../store/batches.ts';
import type { Clock } from '../../system/clock.ts';
import { crashPoint } from '../../system/crash-points.ts';
import type { SendContext } from '../contract.ts';
import { waitFor } from '../limits/waiting.ts';
import type { RequestParts } from './batch-api.ts';
import type { BatchTracker } from './tracker.ts';

/** A batch leaves once no request has joined it for this long, or sooner if every agent of its run has. */
const QUIET_MS = 2000;
const ALL_IN_MS = 100;
const LONGEST_GATHERING_MS = 60_000;
/** A quarter of the providers' limit, since a batch is built in memory and its size is only estimated. */
const MAX_BYTES = 50_000_000;

export interface Joiner extends BatchMember {
  runId: string;
  parts: RequestParts;
  reservedUsd: number;
  context: SendContext;
}

interface Gathering {
  since: number;
  bytes: number;
  joiners: Map<Joiner, { resolve: () => void; reject: (reason: unknown) => void }>;
  cancelTimer?: () => void;
}

/** Gathers a run's requests to one model into batches. What it returns resolves once the request's batch is stored. */
export function createGatherer(store: BatchStore, tracker: BatchTracker, clock: Clock) {
  const open = new Map<string, Gathering>();

  function dispatch(key: string, gathering: Gathering): void {
    gathering.cancelTimer?.();
    open.delete(key);
    try {
      submit([...gathering.joiners.keys()]);
      for (const { resolve } of gathering.joiners.values()) resolve();
    } catch (error) {
      for (const { reject } of gathering.joiners.values()) reject(error);
    }
  }

  function submit(joiners: Joiner[]): void {
    const [first] = joiners;
    if (!first) return;
    const { project, conversationId } = first.context.payer;
    const batch = {
      tag: `fanout_${randomBytes(12).toString('hex')}`,
      runId: first.runId,
      billing: { model: first.parts.request.model, project, conversationId },
      heldUsd: joiners.reduce((sum, { reservedUsd }) => sum + reservedUsd, 0),
      createdAt: clock.now(),
    };
    store.add.immediate(batch, joiners);
    crashPoint('batch.stored');
    const requests = joiners.map(({ parts }) => parts);
    void tracker.follow(batch, requests);
  }

  return (joiner: Joiner): Promise<void> =>
    waitFor(joiner.context, (resolve, reject) => {
      const { request } = joiner.parts;
      const key = JSON.stringify([joiner.runId, request.model.account, request.model.id]);
      const gathering: Gathering = open.get(key) ?? { since: clock.steadyNow(), bytes: 0, joiners: new Map() };
      open.set(key, gathering);
      gathering.joiners.set(joiner, { resolve, reject });
      gathering.bytes += Buffer.byteLength(JSON.stringify(request));
      const isAllIn = gathering.joiners.size >= (joiner.context.payer.run?.unfinishedAgents?.() ?? 1);
      const leftMs = gathering.since + LONGEST_GATHERING_MS - clock.steadyNow();
      gathering.cancelTimer?.();
      const waitMs = Math.min(isAllIn ? ALL_IN_MS : QUIET_MS, leftMs);
      gathering.cancelTimer = clock.after(waitMs, () => dispatch(key, gathering));
      if (gathering.bytes > MAX_BYTES) dispatch(key, gathering);
      return () => {
        gathering.joiners.delete(joiner);
        if (gathering.joiners.size === 0 && open.get(key) === gathering) dispatch(key, gathering);
      };
    });
}

import type { Usage } from '../../shared/usage.ts';
import type { Db } from '../store/database.ts';
import { createSpendStore, type SpendScope } from '../store/spend.ts';
import type { Payer } from './contract.ts';

export interface Ledger {
  ofRun: (runId: string) => Usage;
  ofConversation: (conversationId: string) => Usage;
  /** Everything since local midnight, in every process that shares the store. */
  today: () => Usage;
  charge: (payer: Payer, usage: Usage) => void;
  /** The day and the conversation keep what the run spent. */
  forgetRun: (runId: string) => void;
}

export function createLedger(db: Db, onCharged: () => void): Ledger {
  const store = createSpendStore(db);
  return {
    ofRun: (runId) => store.total(`run:${runId}`),
    ofConversation: (conversationId) => store.total(`conversation:${conversationId}`),
    today: () => store.total(localDay()),
    charge(payer, usage) {
      const scopes = [localDay()];
      if (payer.run) scopes.push(`run:${payer.run.id}`);
      if (payer.conversationId) scopes.push(`conversation:${payer.conversationId}`);
      store.add(scopes, usage);
      payer.onUsage?.(usage);
      onCharged();
    },
    forgetRun: (runId) => store.remove(`run:${runId}`),
  };
}

function localDay(): SpendScope {
  const now = new Date();
  return `day:${now.getFullYear()}-${now.getMonth() + 1}-${now.getDate()}`;
}

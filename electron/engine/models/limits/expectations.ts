import type { Payer } from '../contract.ts';
import { noTokens, type Tokens } from '../providers/provider.ts';

const FIRST_OUTPUT_TOKENS = 2000;
const MAX_PHASES_KEPT = 1000;

/** What the requests of one kind, in one phase or conversation, have used so far. */
export class Expectation {
  /** The largest prompt that was billed above its bound, as by a gateway that adds text of its own. */
  oversized: Tokens = noTokens();
  #replies = 0;
  #outputTokens = 0;

  /** The mean reply; `undefined` before the first. */
  get seenOutput(): number | undefined {
    return this.#replies === 0 ? undefined : this.#outputTokens / this.#replies;
  }

  get output(): number {
    return this.seenOutput ?? FIRST_OUTPUT_TOKENS;
  }

  noteOutput(tokens: number): void {
    this.#replies++;
    this.#outputTokens += tokens;
  }
}

/** Who is asking: a phase of a run, or else a conversation. */
export type Asker = Pick<Payer, 'conversationId'> & { run?: Pick<NonNullable<Payer['run']>, 'id' | 'phase'> };

export const phaseKey = ({ run, conversationId = '' }: Asker): string =>
  run ? `${run.id} ${run.phase}` : conversationId;

export function createExpectations(): (payer: Asker, isSearch: boolean) => Expectation {
  const byPhase = new Map<string, Expectation>();
  return (payer, isSearch) => {
    if (byPhase.size > MAX_PHASES_KEPT) byPhase.clear();
    const key = `${isSearch} ${phaseKey(payer)}`;
    const expectation = byPhase.get(key) ?? new Expectation();
    byPhase.set(key, expectation);
    return expectation;
  };
}

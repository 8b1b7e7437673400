import { formatTokens, formatUsd } from '../../shared/format.ts';
import { addUsage, NO_USAGE, type Usage } from '../../shared/usage.ts';
import { ModelError, type Payer, type SendContext } from './contract.ts';
import type { Ledger } from './ledger.ts';
import { waitFor } from './waiting.ts';

/** Where no price is known, this stands in for the default cap, and grows in step with a higher one. */
const STAND_IN_TOKENS = 5_000_000;
const STAND_IN_USD = 25;

interface Reservation {
  runId: string | undefined;
  expected: Usage;
}

interface Cap {
  kind: 'runCap' | 'dailyCap';
  usd: number;
  spent: Usage;
  /** Whose requests count towards it; everyone's if absent. */
  runId?: string;
}

export type Caps = ReturnType<typeof createCaps>;

/** A request starts only if what is spent, plus what it and the requests in flight are expected to cost, fits. */
export function createCaps(ledger: Ledger, dailyCapUsd: (project: string) => number) {
  const inFlight = new Set<Reservation>();
  const waiting = new Set<() => void>();

  function capsOn({ project, run }: Payer): Cap[] {
    const daily: Cap = { kind: 'dailyCap', usd: dailyCapUsd(project), spent: ledger.today() };
    return run ? [{ kind: 'runCap', usd: run.capUsd(), spent: ledger.ofRun(run.id), runId: run.id }, daily] : [daily];
  }

  function hasRoom(cap: Cap, expected: Usage): boolean {
    if (!fits(cap, expected, NO_USAGE)) throw capReached(cap, expected);
    const others = { costUsd: 0, unpricedTokens: 0 };
    for (const other of inFlight) {
      if (cap.runId !== undefined && other.runId !== cap.runId) continue;
      others.costUsd += other.expected.costUsd;
      others.unpricedTokens += other.expected.unpricedTokens;
    }
    return fits(cap, expected, others);
  }

  /** Call what it returns once the request has been charged. */
  async function reserve(expect: () => Usage, context: SendContext): Promise<() => void> {
    let expected = expect();
    // Requests in flight may cost less than was expected, so only spend itself pauses.
    while (!capsOn(context.payer).every((cap) => hasRoom(cap, expected))) {
      context.onWait?.({ kind: 'cap', why: 'Near the cap: waiting for requests in flight', until: null });
      await waitFor(context, (wake) => {
        waiting.add(wake);
        return () => waiting.delete(wake);
      });
      expected = expect();
    }
    const reservation = { runId: context.payer.run?.id, expected };
    inFlight.add(reservation);
    return () => {
      inFlight.delete(reservation);
      for (const wake of waiting) wake();
    };
  }

  /** For work whose cost can't be foreseen, which may start while anything at all is left. */
  function check(payer: Payer): void {
    for (const cap of capsOn(payer)) {
      if (cap.spent.costUsd >= cap.usd) throw capReached(cap, NO_USAGE);
      if (cap.spent.unpricedTokens >= tokenCap(cap.usd)) throw capReached(cap, cap.spent);
    }
  }

  return { reserve, check };
}

const tokenCap = (usd: number): number => STAND_IN_TOKENS * Math.max(1, usd / STAND_IN_USD);

function fits(cap: Cap, expected: Usage, others: Pick<Usage, 'costUsd' | 'unpricedTokens'>): boolean {
  const { costUsd, unpricedTokens } = addUsage(cap.spent, expected);
  if (expected.unpricedTokens > 0) return unpricedTokens + others.unpricedTokens <= tokenCap(cap.usd);
  return expected.costUsd === 0 || costUsd + others.costUsd <= cap.usd;
}

function capReached({ kind, usd }: Cap, expected: Usage): ModelError {
  const name = kind === 'runCap' ? "this run's cap" : 'the daily cap';
  const next =
    expected.costUsd > 0 ? `The next request, expected to cost ${formatUsd(expected.costUsd)},` : 'The next request';
  const message =
    expected.unpricedTokens > 0
      ? `This model's price is unknown, so ${formatTokens(tokenCap(usd))} tokens stand in for ${name}, and the next request would pass that. ` +
        `Set the model's price, or raise the cap above ${formatUsd(Math.max(usd, STAND_IN_USD))}, to go on.`
      : `${next} would pass ${name} of ${formatUsd(usd)}. Raise the cap to go on.`;
  return new ModelError({ kind: 'blocked', pause: { kind, message, at: Date.now() } }, message);
}

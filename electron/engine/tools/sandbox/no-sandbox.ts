import { Problem } from '../../../../shared/problem.ts';
import type { Places } from '../../config/places.ts';
import { sandboxAdvice } from '../../system/platform/remedies.ts';

/** A command that isn't read-only was held back, because the sandbox can't start. A run pauses on it. */
export class NoSandbox extends Problem {
  constructor(cause: string) {
    const advice = sandboxAdvice();
    const mend = advice ? `${advice} Or agree` : 'Agree';
    super(
      'no-sandbox',
      `Commands can't be sandboxed here: ${cause.trim().replace(/\s+/g, ' ').replace(/\.$/, '')}. ` +
        `${mend} to run them unconfined with --no-sandbox, or "sandbox": false in Fanout's settings.`,
    );
  }
}

/** Each engine has one `Places` object, and one environment in which the sandbox does or doesn't start. */
const notices = new WeakMap<Places, string | null>();

/** Why a conversation's command was held back, until a later one finds the sandbox working. */
export const sandboxProblemNotice = (places: Places): string | null => notices.get(places) ?? null;

/** A run pauses to ask the user about a missing sandbox. A conversation can't pause, so the project shows a notice. */
export function noteSandboxProblem(problem: NoSandbox | null, ports: { places: Places; onNotice?: () => void }): void {
  const notice = problem?.message ?? null;
  if (notice === sandboxProblemNotice(ports.places)) return;
  notices.set(ports.places, notice);
  ports.onNotice?.();
}

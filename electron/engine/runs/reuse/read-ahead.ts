import { setImmediate as nextTurn } from 'node:timers/promises';
import type { RunPorts } from '../ports.ts';
import { type SavedResult, savedResultOf, type Wanted } from './saved-results.ts';

const CALLS_PER_TURN = 25;
/** Another process may replace one of the results, so what was read is not trusted for long. */
const LASTS_MS = 5000;
const MAX_CHARS = 2 ** 24;

/** Reads an earlier run's results from the store while the script that will probably want them is still starting. */
export class ReadAhead {
  readonly #ports: RunPorts;
  readonly #results = new Map<string, SavedResult | undefined>();
  #until = 0;
  #isWanted = false;

  constructor(ports: RunPorts) {
    this.#ports = ports;
  }

  async read(runId: string, root: string, signal: AbortSignal): Promise<void> {
    const { traces, clock } = this.#ports;
    const calls = traces.keyedCalls(runId);
    this.#until = clock.steadyNow() + LASTS_MS;
    let chars = 0;
    for (let from = 0; from < calls.length && chars < MAX_CHARS; from += CALLS_PER_TURN) {
      await nextTurn();
      if (this.#isWanted || signal.aborted) return;
      traces.readTogether(() => {
        for (const call of calls.slice(from, from + CALLS_PER_TURN)) {
          const wanted = { ...call, runId, root };
          const result = savedResultOf(this.#ports, wanted);
          this.#results.set(nameOf(wanted), result);
          chars += result?.json.length ?? 0;
        }
      });
    }
  }

  /** From the first call on, the launch has work of its own, and nothing more is read ahead. */
  resultOf(wanted: Wanted): SavedResult | undefined {
    this.#isWanted = true;
    if (this.#ports.clock.steadyNow() > this.#until) this.#results.clear();
    return this.#results.get(nameOf(wanted)) ?? savedResultOf(this.#ports, wanted);
  }
}

const nameOf = ({ runId, callId, key }: Wanted) => `${runId} ${callId} ${key}`;

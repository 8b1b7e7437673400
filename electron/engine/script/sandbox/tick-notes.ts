import type { ScriptNote } from '../contract.ts';
import { MAX_LOG_LINES, MAX_NOTE_LENGTH, MAX_PHASES, MAX_SWALLOWED_ERRORS } from '../limits.ts';

type Level = Extract<ScriptNote, { kind: 'log' }>['level'];

/** Collects what a script says, within bounds, so that a script that logs in a loop cannot flood the app. */
export class TickNotes {
  #notes: ScriptNote[] = [];
  #lines = 0;
  #swallowed = 0;
  readonly #warned = new Set<string>();
  readonly #phases = new Set<string>();

  log(level: Level, text: string): void {
    this.#lines += 1;
    if (this.#lines <= MAX_LOG_LINES) this.#notes.push({ kind: 'log', level, text: cut(text) });
    if (this.#lines !== MAX_LOG_LINES + 1) return;
    this.#notes.push({
      kind: 'log',
      level: 'warning',
      text: `The log reached its limit of ${MAX_LOG_LINES} lines. The rest is left out.`,
    });
  }

  /** Each warning is logged once, however many calls cause it. */
  readonly warn = (text: string): void => {
    const key = cut(text);
    if (this.#warned.has(key) || this.#lines > MAX_LOG_LINES) return;
    this.#warned.add(key);
    this.log('warning', text);
  };

  countPhase(title: string): void {
    if (this.#phases.size >= MAX_PHASES && !this.#phases.has(title)) {
      throw new RangeError(`The run reached its limit of ${MAX_PHASES} phases. Use a label to tell agents apart.`);
    }
    this.#phases.add(title);
  }

  enterPhase(title: string): void {
    const isNew = !this.#phases.has(title);
    this.countPhase(title);
    if (isNew || this.#notes.length < MAX_LOG_LINES) this.#notes.push({ kind: 'phase', title });
  }

  swallowed(label: string, message: string, requestId: number | undefined): void {
    this.#swallowed += 1;
    if (this.#swallowed > MAX_SWALLOWED_ERRORS)
      return this.warn(`Only the first ${MAX_SWALLOWED_ERRORS} failed items are listed.`);
    this.#notes.push({
      kind: 'swallowed',
      label,
      message: cut(message),
      ...(requestId !== undefined && { requestId }),
    });
  }

  take(): ScriptNote[] {
    return this.#notes.splice(0);
  }
}

export function cut(text: string): string {
  if (text.length <= MAX_NOTE_LENGTH) return text.toWellFormed();
  return `${text.slice(0, MAX_NOTE_LENGTH).toWellFormed()}… (${text.length - MAX_NOTE_LENGTH} more characters)`;
}

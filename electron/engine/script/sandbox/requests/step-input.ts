import { formatCount } from '../../../../../shared/format.ts';
import { isRecord } from '../../../../../shared/json.ts';
import { MAX_COMMAND_MS, MAX_NAME_LENGTH, MAX_NOTE_LENGTH, MAX_STEP_LIST, MAX_STEP_TEXT } from '../../limits.ts';
import { displayName } from './agent-options.ts';

/** All that shapes what a step gives. */
export type StepInput =
  | { step: 'files'; patterns: string[]; ignore: string[] }
  | { step: 'read'; path: string }
  | { step: 'fetch'; url: string }
  | { step: 'shell'; command: string; timeoutMs?: number }
  | { step: 'ask'; question: string; choices?: string[]; details?: string; unattended?: string }
  | { step: 'apply' }
  | { step: 'fail'; reason: string };

type Options = Record<string, unknown>;
type Reader = [options: string[], read: (first: unknown, options: Options) => StepInput];

const MAX_CHOICES = 20;
const MAX_PATH_LENGTH = 4096;

const READERS: Record<string, Reader> = {
  files: [
    ['ignore'],
    (patterns, { ignore }) => ({
      step: 'files',
      patterns: textList(patterns, 'its patterns'),
      ignore: textList(ignore ?? [], 'ignore'),
    }),
  ],
  read: [[], (path) => ({ step: 'read', path: text(path, 'its path', MAX_PATH_LENGTH) })],
  fetch: [[], (url) => ({ step: 'fetch', url: webAddress(url) })],
  shell: [
    ['timeoutMs'],
    (command, { timeoutMs }) => ({ step: 'shell', command: text(command, 'its command'), timeoutMs: delay(timeoutMs) }),
  ],
  ask: [['choices', 'details', 'unattended'], question],
  apply: [[], () => ({ step: 'apply' })],
  fail: [[], (reason) => ({ step: 'fail', reason: text(reason, 'its reason', Infinity).slice(0, MAX_NOTE_LENGTH) })],
};

/** Checks the arguments of `fanout[name]`. Nothing is passed over, since a step must do exactly what was written. */
export function readStep(name: string, first: unknown, second: unknown) {
  const reader = READERS[name];
  if (!reader) throw new TypeError('There is no such step.');
  const [own, read] = reader;
  try {
    const options = knownOptions(name === 'apply' ? first : second, [...own, 'label', 'phase']);
    return { input: read(first, options), label: displayName(options.label), phase: displayName(options.phase) };
  } catch (error) {
    if (error instanceof Error) error.message = `fanout.${name}() ${error.message}`;
    throw error;
  }
}

function knownOptions(given: unknown, names: string[]): Options {
  // A number is the index that `list.map(fanout.read)` passes.
  if (given === undefined || given === null || typeof given === 'number') return {};
  const known = `Its options are ${names.join(', ')}.`;
  if (!isRecord(given)) throw new TypeError(`needs its options in an object. ${known}`);
  const unknown = Object.keys(given).find((key) => !names.includes(key));
  if (unknown !== undefined) throw new TypeError(`has no option "${unknown}". ${known}`);
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
}

function text(value: unknown, what: string, maxLength = MAX_STEP_TEXT): string {
  if (typeof value !== 'string' || value.trim() === '' || value.includes('\0')) {
    const given = value === undefined || value === null ? 'nothing' : JSON.stringify(value).slice(0, 80);
    throw new TypeError(`needs ${what} as text that is not empty and holds no NUL, but was given ${given}.`);
  }
  if (value.length > maxLength) throw new RangeError(`limits ${what} to ${formatCount(maxLength)} characters.`);
  return value.toWellFormed();
}

function textList(value: unknown, what: string, maxItems = MAX_STEP_LIST, maxLength = MAX_PATH_LENGTH): string[] {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  if (items.length > maxItems) throw new RangeError(`limits ${what} to ${formatCount(maxItems)} items.`);
  return items.map((item) => text(item, what, maxLength));
}

function webAddress(value: unknown): string {
  const url = text(value, 'its URL');
  if (/^https?:$/.test(URL.parse(url)?.protocol ?? '')) return url;
  throw new TypeError(`needs a full http or https URL, but was given "${url.slice(0, 80)}".`);
}

function delay(value: unknown): number | undefined {
  if (value === undefined) return undefined;
  if (typeof value === 'number' && value > 0 && value <= MAX_COMMAND_MS) return Math.ceil(value);
  throw new RangeError(`needs timeoutMs as a number from 1 to ${formatCount(MAX_COMMAND_MS)}.`);
}

function question(asked: unknown, { choices, details, unattended }: Options): StepInput {
  if (choices !== undefined && !(Array.isArray(choices) && choices.length > 0))
    throw new TypeError('needs choices as a list that is not empty.');
  const offered = choices && [...new Set(textList(choices, 'choices', MAX_CHOICES, MAX_NAME_LENGTH))];
  const fallback = unattended === undefined ? undefined : text(unattended, 'unattended');
  if (fallback !== undefined && offered?.includes(fallback) === false)
    throw new TypeError('needs unattended to be one of its choices.');
  return {
    step: 'ask',
    question: text(asked, 'its question', MAX_NOTE_LENGTH),
    choices: offered,
    details: details === undefined || details === '' ? undefined : text(details, 'details'),
    unattended: fallback,
  };
}

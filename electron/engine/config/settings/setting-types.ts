import type { SettingRow } from '../../../../shared/protocol/setting.ts';
import { isTextList } from '../../../../shared/json.ts';

export interface SettingType<T> {
  kind: SettingRow['kind'];
  choices?: string[];
  /** Completes "must be …". */
  expected: string;
  /** Takes a JSON value or a variable's text. `undefined` if it is not of this type. */
  read(value: unknown): T | undefined;
}

const wordOf = (value: unknown) =>
  typeof value === 'object'
    ? ''
    : String(value as string)
        .trim()
        .toLowerCase();

export const flag: SettingType<boolean> = {
  kind: 'boolean',
  expected: 'true or false',
  read(value) {
    if (['true', '1', 'yes', 'on'].includes(wordOf(value))) return true;
    return ['false', '0', 'no', 'off'].includes(wordOf(value)) ? false : undefined;
  },
};

export const text: SettingType<string> = {
  kind: 'text',
  expected: 'text',
  read: (value) => (typeof value === 'string' && value.trim()) || undefined,
};

export const list: SettingType<string[]> = {
  kind: 'list',
  expected: 'a list of text',
  read: (value) => (isTextList(value) ? value.map((item) => item.trim()).filter(Boolean) : undefined),
};

/** In the sandbox on Linux, a command can't listen on a port below 1024, and the proxy has these two. */
const PROXY_PORTS = [1080, 3128];
const port = wholeNumber(1024, 65_535);

export const portList: SettingType<string[]> = {
  kind: 'list',
  expected: `a list of ports from 1024 to 65535, other than ${PROXY_PORTS.join(' and ')}`,
  read(value) {
    if (!Array.isArray(value)) return undefined;
    const ports = value.map((each) => port.read(each));
    return ports.every((each) => each !== undefined && !PROXY_PORTS.includes(each)) ? ports.map(String) : undefined;
  },
};

export const dollars = numberType('a number of dollars above 0', (value) => value > 0);

export function wholeNumber(min: number, max: number): SettingType<number> {
  return numberType(
    `a whole number from ${min} to ${max}`,
    (value) => Number.isInteger(value) && value >= min && value <= max,
  );
}

export function choice<const T extends string>(choices: readonly T[], aliases: Record<string, T> = {}): SettingType<T> {
  const byWord = new Map([...choices.map((name) => [name.toLowerCase(), name] as const), ...Object.entries(aliases)]);
  return {
    kind: 'choice',
    choices: [...choices],
    expected: `one of ${choices.join(', ')}`,
    read: (value) => byWord.get(wordOf(value)),
  };
}

function numberType(expected: string, isValid: (value: number) => boolean): SettingType<number> {
  return {
    kind: 'number',
    expected,
    read(value) {
      const number = Number(wordOf(value) || NaN);
      return Number.isFinite(number) && isValid(number) ? number : undefined;
    },
  };
}

import { tryJson } from '../../../shared/json.ts';

/** The JSON text of a script's `args`. Text that is a JSON object or array is parsed; other text stays text. */
export function argsToJson(value: unknown): string | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return JSON.stringify(value);
  return JSON.stringify(tryJson(value.trim()) ?? value);
}

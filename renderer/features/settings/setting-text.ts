import { Problem } from '../../../shared/problem.ts';
import type { SettingRow, SettingValue } from '../../../shared/protocol/setting.ts';

export function textOf(value: SettingValue): string {
  return Array.isArray(value) ? value.join('\n') : String(value ?? '');
}

/** An emptied field goes back to the inherited value. */
export function valueOf(kind: SettingRow['kind'], text: string): SettingValue {
  const trimmed = text.trim();
  if (!trimmed) return null;
  if (kind === 'list') return trimmed.split('\n').flatMap((line) => line.trim() || []);
  if (kind !== 'number') return trimmed;
  if (!Number.isFinite(Number(trimmed))) throw new Problem('bad-setting', `“${trimmed}” is not a number.`);
  return Number(trimmed);
}

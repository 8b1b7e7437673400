import { Problem } from '../../../../shared/problem.ts';
import { type SettingRow, SettingValue } from '../../../../shared/protocol/setting.ts';
import { isRecord, isTextList } from '../../../../shared/json.ts';
import { type Contribution, isRuleList } from './contributions.ts';
import { readJsonObject, writeJson } from '../files.ts';
import { ownSettingsFile, RANKS } from './layers.ts';
import type { Places } from '../places.ts';
import { priceLines } from './price-setting.ts';
import { ruleFault } from './rule-text.ts';
import { pathOf, SETTING_KEYS, type SettingKey, SETTINGS } from './setting-table.ts';
import type { Settings } from './settings-shape.ts';
import type { Resolved } from './settings.ts';

export function settingRows(resolved: Resolved): SettingRow[] {
  return SETTING_KEYS.map((key) => rowOf(key, resolved));
}

/** Changes one key of Fanout's own file and keeps the rest of it. `null` removes the key. */
export function writeSetting(places: Places, resolved: Resolved, name: string, given: SettingValue): void {
  const key = SETTING_KEYS.find((known) => known === name || pathOf(known).join('.') === name);
  if (!key)
    throw new Problem('unknown-setting', `There is no setting "${name}". The settings are ${SETTING_KEYS.join(', ')}.`);
  const { label, type } = SETTINGS[key];
  const { locked, source, value: before } = rowOf(key, resolved);
  // An empty allowlist would bar every model, which is never what clearing the box means.
  const clears = given === null || given === '' || (key === 'availableModels' && String(given).trim() === '');
  const value = clears ? undefined : type.read(given);
  if (!clears && locked) throw new Problem('locked', `${label} is set by ${source}. Change it there.`);
  if (!clears && value === undefined) throw new Problem('bad-setting', `${label} must be ${type.expected}.`);
  if (isRuleList(key) && isTextList(value)) refuseMistyped(value, isTextList(before) ? before : []);
  if (value === 'bypassPermissions' && key === 'mode' && resolved.settings.disableBypassPermissionsMode) {
    throw new Problem('locked', 'Bypass mode is turned off by disableBypassPermissionsMode. Choose another mode.');
  }
  const file = ownSettingsFile(places);
  const { data, fault } = readJsonObject(file);
  if (fault) throw new Problem('settings', `${fault} Mend it or delete it, then try again.`);
  writeJson(file, withValue(data, pathOf(key), value));
}

/** Only new rules are checked, so that old faults can be mended one at a time. */
function refuseMistyped(rules: string[], before: string[]): void {
  const faults = rules.flatMap((rule) => (before.includes(rule) ? [] : (ruleFault(rule)?.message ?? [])));
  if (faults.length > 0) throw new Problem('bad-setting', faults.join(' '));
}

function withValue(node: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const fields = isRecord(node) ? node : {};
  return { ...fields, [key]: withValue(fields[key], rest, value) };
}

function rowOf(key: SettingKey, { settings, deciding }: Resolved): SettingRow {
  const { group, label, help, type, fallback } = SETTINGS[key];
  const row = { key, group, label, help, kind: type.kind, ...(type.choices && { choices: type.choices }) };
  const contributions = deciding[key];
  const last = contributions.at(-1);
  const isReplaced = last?.rank === 'managed' && SETTINGS[key].managedReplaces;
  if (type.kind !== 'list' || isReplaced) {
    // A ceiling can always be lowered, wherever it was set.
    const locked = key !== 'maxEffortLevel' && last !== undefined && RANKS.indexOf(last.rank) > RANKS.indexOf('fanout');
    const value = SettingValue.parse(isReplaced ? settings[key] : (last?.value ?? fallback));
    return { ...row, value, source: last ? sourceName(last) : 'Default', locked };
  }
  const linesOf = (value: unknown) => (key === 'prices' ? priceLines(value as Settings['prices']) : value);
  const own = contributions.find(({ rank }) => rank === 'fanout');
  const inherited = contributions
    .filter((other) => other !== own)
    .flatMap((other) => [linesOf(other.value)].flat().map((item) => ({ value: String(item), source: other.source })));
  const locked = isRuleList(key) && settings.allowManagedPermissionRulesOnly;
  const source = [...new Set(contributions.map(sourceName))].join(', ') || (locked ? 'Managed settings' : 'Default');
  return { ...row, value: SettingValue.parse(linesOf(own?.value ?? fallback)), source, locked, inherited };
}

function sourceName({ rank, source }: Contribution): string {
  return rank === 'fanout' ? 'Fanout' : source;
}

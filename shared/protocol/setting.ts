import { z } from 'zod';

export const SettingValue = z.union([z.boolean(), z.number(), z.string(), z.array(z.string()), z.null()]);
export type SettingValue = z.infer<typeof SettingValue>;

export const SettingRow = z.object({
  key: z.string(),
  group: z.string(),
  label: z.string(),
  help: z.string(),
  kind: z.enum(['boolean', 'number', 'choice', 'text', 'list']),
  choices: z.array(z.string()).optional(),
  value: SettingValue,
  /** Where the value comes from, in words: "Default", "Fanout", a file or a variable. */
  source: z.string(),
  /** A source that outranks Fanout's own settings holds the value, so a change here would not count. */
  locked: z.boolean(),
  /** Lists merge: `value` is Fanout's own part, and these are the entries of the other sources. */
  inherited: z.array(z.object({ value: z.string(), source: z.string() })).optional(),
});
export type SettingRow = z.infer<typeof SettingRow>;

export const settingCommands = {
  'setting.list': { input: z.object({}), output: z.array(SettingRow) },
  /** `null` goes back to the inherited value. */
  'setting.set': { input: z.object({ key: z.string(), value: SettingValue }), output: z.array(SettingRow) },
} as const;

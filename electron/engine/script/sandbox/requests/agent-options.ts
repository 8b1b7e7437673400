import type { Effort } from '../../../../../shared/protocol/model.ts';
import type { AgentOptions } from '../../contract.ts';
import { isRecord, isTextList } from '../../../../../shared/json.ts';
import { MAX_DELAY_MS, MAX_NAME_LENGTH, MAX_STEP_TEXT } from '../../limits.ts';
import { modelName } from '../../model-name.ts';
import { usableSchema, type Warn } from '../../schema/schema-check.ts';
import { splitToolList } from '../../tool-list.ts';

// Spelt out, because loading the protocol's schemas would slow the start of every worker.
const EFFORTS: Effort[] = ['low', 'medium', 'high', 'xhigh', 'max'];

type Checked = AgentOptions & { phase?: string };
type Reader<T> = [expected: string, read: (value: unknown, warn: Warn) => T | undefined];

const READERS: { [Key in keyof Required<Checked>]: Reader<Checked[Key]> } = {
  label: ['text', displayName],
  phase: ['text', displayName],
  schema: ['a JSON Schema', usableSchema],
  model: ['a model name', (value) => modelName(word(value))],
  effort: [EFFORTS.join(', '), (value) => EFFORTS.find((effort) => effort === word(value)?.toLowerCase())],
  agentType: ["an agent type's name", word],
  isolation: ["'worktree'", isolation],
  stallMs: [
    'a number above 0',
    (value) => (typeof value === 'number' && value > 0 ? Math.min(value, MAX_DELAY_MS) : undefined),
  ],
  disallowedTools: ['a list', (value) => restriction('disallowedTools', value)],
  bashCommandClamp: ['a list', (value) => restriction('bashCommandClamp', value)],
  check: ['a command', checkCommand],
};

/** Drops an unknown key or a bad value with a warning. An unusable schema or restriction throws. */
export function readAgentOptions(given: unknown, warn: Warn): Checked {
  if (given === undefined || given === null) return {};
  if (!isRecord(given)) {
    warn('Ignored the second argument of agent(), which is not an object of options.');
    return {};
  }
  const options: Checked = {};
  for (const [key, value] of Object.entries(given)) {
    // `schema: wanted && SCHEMA` asks for none.
    if (value === null || ((key === 'schema' || key === 'check') && !value)) continue;
    if (!isOption(key)) {
      warn(`Ignored the unknown agent() option "${key}". The options are ${Object.keys(READERS).join(', ')}.`);
      continue;
    }
    const [expected, read] = READERS[key];
    const checked = read(value, warn);
    if (checked === undefined)
      warn(`Ignored the agent() option ${key}: ${JSON.stringify(value)}. Expected ${expected}.`);
    else Object.assign(options, { [key]: checked });
  }
  return options;
}

export function displayName(value: unknown): string | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  return String(value).slice(0, MAX_NAME_LENGTH).toWellFormed() || undefined;
}

function isOption(key: string): key is keyof Checked {
  return Object.hasOwn(READERS, key);
}

function word(value: unknown): string | undefined {
  return (typeof value === 'string' && value.trim()) || undefined;
}

function isolation(value: unknown): 'worktree' | undefined {
  if (value === 'remote') throw new Error("isolation: 'remote' is not available. Use 'worktree'.");
  return word(value)?.toLowerCase() === 'worktree' ? 'worktree' : undefined;
}

function checkCommand(value: unknown): string {
  const command = word(value);
  if (command !== undefined && !command.includes('\0') && command.length <= MAX_STEP_TEXT)
    return command.toWellFormed();
  throw new TypeError('The agent() option check must be one command, as text. Ignoring it would pass unchecked work.');
}

function restriction(key: string, value: unknown): string[] {
  const rules = typeof value === 'string' ? splitToolList(value) : value;
  const refusal = (expected: string) =>
    new TypeError(`The agent() option ${key} must ${expected}. Ignoring it would widen the agent's access.`);
  if (!isTextList(rules)) throw refusal('be a list of text');
  if (key === 'disallowedTools' && rules.includes('*')) throw refusal("name each tool, not '*'");
  const unclosed = rules.find((rule) => rule.includes('(') && !rule.trimEnd().endsWith(')'));
  if (unclosed) throw refusal(`close each bracket, as in ${unclosed})`);
  if (key === 'bashCommandClamp' && !rules.every((rule) => /^Bash\(.+\)$/s.test(rule)))
    throw refusal('hold only Bash(…) rules');
  return rules;
}

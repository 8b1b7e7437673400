import { z } from 'zod';
import { formatCount } from './format.ts';
import { isNearMiss } from './near-miss.ts';
import { Problem } from './problem.ts';

const MAX_FAULTS = 10;
const MAX_NAME_LENGTH = 80;

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
};

/** What a caller gave, parsed. Throws a `Problem` that says what to mend, as in "Check the options. maxCost must be a number." */
export function checked<Value>(schema: z.ZodType<Value>, value: unknown, what: string): Value {
  const { data, error } = schema.safeParse(value, PLAIN_WORDS);
  if (error) throw new Problem('bad-input', `Check ${what}. ${faultsText(error)}`);
  return data;
}

/** Options for a parse whose error goes to `faultsText`. No message quotes a value, which may be a key. */
export const PLAIN_WORDS = { error: describe };

/** One sentence for each fault. A schema's own message either continues the field's name, or begins with a capital. */
export function faultsText({ issues }: z.ZodError, within: string[] = []): string {
  const sentences = issues.slice(0, MAX_FAULTS).map(({ path, message }) => {
    const name = z.core.toDotPath([...within, ...path]).slice(0, MAX_NAME_LENGTH);
    return /^[A-Z].*\.$/.test(message) ? message : `${name || 'It'} ${message}.`;
  });
  const others = issues.length - sentences.length;
  return [...sentences, ...(others > 0 ? [`There are ${formatCount(others)} more faults.`] : [])].join(' ');
}

function describe(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      if (issue.input === undefined) return 'is missing';
      return `must be ${TYPE_NAMES[issue.expected] ?? 'left out'}`;
    case 'invalid_value':
      return oneOf(issue.values);
    case 'too_small':
      return bound(issue.origin, issue.inclusive === false ? 'more than' : 'at least', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.inclusive === false ? 'less than' : 'at most', issue.maximum);
    case 'unrecognized_keys':
      return unknownKeys(issue.keys, issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : []);
    case 'invalid_union':
      return Array.isArray(issue.options) ? oneOf(issue.options) : 'has none of the forms that it may take';
    case 'invalid_format':
      return issue.format === 'url' ? 'must be a URL' : 'is not in the form that it must take';
    default:
      return 'is not valid';
  }
}

const oneOf = (values: unknown[]) => `must be ${values.length > 1 ? 'one of ' : ''}${values.map(String).join(', ')}`;

function bound(origin: string, relation: string, limit: number | bigint): string {
  const count = formatCount(Number(limit));
  if (origin !== 'string' && origin !== 'array') return `must be ${relation} ${count}`;
  if (relation === 'at least' && limit === 1) return 'must not be empty';
  return `must have ${relation} ${count} ${origin === 'string' ? 'characters' : 'items'}`;
}

function unknownKeys(keys: string[], known: string[]): string {
  const sentences = keys.slice(0, MAX_FAULTS).map((key) => {
    const near = known.find((name) => isNearMiss(key, [name]));
    return `There is no ${JSON.stringify(key.slice(0, MAX_NAME_LENGTH))}${near ? `: write ${near}` : ''}.`;
  });
  return sentences.join(' ');
}

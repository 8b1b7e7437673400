import type { JsonSchema } from '../contract.ts';
import { isRecord, isTextList } from '../../../../shared/json.ts';
import { MAX_SCHEMA_DEPTH } from '../limits.ts';

export type Warn = (text: string) => void;

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null'];
const ONE_SCHEMA = new Set([
  'items',
  'additionalItems',
  'unevaluatedItems',
  'contains',
  'additionalProperties',
  'unevaluatedProperties',
  'propertyNames',
  'not',
  'if',
  'then',
  'else',
]);
const SCHEMA_LIST = new Set(['items', 'prefixItems', 'allOf', 'anyOf', 'oneOf']);
export const SCHEMA_MAP = new Set([
  'properties',
  'patternProperties',
  '$defs',
  'definitions',
  'dependentSchemas',
  'dependencies',
]);
const BOUNDS = [
  ['minimum', 'maximum', 'number'],
  ['minimum', 'maximum', 'integer'],
  ['minLength', 'maxLength', 'string'],
  ['minItems', 'maxItems', 'array'],
  ['minProperties', 'maxProperties', 'object'],
] as const;

type Rule = [keywords: string[], expected: string, isValid: (value: unknown) => boolean];
const RULES: Rule[] = [
  [
    ['type'],
    `one of ${TYPES.join(', ')}`,
    (value) =>
      listOf(value).length > 0 && listOf(value).every((type) => typeof type === 'string' && TYPES.includes(type)),
  ],
  [['required'], 'a list of property names', isTextList],
  [['enum'], 'a list that is not empty', (value) => Array.isArray(value) && value.length > 0],
  [['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'], 'a number', (value) => typeof value === 'number'],
  [['multipleOf'], 'a number above 0', (value) => typeof value === 'number' && value > 0],
  [
    ['minLength', 'maxLength', 'minItems', 'maxItems', 'minProperties', 'maxProperties', 'minContains', 'maxContains'],
    'a whole number, 0 or more',
    (value) => Number.isInteger(value) && Number(value) >= 0,
  ],
  [['pattern'], 'a valid regular expression', isPattern],
  [
    ['uniqueItems', 'nullable', 'readOnly', 'writeOnly', 'deprecated'],
    'true or false',
    (value) => typeof value === 'boolean',
  ],
  [
    [
      'title',
      'description',
      'format',
      '$ref',
      '$schema',
      '$id',
      '$anchor',
      '$comment',
      'contentEncoding',
      'contentMediaType',
    ],
    'text',
    (value) => typeof value === 'string',
  ],
  [['dependentRequired'], 'an object of lists', (value) => isRecord(value) && Object.values(value).every(isTextList)],
  [['const', 'default', 'examples'], 'any value', () => true],
];
const RULE_OF = new Map(RULES.flatMap((rule) => rule[0].map((keyword) => [keyword, rule] as const)));

interface Walk {
  warn: Warn;
  refs: string[];
}

/** The schema in standard JSON Schema, without unknown keywords. Throws, naming the fault, if no answer could meet it. */
export function usableSchema(schema: unknown, warn: Warn): JsonSchema {
  if (!isRecord(schema))
    throw new TypeError('The schema is not an object: give a JSON Schema such as { type: "object", properties }.');
  refuseDeepNesting(schema);
  const walk: Walk = { warn, refs: [] };
  const cleaned = cleanObject(schema, 'schema', walk);
  if (schema.type !== 'object')
    throw new TypeError('The schema must have type "object" at its root. Wrap any other value in a property.');
  const root = { ...cleaned, type: 'object' };
  const lost = walk.refs.find((ref) => resolveRef(root, ref) === undefined);
  if (lost !== undefined) throw invalid(`$ref "${lost}"`, 'a pointer into this schema, such as "#/$defs/item"');
  refuseContradictions(root, 'schema');
  return root;
}

/** Counts every object and list, those in `const` and `default` too, one level at a time so that it needs no stack. */
function refuseDeepNesting(schema: object): void {
  let level = [schema];
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > MAX_SCHEMA_DEPTH)
      throw new RangeError(
        `The schema is nested over the limit of ${MAX_SCHEMA_DEPTH} levels. Flatten it, or use $ref.`,
      );
    level = level.flatMap(Object.values).filter((value) => typeof value === 'object' && value !== null);
  }
}

/** What a local `$ref` points to. */
export function resolveRef(root: JsonSchema, ref: string): unknown {
  if (ref !== '#' && !ref.startsWith('#/')) return undefined;
  let node: unknown = root;
  for (const part of ref.split('/').slice(1)) {
    const key = decodeURIComponent(part).replaceAll('~1', '/').replaceAll('~0', '~');
    node = typeof node === 'object' && node !== null && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined;
  }
  return node;
}

export function listOf(value: unknown): unknown[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}

export function fitsType(value: unknown, type: unknown): boolean {
  const own = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return (
    type === undefined || listOf(type).some((name) => name === own || (name === 'integer' && Number.isInteger(value)))
  );
}

function clean(node: unknown, at: string, walk: Walk): unknown {
  if (typeof node === 'boolean') return node;
  if (!isRecord(node)) throw invalid(at, 'a schema, such as { type: "string" }');
  return cleanObject(node, at, walk);
}

function cleanObject(node: JsonSchema, at: string, walk: Walk): JsonSchema {
  const kept: JsonSchema = {};
  for (const [keyword, value] of Object.entries(node)) {
    const cleaned = cleanKeyword(keyword, value, `${at}.${keyword}`, walk);
    if (cleaned === undefined) walk.warn(`Ignored ${at}.${keyword}, which is not a JSON Schema keyword.`);
    else kept[keyword] = cleaned;
  }
  if (typeof kept.$ref === 'string') walk.refs.push(kept.$ref);
  // Providers refuse OpenAPI's `nullable`, and a `$schema` of another draft.
  const { nullable, $schema: _draft, ...standard } = kept;
  if (nullable && standard.type) standard.type = [...new Set([...listOf(standard.type), 'null'])];
  return standard;
}

function cleanKeyword(keyword: string, value: unknown, at: string, walk: Walk): unknown {
  if (SCHEMA_LIST.has(keyword) && Array.isArray(value))
    return value.map((item, index) => clean(item, `${at}[${index}]`, walk));
  if (ONE_SCHEMA.has(keyword)) return clean(value, at, walk);
  if (SCHEMA_LIST.has(keyword)) throw invalid(at, 'a list of schemas');
  if (SCHEMA_MAP.has(keyword)) {
    if (!isRecord(value)) throw invalid(at, 'an object of schemas');
    if (keyword === 'patternProperties' && !Object.keys(value).every(isPattern))
      throw invalid(at, 'keyed by valid regular expressions');
    const cleanEntry = (name: string, item: unknown) =>
      keyword === 'dependencies' && isTextList(item) ? item : clean(item, `${at}.${name}`, walk);
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, cleanEntry(name, item)]));
  }
  const rule = RULE_OF.get(keyword);
  if (!rule) return undefined;
  const [, expected, isValid] = rule;
  if (!isValid(value)) throw invalid(at, expected);
  return value;
}

/** Checks only the parts that every answer must satisfy. A branch of `anyOf` or `not` may be impossible on purpose. */
function refuseContradictions(node: unknown, at: string): void {
  if (!isRecord(node)) return;
  const properties = isRecord(node.properties) ? node.properties : {};
  const fault = contradiction(node, properties);
  if (fault) throw new TypeError(`The schema contradicts itself at ${at}: ${fault}.`);
  for (const [name, child] of Object.entries(properties)) refuseContradictions(child, `${at}.properties.${name}`);
  for (const keyword of ['items', 'allOf']) {
    for (const child of listOf(node[keyword])) refuseContradictions(child, `${at}.${keyword}`);
  }
}

function contradiction(node: JsonSchema, properties: JsonSchema): string | undefined {
  // `minimum: 2, maximum: 1` rules out only numbers, so it is a contradiction only if no other type is allowed.
  const isOnly = (type: string) => listOf(node.type).join() === type;
  if (isOnly('object') && node.additionalProperties === false && !node.patternProperties && isTextList(node.required)) {
    const barred = node.required.find((name) => !Object.hasOwn(properties, name));
    if (barred !== undefined)
      return `"${barred}" is required, but is not in properties and additionalProperties is false`;
  }
  const crossed = BOUNDS.find(([low, high, type]) => isOnly(type) && Number(node[low]) > Number(node[high]));
  if (crossed) return `${crossed[0]} is greater than ${crossed[1]}`;
  if (Array.isArray(node.enum) && !node.enum.some((value) => fitsType(value, node.type))) {
    return `no value of enum has type ${JSON.stringify(node.type)}`;
  }
  if ('const' in node && !fitsType(node.const, node.type))
    return `const does not have type ${JSON.stringify(node.type)}`;
  return undefined;
}

function isPattern(value: unknown): boolean {
  try {
    return typeof value === 'string' && new RegExp(value, 'u').unicode;
  } catch {
    return false;
  }
}

function invalid(at: string, expected: string): TypeError {
  return new TypeError(`The schema is invalid: ${at} must be ${expected}.`);
}

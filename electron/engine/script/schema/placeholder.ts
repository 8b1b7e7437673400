import type { JsonSchema } from '../contract.ts';
import { isRecord, isTextList } from '../../../../shared/json.ts';
import { fitsType, listOf, resolveRef } from './schema-check.ts';

/** Past this depth, or this many values, only required fields and items are generated. */
const FULL_DEPTH = 6;
const FULL_VALUES = 2000;
const MAX_DEPTH = 24;
const MAX_VALUES = 20_000;
const MAX_TEXT_LENGTH = 10_000;

interface Making {
  root: JsonSchema;
  listLength: number;
  saysYes: () => boolean;
  values: number;
}

/** `position` holds the indexes of the lists above, so that items differ and a script's deduplication keeps them. */
interface Spot {
  name: string;
  depth: number;
  position: number[];
}

/** A rehearsal's stand-in for an agent's answer. It meets the schema, patterns aside, and its text says what it is. */
export function placeholderFor(schema: JsonSchema | undefined, listLength: number, saysYes = () => true): unknown {
  if (!schema) return 'Placeholder answer: no model was asked.';
  return make(
    { type: 'object', ...schema },
    { name: 'value', depth: 0, position: [] },
    { root: schema, listLength, saysYes, values: 0 },
  );
}

function make(node: unknown, spot: Spot, making: Making): unknown {
  making.values += 1;
  if (spot.depth > MAX_DEPTH || making.values > MAX_VALUES) return null;
  const schema = flatten(node, making.root);
  const isFull = spot.depth < FULL_DEPTH && making.values < FULL_VALUES;
  if ('const' in schema) return schema.const;
  if (Array.isArray(schema.enum)) {
    const choices = schema.enum.filter((value) => fitsType(value, schema.type));
    if (choices.length === 2 && !schema.distinct) return choices[making.saysYes() ? 0 : 1];
    return choices[schema.distinct ? (spot.position.at(-1) ?? 0) % choices.length : 0] ?? null;
  }
  switch (typeOf(schema)) {
    case 'object':
      return makeObject(schema, spot, making, isFull);
    case 'array':
      return makeList(schema, spot, making, isFull);
    case 'number':
      return makeNumber(schema, spot, false);
    case 'integer':
      return makeNumber(schema, spot, true);
    case 'boolean':
      return making.saysYes();
    case 'null':
      return null;
    default:
      return makeText(schema, spot);
  }
}

/** Folds `$ref`, `allOf` and the first alternative into one schema. */
function flatten(node: unknown, root: JsonSchema, followed = new Set<unknown>()): JsonSchema {
  if (!isRecord(node) || followed.has(node)) return {};
  followed.add(node);
  const target = typeof node.$ref === 'string' ? resolveRef(root, node.$ref) : undefined;
  const parts = [target, ...listOf(node.allOf), listOf(node.anyOf ?? node.oneOf)[0]].filter(isRecord);
  return parts.reduce<JsonSchema>((merged, part) => {
    const next = flatten(part, root, followed);
    const properties = (merged.properties ?? next.properties) && Object.assign({}, merged.properties, next.properties);
    return { ...next, ...merged, properties, required: [...listOf(merged.required), ...listOf(next.required)] };
  }, node);
}

function typeOf(schema: JsonSchema): unknown {
  const types = listOf(schema.type);
  if (types.length > 0) return types.find((type) => type !== 'null') ?? 'null';
  if (schema.properties) return 'object';
  if (schema.items) return 'array';
  return 'minimum' in schema || 'maximum' in schema ? 'number' : 'string';
}

function makeObject(schema: JsonSchema, spot: Spot, making: Making, isFull: boolean): unknown {
  const properties = isRecord(schema.properties) ? schema.properties : {};
  const optional = isFull ? Object.keys(properties).filter((name) => properties[name] !== false) : [];
  const names = new Set([...optional, ...(isTextList(schema.required) ? schema.required : [])]);
  const valueOf = (name: string) =>
    make(properties[name] ?? schema.additionalProperties, { ...spot, name, depth: spot.depth + 1 }, making);
  return Object.fromEntries([...names].map((name) => [name, valueOf(name)]));
}

function makeList(schema: JsonSchema, spot: Spot, making: Making, isFull: boolean): unknown[] {
  const tuple = [schema.prefixItems, schema.items].find(Array.isArray);
  const item = { ...flatten(schema.items, making.root), distinct: schema.uniqueItems };
  const choices = 'enum' in item && item.distinct ? listOf(item.enum).length : Infinity;
  const wanted = Math.min(tuple?.length ?? (isFull ? making.listLength : 0), choices);
  const length = Math.min(
    Math.max(wanted, Number(schema.minItems ?? 0)),
    Number(schema.maxItems ?? Infinity),
    FULL_VALUES,
  );
  return Array.from({ length }, (_, index) =>
    make(tuple?.[index] ?? item, { ...spot, depth: spot.depth + 1, position: [...spot.position, index] }, making),
  );
}

function makeNumber(schema: JsonSchema, spot: Spot, isWhole: boolean): number {
  const above = Number(schema.exclusiveMinimum ?? -Infinity);
  const below = Number(schema.exclusiveMaximum ?? Infinity);
  const low = Math.max(Number(schema.minimum ?? -Infinity), above);
  const high = Math.min(Number(schema.maximum ?? Infinity), below);
  const step = Number(schema.multipleOf ?? 1);
  const firstStep = Math.ceil(low / step) * step;
  const lastStep = Math.floor(high / step) * step;
  const candidates = [
    ((spot.position.at(-1) ?? 0) + 1) * step,
    firstStep,
    firstStep + step,
    lastStep,
    lastStep - step,
    (low + high) / 2,
  ];
  const fits = (value: number) =>
    value >= low && value <= high && value > above && value < below && (!isWhole || Number.isInteger(value));
  return (candidates.find(fits) ?? 0) + 0;
}

function makeText(schema: JsonSchema, { name, position }: Spot): string {
  const number = position.map((index) => index + 1).join('.');
  const isAddress = schema.format === 'uri' || /urls?$/i.test(name);
  const text = isAddress ? `https://placeholder.invalid/${number}` : `placeholder ${name} ${number}`.trim();
  const padded = text.padEnd(Math.min(Number(schema.minLength ?? 0), MAX_TEXT_LENGTH), '.');
  const maxLength = Number(schema.maxLength ?? Infinity);
  return padded.length <= maxLength ? padded : `${number}${padded}`.slice(0, maxLength);
}

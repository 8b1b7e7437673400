import type { JsonSchema } from './contract.ts';
import { isRecord } from './json.ts';
import { fitsType, listOf, resolveRef } from './schema-check.ts';

/** Also ends a loop of `$ref`s. */
const MAX_DEPTH = 4;

/**
 * Models often send a tool's list, object, number or boolean as JSON text. A top-level field that cannot be text is
 * parsed, which spares a paid retry, and the agent where the model does it every time.
 */
export function unquoteFields(schema: JsonSchema, answer: unknown): unknown {
  const { properties } = schema;
  if (!isRecord(answer) || !isRecord(properties)) return answer;
  const unquote = (field: unknown, value: unknown) => {
    if (typeof value !== 'string' || admits(schema, field, value)) return value;
    const parsed = jsonIn(value);
    return parsed !== null && admits(schema, field, parsed) ? parsed : value;
  };
  return Object.fromEntries(Object.entries(answer).map(([name, value]) => [name, unquote(properties[name], value)]));
}

/** By type alone. */
function admits(root: JsonSchema, node: unknown, value: unknown, depth = 0): boolean {
  if (!isRecord(node) || depth > MAX_DEPTH) return true;
  const branches = typeof node.$ref === 'string' ? [resolveRef(root, node.$ref)] : listOf(node.anyOf ?? node.oneOf);
  const inBranch = branches.length === 0 || branches.some((branch) => admits(root, branch, value, depth + 1));
  return inBranch && fitsType(value, node.type);
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

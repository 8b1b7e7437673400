import type { JsonSchema } from '../contract.ts';
import { isRecord, tryJson } from '../../../../shared/json.ts';
import { fitsType, listOf, resolveRef } from './schema-check.ts';

/** A limit on depth, which also stops a loop of `$ref`s. */
const MAX_DEPTH = 4;
const KINDS = ['type', 'enum', 'const', '$ref', 'anyOf', 'oneOf', 'allOf'];

/**
 * Models often send a tool's list, object, number or boolean as JSON text. Parsing a top-level field that allows what
 * the text holds spares a paid retry. As in Claude Code, a number or boolean stays text where text is asked for too.
 */
export function unquoteFields(schema: JsonSchema, answer: unknown): unknown {
  const { properties } = schema;
  if (!isRecord(answer) || !isRecord(properties)) return answer;
  const unquote = (field: unknown, value: unknown) => {
    if (typeof value !== 'string' || !isRecord(field)) return value;
    const isTextAskedFor = admits(schema, field, value) && KINDS.some((keyword) => keyword in field);
    if (isTextAskedFor && !/^\s*[[{]/.test(value)) return value;
    const parsed = tryJson(value) ?? null;
    return parsed !== null && admits(schema, field, parsed) ? parsed : value;
  };
  return Object.fromEntries(Object.entries(answer).map(([name, value]) => [name, unquote(properties[name], value)]));
}

/** Compares types only, and ignores every other keyword. */
function admits(root: JsonSchema, node: unknown, value: unknown, depth = 0): boolean {
  if (!isRecord(node) || depth > MAX_DEPTH) return true;
  const branches = typeof node.$ref === 'string' ? [resolveRef(root, node.$ref)] : listOf(node.anyOf ?? node.oneOf);
  const inBranch = branches.length === 0 || branches.some((branch) => admits(root, branch, value, depth + 1));
  const listed = 'const' in node ? [node.const] : listOf(node.enum);
  const isListed = listed.length === 0 || listed.some((item) => typeof item === typeof value);
  return (
    inBranch &&
    isListed &&
    fitsType(value, node.type) &&
    listOf(node.allOf).every((part) => admits(root, part, value, depth + 1))
  );
}

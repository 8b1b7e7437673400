import type { AnyNode, ObjectExpression } from 'acorn';
import type { WorkflowMeta } from '../../../../shared/protocol/workflow.ts';
import { isRecord, isTextList } from '../../../../shared/json.ts';
import { ScriptFault } from '../script-fault.ts';

/** Reads `export const meta = {…}` without running anything. */
export function readMeta(statement: AnyNode | undefined): WorkflowMeta {
  return metaOf(metaLiteral(statement));
}

export function metaOf(literal: ObjectExpression): WorkflowMeta {
  const fields = objectValue(literal);
  const required = (key: string): string => {
    const value = fields[key];
    if (typeof value === 'string' && value.trim()) return value.trim();
    throw new ScriptFault(`meta.${key} must be text that is not empty.`, literal.start);
  };
  return {
    name: required('name'),
    description: required('description'),
    ...(typeof fields.whenToUse === 'string' && { whenToUse: fields.whenToUse }),
    ...(isTextList(fields.permissions) && { permissions: fields.permissions.map((rule) => rule.trim()) }),
    phases: Array.isArray(fields.phases) ? fields.phases.flatMap(readPhase) : [],
  };
}

function metaLiteral(statement: AnyNode | undefined): ObjectExpression {
  const declaration = statement?.type === 'ExportNamedDeclaration' ? statement.declaration : undefined;
  const isConst = declaration?.type === 'VariableDeclaration' && declaration.kind === 'const';
  const [first, second] = isConst ? declaration.declarations : [];
  if (first?.id.type !== 'Identifier' || first.id.name !== 'meta' || !first.init) {
    const message = "A script's first statement must be `export const meta = { name, description }`.";
    throw new ScriptFault(message, statement?.start ?? 0);
  }
  if (second) throw new ScriptFault('A script exports only meta. Declare this in its own statement.', second.start);
  if (first.init.type !== 'ObjectExpression') throw computed(first.init);
  return first.init;
}

function readPhase(entry: unknown): WorkflowMeta['phases'] {
  if (typeof entry === 'string') return [{ title: entry }];
  if (!isRecord(entry) || typeof entry.title !== 'string') return [];
  const { title, detail, model } = entry;
  return [{ title, ...(typeof detail === 'string' && { detail }), ...(typeof model === 'string' && { model }) }];
}

function objectValue(node: ObjectExpression): Record<string, unknown> {
  return Object.fromEntries(
    node.properties.map((property) => {
      if (property.type !== 'Property' || property.computed) throw computed(property);
      const key = property.key.type === 'Identifier' ? property.key.name : String(literalValue(property.key));
      return [key, literalValue(property.value)];
    }),
  );
}

function literalValue(node: AnyNode): unknown {
  if (node.type === 'Literal') return node.value;
  if (node.type === 'ObjectExpression') return objectValue(node);
  if (node.type === 'ArrayExpression') return node.elements.map((element) => element && literalValue(element));
  if (node.type === 'TemplateLiteral' && node.expressions.length === 0) return node.quasis[0]?.value.cooked;
  if (node.type === 'UnaryExpression' && node.argument.type === 'Literal') {
    if (node.operator === '-') return -Number(node.argument.value);
    // Minifiers write true and false as !0 and !1.
    if (node.operator === '!') return !node.argument.value;
  }
  throw computed(node);
}

function computed(node: AnyNode): ScriptFault {
  return new ScriptFault('meta must be a pure literal: no variables, calls, spreads, + or ${…}.', node.start);
}

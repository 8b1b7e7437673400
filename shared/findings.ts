import { isRecord } from './json.ts';
import { literal } from './result-markdown.ts';

/** The worst first. */
export const SEVERITIES = ['high', 'medium', 'low'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding {
  /** Empty where it names none. */
  file: string;
  line: number | null;
  severity: Severity;
  message: string;
  /** Whatever else the script put in it. */
  fields: Record<string, unknown>;
}

/** A failed agent leaves a `null` in the list, and a list of agents' lists is easily left unflattened. */
function itemsOf(result: unknown): unknown[] | null {
  if (!isRecord(result) || !Array.isArray(result.findings)) return null;
  return result.findings.flat().filter((item) => item !== null);
}

function toFinding(item: unknown): Finding {
  const { file, line, severity, message, ...fields } = isRecord(item) ? item : { message: item };
  const word = typeof severity === 'string' ? severity.trim().toLowerCase() : '';
  const known = SEVERITIES.find((each) => each === word);
  const number = typeof line === 'string' ? Number.parseInt(line) : line;
  return {
    file: typeof file === 'string' ? file : '',
    line: typeof number === 'number' && Number.isSafeInteger(number) && number > 0 ? number : null,
    // An unknown word may be "critical", which must not slip past --fail-on.
    severity: known ?? 'high',
    message: typeof message === 'string' ? message : JSON.stringify(message ?? fields),
    fields: known || severity === undefined ? fields : { ...fields, statedSeverity: severity },
  };
}

/** A result's `findings`, read as leniently as can be. `null` if it has no such list. */
export const findingsOf = (result: unknown): Finding[] | null => itemsOf(result)?.map(toFinding) ?? null;

/** Parts a result into the findings for a table and the rest. A list of another shape stays in the rest, as data. */
export function splitFindings(result: unknown): { findings: Finding[]; rest: unknown } {
  const items = itemsOf(result) ?? [];
  const fits = (item: unknown) => isRecord(item) && typeof item.message === 'string' && 'severity' in item;
  if (!isRecord(result) || items.length === 0 || !items.every(fits)) return { findings: [], rest: result };
  const { findings: _findings, ...rest } = result;
  return { findings: items.map(toFinding), rest: Object.keys(rest).length > 0 ? rest : undefined };
}

export const rankOf = (severity: Severity): number => SEVERITIES.indexOf(severity);

export const placeText = ({ file, line }: Finding): string => (line === null ? file : `${file}:${line}`);

export const fieldLines = ({ fields }: Finding): string[] =>
  Object.entries(fields).map(([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);

export function findingsMarkdown(findings: Finding[]): string {
  const hasFields = findings.some(({ fields }) => Object.keys(fields).length > 0);
  const head = ['Severity', 'Where', 'Finding', ...(hasFields ? ['Details'] : [])];
  const rows = findings
    .toSorted((a, b) => rankOf(a.severity) - rankOf(b.severity))
    .map((each) => [each.severity, placeText(each), each.message, fieldLines(each).join('; ')])
    .map((cells) => cells.slice(0, head.length).map(literal));
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

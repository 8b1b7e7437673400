import { isRecord } from './json.ts';

/** Deeper data reads better as JSON than as headings. */
const MAX_DEPTH = 4;
const MAX_COLUMNS = 4;
const MAX_CELL_LENGTH = 60;
const MAX_INLINE_LENGTH = 240;
const TITLE_KEYS = ['title', 'name', 'label', 'claim', 'file', 'path'];

type Fields = Record<string, unknown>;

/** One line of Markdown that shows `text` as it is. */
export function literal(text: string): string {
  return text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/[\\`*_[\]<>|&~#]|^[-+=]|(?<=^\d+)[.)](?= |$)/g, '\\$&');
}

/** Text of any length as it is. Indented text is probably code, which only a fence keeps in shape. */
function literalBlock(text: string): string {
  if (/^[ \t]+\S/m.test(text)) {
    const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
    const fence = '`'.repeat(longest + 1);
    return `${fence}\n${text}\n${fence}`;
  }
  const paragraphs = text.trim().split(/\n\s*\n/);
  return paragraphs.map((paragraph) => paragraph.split('\n').map(literal).join('  \n')).join('\n\n');
}

/** The value in one short line, or `null` if it needs a block. */
function inline(value: unknown, maxLength = MAX_INLINE_LENGTH): string | null {
  if (value === null || value === undefined) return 'none';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string') return value.length <= maxLength && !value.includes('\n') ? literal(value) : null;
  return Object.keys(value).length === 0 ? 'none' : null;
}

function keyTitle(key: string): string {
  if (!/^[a-z]+([A-Z_][a-z]+)*$/.test(key)) return literal(key);
  const words = key.replace(/_|(?=[A-Z])/g, ' ').toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function heading(depth: number, text: string): string {
  return `${'#'.repeat(Math.min(6, depth + 3))} ${text}`;
}

function table(items: unknown[]): string | null {
  if (!items.every(isRecord)) return null;
  const keys = [...new Set(items.flatMap((item) => Object.keys(item)))];
  if (keys.length === 0 || keys.length > MAX_COLUMNS) return null;
  const rows = items.map((item) =>
    keys.map((key) => (Object.hasOwn(item, key) ? inline(item[key], MAX_CELL_LENGTH) : '')),
  );
  if (rows.some((cells) => cells.includes(null))) return null;
  return [keys.map(keyTitle), keys.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function listItem(item: unknown, index: number, depth: number): string {
  if (isRecord(item)) {
    const key = TITLE_KEYS.find((name) => typeof item[name] === 'string' && inline(item[name]));
    if (key) {
      const { [key]: title, ...rest } = item;
      return `${heading(depth, `${index + 1}. ${inline(title)}`)}\n\n${fields(rest, depth + 1)}`;
    }
  }
  return `${heading(depth, `Item ${index + 1}`)}\n\n${block(item, depth + 1)}`;
}

function list(items: unknown[], depth: number): string {
  const lines = items.map((item) => inline(item));
  if (!lines.includes(null)) return lines.map((line) => `- ${line}`).join('\n');
  return table(items) ?? items.map((item, index) => listItem(item, index, depth)).join('\n\n');
}

function fields(value: Fields, depth: number): string {
  const facts: string[] = [];
  const sections: string[] = [];
  for (const [key, item] of Object.entries(value)) {
    const line = inline(item);
    const count = Array.isArray(item) ? ` (${item.length})` : '';
    if (line === null) sections.push(`${heading(depth, keyTitle(key) + count)}\n\n${block(item, depth + 1)}`);
    else facts.push(`- **${keyTitle(key)}:** ${line}`);
  }
  return [facts.join('\n'), ...sections].filter(Boolean).join('\n\n');
}

function block(value: unknown, depth: number): string {
  if (typeof value === 'string') return depth === 0 ? value : literalBlock(value);
  const line = inline(value);
  if (line !== null) return line;
  // No line of JSON text starts with a backtick, so nothing in it can close the fence.
  if (depth >= MAX_DEPTH) return `\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\``;
  return isRecord(value) ? fields(value, depth) : list(Array.isArray(value) ? value : [], depth);
}

/** A script's return value as a report. Text, or a `report` field, is Markdown already; data becomes lists and tables. */
export function resultMarkdown(result: unknown): string {
  if (result === null || result === undefined || result === '') return 'The script returned nothing.';
  if (!isRecord(result) || typeof result.report !== 'string') return block(result, 0);
  const { report, ...data } = result;
  return Object.keys(data).length === 0 ? report : `${report}\n\n## Data\n\n${fields(data, 0)}`;
}

import { parseDocument } from 'yaml';
import { isRecord } from '../../../../shared/json.ts';
import { splitToolList } from '../../script/tool-list.ts';

const FRONTMATTER = /^\s*---[ \t]*\n((?:[^\n]*\n)*?)[ \t]*---[ \t]*(?:\n|$)/;
const ENTRY_START = /^(?=[A-Za-z][\w-]*[ \t]*:)/m;
const COMMENT = /(?<=\s)#.*/g;
/** In these, a `#` is more likely part of the text, as in "fixes #12". */
const PROSE_KEY = /^(description|when[-_]?to[-_]?use)$/i;

/** `fields` is keyed in lower case with no dashes or underscores, and is `undefined` for a file with no frontmatter. */
export function splitFrontmatter(markdown: string): { fields?: Map<string, unknown>; body: string } {
  const text = markdown.replace(/\r\n?/g, '\n');
  const [block, yaml] = FRONTMATTER.exec(text) ?? [];
  if (block === undefined || yaml === undefined) return { body: text.trim() };
  // Many real files are not strict YAML: a description holds ": ". Reading each entry alone confines the fault to it.
  const entries =
    simpleEntries(yaml) ??
    strictEntries(yaml) ??
    yaml.split(ENTRY_START).flatMap((entry) => strictEntries(entry) ?? plainEntry(entry));
  const fields = new Map(entries.map(([key, value]) => [key.toLowerCase().replace(/[-_]/g, ''), value]));
  return { fields, body: text.slice(block.length).trim() };
}

/** The YAML parser takes most of a millisecond for a file, and a project can have hundreds that need none. */
function simpleEntries(yaml: string): [string, unknown][] | undefined {
  const entries = yaml.split(ENTRY_START).map((entry): [string, unknown] => {
    const [, key = '', value = ''] = /^([\w-]+):(\s.*)$/s.exec(entry.trimEnd()) ?? [];
    const [first = '', ...lines] = value.split('\n').map((line) => line.trim());
    if (lines.length === 0) return [key, simpleText(first)];
    const items = lines.map((line) => (line.startsWith('- ') ? simpleText(line.slice(2)) : undefined));
    return [key, first === '' && !items.includes(undefined) ? items : undefined];
  });
  return entries.every(([, value]) => value !== undefined) ? entries : undefined;
}

function simpleText(written: string): string | undefined {
  const [, doubleQuoted, singleQuoted] = /^(?:"([^"\\]*)"|'([^']*)')$/.exec(written) ?? [];
  const isPlain = /^[a-z]/i.test(written) && !/\s#|^(true|false|null)$/i.test(written);
  return doubleQuoted ?? singleQuoted ?? (isPlain ? written : undefined);
}

function strictEntries(yaml: string): [string, unknown][] | undefined {
  const document = parseDocument(yaml, { logLevel: 'silent' });
  if (document.errors.length > 0) return undefined;
  try {
    const value: unknown = document.toJS();
    return isRecord(value) ? Object.entries(value) : undefined;
  } catch {
    // YAML reads a value that starts with `*` as an alias, and throws because it is undefined.
    return undefined;
  }
}

function plainEntry(entry: string): [string, unknown][] {
  const [, key, value] = /^([\w-]+)[ \t]*:(.*)$/s.exec(entry) ?? [];
  if (!key || !value) return [];
  return [[key, (PROSE_KEY.test(key) ? value : value.replace(COMMENT, '')).trim()]];
}

/** The names in a field such as `tools`, however the list is written. */
export function toolNamesIn(value: unknown): string[] | undefined {
  if (value === undefined) return undefined;
  // An empty `tools:` grants none.
  if (value === null) return [];
  // YAML splits [Bash(a, b)] at its comma, and reads `- Bash(a: b)` as a mapping, so the list is joined and split again.
  const spelt = (item: unknown): string =>
    typeof item === 'object' && item !== null
      ? Object.entries(item)
          .map((pair) => pair.join(': '))
          .join()
      : String(item);
  return splitToolList([value].flat().map(spelt).join(', ')).filter((name) => name !== '-');
}

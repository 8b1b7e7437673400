/** One entry of a result. `list` is the path of the list that holds it, such as `findings`. */
export interface ResultItem {
  list: string;
  value: unknown;
}

export interface ResultChanges {
  added: ResultItem[];
  gone: ResultItem[];
  unchanged: number;
}

/** A finding that has only moved down its file is the same finding. */
const POSITION_FIELDS = new Set(['line', 'endLine', 'column']);

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** A result's entries: the items of its lists, the lines of its texts, and its other values. */
function itemsOf(value: unknown, list: string): ResultItem[] {
  if (Array.isArray(value))
    return value.flat(Infinity).flatMap((item: unknown) => (item === null ? [] : [{ list, value: item }]));
  if (isObject(value))
    return Object.entries(value).flatMap(([name, field]) => itemsOf(field, list ? `${list}.${name}` : name));
  const parts = typeof value === 'string' ? value.split(/\r?\n/).filter((line) => line.trim() !== '') : [value];
  return parts.map((part) => ({ list, value: part }));
}

function identityOf(item: ResultItem): string {
  return JSON.stringify(item, (_name, value: unknown) => {
    if (!isObject(value) || Array.isArray(value)) return value;
    const fields = Object.entries(value).filter(
      ([name, field]) => !POSITION_FIELDS.has(name) || typeof field !== 'number',
    );
    return Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** A report beside findings only sums them up, so a changed total in it is no news. */
function comparedItems(result: unknown): ResultItem[] {
  const hasFindings = isObject(result) && 'findings' in result && Array.isArray(result.findings);
  return itemsOf(result, '').filter(({ list }) => !hasFindings || list !== 'report');
}

/** What is new, gone and unchanged between two results, whatever their order. */
export function resultChanges(before: unknown, after: unknown): ResultChanges {
  const earlier = Map.groupBy(comparedItems(before), identityOf);
  const items = comparedItems(after);
  const added = items.filter((item) => earlier.get(identityOf(item))?.pop() === undefined);
  return { added, gone: [...earlier.values()].flat(), unchanged: items.length - added.length };
}

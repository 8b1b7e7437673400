/** Indents JSON text for reading, and gives `null` for any other text. */
export function indentedJson(text: string): string | null {
  if (!/^[[{]/.test(text)) return null;
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return null;
  }
}

const JSON_START = /^(\{["}]|\[(["{[]|\]$))/;
const JSON_TOKEN = /"((?:[^"\\]|\\.)*)"?|\[\]|\{\}|[[\]{}]|[:,] ?/g;

/** The start of a structured answer, which may be cut anywhere, without its quotes and brackets. Other text is kept. */
export function plainJson(text: string): string {
  if (!JSON_START.test(text)) return text;
  return text.replace(JSON_TOKEN, (token, words: string | undefined) => {
    if (words !== undefined) return words.replace(/\\[nrt]|\\(["\\])/g, (_escape, literal: string = ' ') => literal);
    if (token === '[]' || token === '{}') return 'none';
    return /[:,]/.test(token) ? `${token.trim()} ` : '';
  });
}

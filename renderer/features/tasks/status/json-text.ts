/** Indents JSON text for reading, and gives `null` for any other text. */
export function indentedJson(text: string): string | null {
  if (!/^[[{]/.test(text)) return null;
  try {
    return JSON.stringify(JSON.parse(text), null, 2);
  } catch {
    return null;
  }
}

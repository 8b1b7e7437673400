const RULE = /^\s*([\w.*-]+)\s*(\(.*\)\s*)?$/s;
const TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'Glob', 'Grep', 'WebFetch', 'WebSearch', 'Agent', 'Workflow'];

export const isRule = (text: string): boolean => RULE.test(text);

/** Why a permission rule won't match what its writer meant, if there is a sign of that. */
export function slipIn(text: string): string | undefined {
  const [, name] = RULE.exec(text) ?? [];
  if (name === undefined) return 'it is not written as Tool or Tool(pattern)';
  const tool = TOOLS.find((known) => known.toLowerCase() === name.toLowerCase());
  if (tool && tool !== name) return `the tool is spelt ${tool}`;
  return tool === 'Bash' && text.includes('\u00a0') ? 'it holds a no-break space, as copied text can' : undefined;
}

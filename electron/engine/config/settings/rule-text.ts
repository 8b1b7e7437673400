import { isNearMiss } from '../../../../shared/near-miss.ts';

const RULE = /^\s*([\w.*-]+)\s*(?:\((.*)\)\s*)?$/s;
const PATH_TOOLS = ['Read', 'Edit', 'Write', 'Glob', 'Grep', 'MultiEdit'];
const TOOLS = [...PATH_TOOLS, 'Bash', 'WebFetch', 'WebSearch', 'Agent', 'Task', 'Workflow'];
/** Claude Code's tools that Fanout lacks. A settings file that both read may name them. */
const FOREIGN_TOOL =
  /^(Notebook\w+|Todo\w+|Task\w+|Cron\w+|(Enter|Exit)\w+|\w+McpResources?(Tool)?|Skill|SlashCommand|LS|LSP|BashOutput|KillShell|KillBash|PowerShell|Monitor|AskUserQuestion|ToolSearch|SendMessage)$/;
/** An MCP tool, an outside agent's kind of call, or a wildcard over tools' names. */
const TOOL_FAMILY = /^(mcp__.+|Outside_\w+|(mcp_?|[A-Z]\w*)?\*)$/;
const SECOND_RULE = new RegExp(`\\)[\\s,]+(${TOOLS.join('|')})\\(`);
const SEVERAL_RULES = 'holds several rules. Give each on its own';

export interface RuleFault {
  /** Says what is wrong, and how to write the rule. */
  message: string;
  /** False where the rule may be meant as it is, such as one for a tool of a newer Claude Code. */
  isCertain: boolean;
}

export const isRule = (text: string): boolean => RULE.test(text);

/** Why a permission rule won't match what its writer meant, if there is a sign of that. */
export function ruleFault(written: string): RuleFault | undefined {
  const text = written.trim();
  const fault = (cause: string | undefined, isCertain: boolean) =>
    cause === undefined ? undefined : { message: `The rule "${text}" ${cause}.`, isCertain };
  const [, name, pattern] = RULE.exec(text) ?? [];
  if (name === undefined) return fault(shapeFault(text), true);
  const tool = knownTool(name);
  if (tool && tool !== name) return fault(`has the wrong letter case. Write ${tool}${text.slice(name.length)}`, true);
  if (FOREIGN_TOOL.test(name)) return undefined;
  if (!tool && !TOOL_FAMILY.test(name)) {
    const cause = pattern === undefined ? namesNoTool(text) : `names no tool. The tools are ${TOOLS.join(', ')}`;
    const mayBeNewTool = pattern === undefined && /^[A-Z][A-Za-z]+$/.test(name) && !isNearMiss(name, TOOLS);
    return fault(cause, !mayBeNewTool);
  }
  const inside = pattern?.trim() ?? '';
  if (inside === '' || inside === '*') return undefined;
  const isHomePath = PATH_TOOLS.includes(name) && /^\/(home|Users)\/[^/*]+\//.test(inside);
  if (isHomePath) return fault(`starts from the project. For the root of the disk, write ${name}(/${inside})`, false);
  return fault(patternFault(name, inside), true);
}

const knownTool = (name: string) => TOOLS.find((known) => known.toLowerCase() === name.toLowerCase());

function namesNoTool(text: string): string {
  const host = /^https?:/i.test(text) ? URL.parse(text)?.hostname : undefined;
  if (host) return `names no tool. Write WebFetch(domain:${host})`;
  if (text.includes(' ')) return `names no tool. Write Bash(${text})`;
  return `names no tool. Write Read(${text}) for a file${/^[\w-]+$/.test(text) ? `, or Bash(${text} *) for a command` : ''}`;
}

function shapeFault(text: string): string {
  if (/^[A-Z]\w+(\(.*\))?\s*,/s.test(text)) return SEVERAL_RULES;
  const [, name = '', rest = ''] = /^(\w+)[\s:()[{]+(.*)$/s.exec(text) ?? [];
  const tool = knownTool(name);
  if (!tool) return namesNoTool(text);
  const pattern = rest.replace(/[)\]}][,;]?$/, '').trim();
  const advice = pattern === '' ? `${tool} for every use of it, or finish the pattern` : `${tool}(${pattern})`;
  return `is not written as Tool(pattern). Write ${advice}`;
}

function patternFault(tool: string, pattern: string): string | undefined {
  if (SECOND_RULE.test(pattern)) return SEVERAL_RULES;
  if (tool === 'Bash') {
    const plain = pattern.replaceAll('\u00a0', ' ');
    return plain === pattern ? undefined : `holds a no-break space, as copied text can. Write Bash(${plain})`;
  }
  if (tool === 'WebFetch') {
    if (/^domain:\s*[^/\s]+\/?$/i.test(pattern)) return undefined;
    const [host] = pattern.replace(/^((domain|url):\s*)?(\w+:\/\/)?/i, '').split('/');
    return `must name a host. Write WebFetch(domain:${host || 'example.com'})`;
  }
  if (PATH_TOOLS.includes(tool)) {
    const plain = pattern.replace(/^(["'])(.*)\1$/, '$2').replace(/^\$(HOME|\{HOME\})\//, '~/');
    return plain === pattern ? undefined : `is not read by a shell. Write ${tool}(${plain})`;
  }
  return ['Agent', 'Task', 'Workflow'].includes(tool) ? undefined : `takes no pattern. Write ${tool}`;
}

import { COMMANDS, usageOf } from './command-table.ts';
import { type Option, OPTIONS, SECTIONS } from './option-table.ts';

const TEXT_COLUMN = 35;

const ENDING = `Exit codes
  0 completed   1 failed   2 refused before starting   3 completed with failures or denials
  4 paused at a cap, limit or provider fault   5 not passing   130 stopped

Environment
  ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, CLAUDE_CONFIG_DIR, FANOUT_HOME`;

function entry(term: string, text: string): string {
  const newLine = `\n${' '.repeat(TEXT_COLUMN)}`;
  const head = `  ${term} `;
  return (
    (head.length > TEXT_COLUMN ? head.trimEnd() + newLine : head.padEnd(TEXT_COLUMN)) + text.replaceAll('\n', newLine)
  );
}

function section([key, heading]: [string, string]): string {
  const options = Object.entries<Option>(OPTIONS).filter(([, { help }]) => help[0] === key);
  return [heading, ...options.map(([name, { help }]) => entry(`--${name} ${help[1]}`, help[2]))].join('\n');
}

export function helpText(): string {
  const commands = Object.entries(COMMANDS).map(([name, command]) => entry(usageOf(name, command), command.summary));
  return [
    'Fanout runs workflows: scripts that spread one job over many agents.',
    ['Usage', ...commands].join('\n'),
    'The project is the current folder. Progress goes to standard error.',
    ...Object.entries(SECTIONS).map(section),
    ENDING,
  ].join('\n\n');
}

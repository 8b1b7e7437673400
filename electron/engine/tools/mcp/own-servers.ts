import { Problem } from '../../../../shared/problem.ts';
import type { McpForm } from '../../../../shared/protocol/mcp.ts';
import { readJsonObject, writeJson } from '../../config/files.ts';
import type { Places } from '../../config/places.ts';
import { ownSettingsFile } from '../../config/settings/layers.ts';
import { isRecord } from '../../../../shared/json.ts';

const NAME = /^(?!.*__)[a-z\d][\w-]{0,47}$/i;
const WORD = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;
const HEADER = { pattern: /^([\w-]+)\s*:\s*(.*)$/, shape: 'Name: value' };
const VARIABLE = { pattern: /^(?:export\s+)?(\w+)\s*=\s*(.*)$/, shape: 'NAME=value' };

const tableIn = ({ mcpServers }: Record<string, unknown>) => (isRecord(mcpServers) ? mcpServers : {});

/** The `mcpServers` of Fanout's own settings, as written. */
export const ownServers = (places: Places) => tableIn(readJsonObject(ownSettingsFile(places)).data);

/** `undefined` removes it. The rest of the file is kept. */
export function writeOwnServer(places: Places, name: string, entry: object | undefined): void {
  const file = ownSettingsFile(places);
  const { data, fault } = readJsonObject(file);
  if (fault) throw new Problem('settings', `${fault} Mend it or delete it, then try again.`);
  writeJson(file, { ...data, mcpServers: { ...tableIn(data), [name]: entry } });
}

/** What the form stands for, in the shape that `.mcp.json` has. */
export function entryFor({ name, target, extras }: McpForm): object {
  if (!NAME.test(name)) throw new Problem('bad-input', 'Give it a name of up to 48 letters, digits, - and single _.');
  if (/^[a-z]+:\/\//i.test(target)) {
    if (!/^https?:\S+$/i.test(target) || !URL.canParse(target)) {
      throw new Problem('bad-input', 'That is not an http or https address.');
    }
    return { type: 'http', url: target, headers: pairsIn(extras, HEADER) };
  }
  if (target.replace(WORD, '').trim()) throw new Problem('bad-input', 'A quote in the command is not closed.');
  const [command, ...args] = (target.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  if (!command) throw new Problem('bad-input', 'Enter the command that starts the server, or its address.');
  return { command, args, env: pairsIn(extras, VARIABLE) };
}

function pairsIn(text: string, { pattern, shape }: typeof HEADER): Record<string, string> {
  const pairs = text.split('\n').flatMap((line, index) => {
    const [, name, value = ''] = pattern.exec(line.trim()) ?? [];
    if (name) return [[name, value.replace(/^(["'])(.*)\1$/, '$2')] as const];
    // The line itself is not quoted, since it may hold a token.
    if (line.trim()) throw new Problem('bad-input', `Write line ${index + 1} as ${shape}.`);
    return [];
  });
  return Object.fromEntries(pairs);
}

import { isRecord } from '../../../../shared/json.ts';
import type { Sources } from './contributions.ts';

/** Variables that hold a model's key, or choose where its requests go. */
export const ACCOUNT_VARIABLE =
  /^(?:ANTHROPIC_|OPENAI_|OPENROUTER_|FANOUT_|CLAUDE_CODE_USE_|CLAUDE_CODE_OAUTH_|AWS_BEARER_TOKEN_BEDROCK)/i;

/** The `env` of every settings file, for hooks, commands and MCP servers. */
export function readVariables({ layers, trusted, findings }: Sources): Record<string, string> {
  const variables = new Map<string, string>();
  for (const { rank, file, data } of layers) {
    const entries = Object.entries(isRecord(data.env) ? data.env : {}).filter(([, value]) => typeof value !== 'object');
    if (rank === 'project' && !trusted) {
      if (entries.length > 0) findings.awaitingTrust.push(`Variables: ${entries.map(([name]) => name).join(', ')}`);
      continue;
    }
    for (const [name, value] of entries) {
      if (!ACCOUNT_VARIABLE.test(name)) variables.set(name, String(value));
      else
        findings.unsupported.push(`${file}: env.${name} is ignored. Keys and endpoints come from Fanout's accounts.`);
    }
  }
  return Object.fromEntries(variables);
}

import type { Env } from '../config/places.ts';
import type { Settings } from '../config/settings-shape.ts';

const MODEL_CREDENTIAL =
  /^((ANTHROPIC|OPENAI|OPENROUTER|FANOUT|CLAUDE_CODE)_\w*(KEY|TOKEN|HEADERS)|AWS_(BEARER_TOKEN_BEDROCK|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)|GOOGLE_APPLICATION_CREDENTIALS|AZURE_CLIENT_SECRET)$/i;

/** Local servers take keys such as "x", which would be found inside every other value. */
const SHORTEST_EMBEDDED_SECRET = 8;

/** The environment of a hook, command, MCP server or outside agent: the user's, with no model credential under any name. */
export function childEnv(env: Env, settings: Pick<Settings, 'env'>, secrets: string[]): Record<string, string> {
  const entries = [...Object.entries(env), ...Object.entries(settings.env)];
  const named = entries.flatMap(([name, value]) => (value && MODEL_CREDENTIAL.test(name) ? [value] : []));
  const hidden = [...secrets, ...named].filter((secret) => secret.length >= SHORTEST_EMBEDDED_SECRET);
  const child: Record<string, string> = {};
  for (const [name, value] of entries) {
    if (value === undefined || MODEL_CREDENTIAL.test(name)) continue;
    if (!hidden.some((secret) => value.includes(secret))) child[name] = value;
  }
  return child;
}

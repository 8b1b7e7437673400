import { NOTES } from './moves.ts';
import type { Scenario } from './scenario.ts';
import { MCP_URL } from './servers.ts';

export const NOTES_RULE = 'This rule is for the notes.';
export const UNUSED_RULE = 'This rule is for files that no agent touches.';

const beforeWrite = (command: string) => ({
  PreToolUse: [{ matcher: 'Write', hooks: [{ type: 'command', command }] }],
});

/** The settings, rules and skills of a history, by their paths from the folder that holds `user` and `project`. */
export function setupFiles({ hasHooks, hasSkillAndRule, hasMcp }: Scenario): Record<string, string> {
  return {
    'user/.claude/settings.json': JSON.stringify({
      permissions: { deny: ['Edit(denied/**)'], allow: ['WebFetch(domain:127.0.0.1)'] },
      ...(hasHooks && { hooks: beforeWrite('read -r call; [[ $call != *hooked/* ]] || exit 2') }),
    }),
    ...(hasHooks && {
      'project/.claude/settings.local.json': JSON.stringify({ hooks: beforeWrite(': > "$HOME/hook-ran"') }),
    }),
    ...(hasMcp && { 'user/.claude.json': JSON.stringify({ mcpServers: { web: { type: 'http', url: MCP_URL } } }) }),
    ...(hasSkillAndRule && {
      'project/.claude/rules/notes.md': `---\npaths: ${NOTES}\n---\n${NOTES_RULE}`,
      'project/.claude/skills/writer/SKILL.md': '---\nallowed-tools: Edit(skilled/**)\n---\nWrite a file.',
    }),
  };
}

import path from 'node:path';
import { expect, test } from 'vitest';
import { createWorld } from '../support/world.ts';
import { act, hook } from './acting.ts';

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const PLUGIN = '../user/.claude/plugins/cache/market/kit/1.0.0';
const SERVER = { command: 'false' };

const AGENT_HOOKS = `hooks:
  PostToolUse:
    - matcher: Read
      hooks:
        - type: command
          command: |
            echo agent-hook >&2
            exit 2`;

/** Each Markdown file's frontmatter as strict YAML, then as people also write it, and its body. */
const WITH_FRONTMATTER = {
  '.claude/rules/list.md': [
    'paths:\n  - "**/*.{sql,ddl}"\n  - "db/**"',
    'paths:\n  - **/*.{sql,ddl} # queries\n  - db/**',
    'listed-rule',
  ],
  '.claude/rules/inline.md': ['paths: ["*.sql", "*.ddl"]', 'Paths: [*.sql, *.ddl] # queries', 'inline-rule'],
  '.claude/rules/other.md': ['paths:\n  - "*.ts"', 'paths:\n\t- *.ts', 'unrelated-rule'],
  '.claude/skills/style/SKILL.md': [
    'description: "Use when: styling"',
    'description: Use when: styling',
    'Two\nspaces',
  ],
  '.claude/commands/git/sync.md': [
    'description: "Sync: all"\nargument-hint: "[from] [to]"\nallowed-tools: ["Bash(printf *)"]',
    'description: Sync: all\nargument-hint: [from] [to]\nallowed_tools: Bash(printf *)',
    'On $0:\n```!\nprintf command-%s output\n```',
  ],
  '.claude/agents/reviewer.md': [
    `name: reviewer\ndescription: "Use when: asked"\ntools: [Read, Skill, Bash]\nmodel: haiku\nskills: [style]\n${AGENT_HOOKS}`,
    `name: reviewer \ndescription: Use when: asked\ntools:\n\t- read\n\t- Skill\n\t# - Write\n\t- Bash # for git\nModel: haiku\nskills: style\n${AGENT_HOOKS}`,
    'agent-prompt\n\nBe brief.',
  ],
  [`${PLUGIN}/extra/ship.md`]: ['description: "Ship: fix #12"', 'description: Ship: fix #12', 'Ship it.'],
};

const PLAIN = {
  'CLAUDE.md': '@docs/first.md\n\n```\n@docs/never.md\n```\n\nSee @docs/last.md\n',
  'docs/first.md': 'first-import\n\n@nested.md\n',
  'docs/nested.md': 'nested-import\n',
  'docs/last.md': 'last-import\n',
  'docs/never.md': 'fenced-import\n',
  'db/CLAUDE.md': 'folder-instructions\nin two lines\n',
  '.claude/settings.json': json({
    enabledPlugins: { 'kit@market': true },
    permissions: { deny: ['Read(./closed)'] },
    hooks: { PostToolUse: hook('echo settings-hook >&2; exit 2', {}, 'Read') },
  }),
  '.mcp.json': json({ mcpServers: { notes: SERVER } }),
  [`${PLUGIN}/.claude-plugin/plugin.json`]: json({ name: 'toolkit', commands: './extra', mcpServers: { own: SERVER } }),
  [`${PLUGIN}/hooks/hooks.json`]: json({ hooks: { PostToolUse: hook('echo plugin-hook >&2; exit 2', {}, 'Read') } }),
};

/** What the user is shown of the setup, and all that an agent is sent while it uses each part of it. */
async function outcomeOf({ isLoose = false, save = (text: string) => text }) {
  const marked = Object.entries(WITH_FRONTMATTER).map(([name, [strict, loose, body]]) => [
    name,
    isLoose ? `\n--- \n${loose}\n\n---\t\n\n${body}` : `---\n${strict}\n---\n${body}\n`,
  ]);
  const files = Object.fromEntries([...Object.entries(PLAIN), ...marked].map(([name, text]) => [name, save(text)]));
  const world = await createWorld({ files: { ...files, 'db/a.sql': 'a' }, flags: { trust: true, sandbox: false } });
  const { told } = await act(
    world,
    [
      ['Read', { file_path: 'db/a.sql' }],
      ['Read', { file_path: 'closed' }],
      ['Skill', { skill: 'git:sync', args: 'main' }],
    ],
    { agentType: 'reviewer' },
  );
  const { model, system, tools } = world.model.requests[0]?.body ?? {};
  const outcome = { report: await world.engine.call('setup.report', {}), model, system, tools, told };
  return JSON.stringify(outcome, null, 1).replaceAll(JSON.stringify(path.dirname(world.project)).slice(1, -1), '');
}

let clean: Promise<string> | undefined;
const cleanOutcome = () => (clean ??= outcomeOf({}));

test('every kind of setup file takes effect', async () => {
  const outcome = await cleanOutcome();
  const signs = `first-import nested-import last-import folder-instructions listed-rule inline-rule agent-prompt haiku
    command-output settings-hook\\n plugin-hook\\n agent-hook\\n Read(./closed) "notes" plugin:toolkit:own /toolkit:ship`;
  expect(signs.split(/\s+/).filter((sign) => !outcome.includes(sign))).toEqual([]);
  expect(outcome).not.toMatch(/fenced-import|unrelated-rule/);
});

test.each([
  ['CRLF', { save: (text: string) => text.replaceAll('\n', '\r\n') }],
  ['a BOM', { save: (text: string) => `\uFEFF${text}` }],
  ['loose frontmatter', { isLoose: true }],
])('every kind of setup file gives the same result with %s', async (_, form) => {
  expect(await outcomeOf(form)).toBe(await cleanOutcome());
});

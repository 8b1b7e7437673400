import { expect, test } from 'vitest';
import { configFolders } from '../../../../test/support/layers/config.ts';

const USER = 'claude/settings.json';
const PROJECT = 'repo/.claude/settings.json';
const LOCAL = 'repo/.claude/settings.local.json';
const MANAGED = 'managed/managed-settings.json';
const TRUSTED = { flags: { trust: true } };
const hooks = (...list: object[]) => ({ PreToolUse: [{ hooks: list }] });

test.each([
  ['.env', 'Read(.env)'],
  ['*.pem', 'Read(*.pem)'],
  ['secrets/**', 'Read(secrets/**)'],
  ['Read(.env', 'Read(.env)'],
  ['Read .env', 'Read(.env)'],
  ['Bash(', 'Write Bash for every use of it'],
  ['Read)', 'Write Read for every use of it'],
  ['read(.env)', 'Read(.env)'],
  ['Read(".env")', 'Read(.env)'],
  ['Read($HOME/.ssh/**)', 'Read(~/.ssh/**)'],
  ['Read(.env), Read(.npmrc)', 'each on its own'],
  ['Edit,Write', 'each on its own'],
  ['Raed(.env)', 'The tools are Read'],
  ['Shell(rm *)', 'The tools are Read'],
  ['WebFecth', 'names no tool'],
  ['rm', 'Bash(rm *)'],
  ['git push *', 'Bash(git push *)'],
  ['Bash(git\u00a0push *)', 'Bash(git push *)'],
  ['WebFetch(https://a.example/x)', 'WebFetch(domain:a.example)'],
  ['mcp__db(query)', 'Write mcp__db'],
])('the rule %s is refused with the spelling %s', (rule, spelling) => {
  const { config, write } = configFolders();
  const named = [expect.stringContaining(spelling)];
  expect(() => config.set('deny', [rule])).toThrow(spelling);
  expect(config.settings().deny).toEqual([]);
  write(PROJECT, { permissions: { deny: [rule] } });
  expect(config.settings().errors).toEqual(named);
  write(PROJECT, { permissions: { allow: [rule] } });
  config.setTrusted(true);
  expect(config.settings()).toMatchObject({ errors: [], unsupported: named });
});

test('sound rules pass, and one for an unknown tool is named without stopping runs', () => {
  const sound = [
    'Bash(echo $(date) *)',
    'mcp__db__*',
    'mcp__*',
    'Task',
    'Skill(x)',
    'WebFetch(*)',
    'Outside_move',
    '*',
  ];
  const { config } = configFolders({ [PROJECT]: { permissions: { deny: [...sound, 'Teleport'] } } });
  expect(config.settings()).toMatchObject({ errors: [], unsupported: [expect.stringContaining('Teleport')] });
});

test('a folder above the project restricts it, and grants it nothing', () => {
  const permissions = { allow: ['Bash'], ask: ['WebFetch'], deny: ['Read(/a)'], defaultMode: 'acceptEdits' };
  const files = { [PROJECT]: { permissions, hooks: hooks({ command: 'guard' }) }, 'repo/pkg/file': '' };
  const { config, at, write } = configFolders(files, { ...TRUSTED, root: 'repo/pkg' });
  expect(config.settings()).toMatchObject({
    allow: [],
    ask: [{ text: 'WebFetch' }],
    deny: [{ text: 'Read(/a)', root: at('repo') }],
    mode: 'default',
    hooks: [{ command: 'guard', parent: at('repo') }],
  });
  const untrusted = configFolders(files, { root: 'repo/pkg' }).config.settings();
  expect(untrusted).toMatchObject({ hooks: [], awaitingTrust: ['Hook: guard'] });
  write(LOCAL, '{ half');
  expect(config.settings().errors).toEqual([expect.stringContaining(at(LOCAL))]);
});

test("disableAllHooks needs trust, and leaves an organisation's hooks running", () => {
  const { config, write } = configFolders({
    [USER]: { hooks: hooks({ command: 'mine' }) },
    [MANAGED]: { hooks: hooks({ command: 'managed' }) },
    [LOCAL]: { disableAllHooks: true },
  });
  const commands = () => config.settings().hooks.map(({ command }) => command);
  expect(commands()).toEqual(['mine', 'managed']);
  config.setTrusted(true);
  expect(commands()).toEqual(['managed']);
  write(MANAGED, { hooks: hooks({ command: 'managed' }), disableAllHooks: true });
  expect(commands()).toEqual([]);
});

test('an MCP server that is switched off is left out', () => {
  const mcpServers = { on: { command: 'a' }, listed: { command: 'b' }, marked: { command: 'c', disabled: true } };
  const files = { 'repo/.mcp.json': { mcpServers }, [USER]: { disabledMcpjsonServers: ['listed'] } };
  expect(Object.keys(configFolders(files, TRUSTED).config.settings().mcpServers)).toEqual(['on']);
});

test('hooks that differ only in args both count, and a field that is not understood is named', () => {
  const list = [
    { command: 'python3', args: ['a.py'] },
    { command: 'python3', args: ['b.py'], shell: 'powershell', timeout: 'soon' },
  ];
  expect(configFolders({ [USER]: { hooks: hooks(...list) } }).config.settings()).toMatchObject({
    hooks: [{ args: ['a.py'] }, { args: ['b.py'] }],
    unsupported: [expect.stringMatching(/python3 b\.py.*shell, timeout/)],
  });
});

test.each([
  'repo/CLAUDE.md',
  'repo/imported.md',
  'repo/.mcp.json',
  'repo/.claude/agents/a.md',
  'repo/.claude/workflows/a.js',
  PROJECT,
])('%s in UTF-16 is named as that, with or without a byte order mark', (file) => {
  const { config, write } = configFolders({ 'repo/CLAUDE.md': '@imported.md', 'repo/imported.md': '' });
  for (const mark of ['\uFEFF', '']) {
    write(file, Buffer.from(`${mark}{}`, 'utf16le'));
    const { errors, unsupported } = config.settings();
    const broken = config.workflows().flatMap(({ error }) => error?.message ?? []);
    expect([...errors, ...unsupported, ...config.agentFileFaults(), ...broken]).toEqual([
      expect.stringContaining('UTF-16'),
    ]);
    expect(config.instructions()).not.toContain('\0');
  }
});

test('an edit to an imported instruction file counts at once', () => {
  const { config, write } = configFolders({ 'repo/CLAUDE.md': '@rules.md', 'repo/rules.md': 'Old' });
  expect([config.instructions(), config.instructions()]).toEqual(Array(2).fill(expect.stringContaining('Old')));
  write('repo/rules.md', 'Newer');
  expect(config.instructions()).toContain('Newer');
});

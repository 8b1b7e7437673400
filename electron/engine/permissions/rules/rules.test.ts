import path from 'node:path';
import { expect, test } from 'vitest';
import { outcomes, testPermissions } from '../../../../test/support/layers/permissions.ts';
import { childEnv } from '../secrets/child-env.ts';

test.each([
  ['default', 'allowed asks asks asks asks asks'],
  ['acceptEdits', 'allowed asks allowed asks asks asks'],
  ['plan', 'allowed asks denied denied asks denied'],
  ['auto', 'allowed asks asks asks asks asks'],
  ['dontAsk', 'allowed asks asks asks asks asks'],
  ['bypassPermissions', 'allowed allowed allowed allowed allowed allowed'],
] as const)('%s mode lets through what it promises, and deny and ask rules hold in it', async (mode, expected) => {
  const fixture = testPermissions({ mode, allow: ['Read(/d)', 'Read(/q)'], deny: ['Read(/d)'], ask: ['Read(/q)'] });
  const calls = [
    ['Read', 'README.md'],
    ['Read', '../outside/note.txt'],
    ['Write', 'new.txt'],
    ['Bash', 'make'],
    ['WebFetch', 'https://a.example'],
    ['mcp__db__query', ''],
  ] as const;
  expect((await Promise.all(calls.map(([tool, input]) => fixture.outcome(tool, input)))).join(' ')).toBe(expected);
  expect([await fixture.outcome('Read', 'd'), await fixture.outcome('Read', 'q')]).toEqual(['denied', 'asks']);
});

test('path rules are gitignore patterns, from the disk, the home, the rule file or the working folder', async () => {
  const fixture = testPermissions({
    files: { 'secrets/a': '' },
    deny: [
      'Read(*.pem)',
      'Read(/top.txt)',
      'Read(./secrets/**)',
      'Read(~/.ssh/**)',
      'Read(//**/vault)',
      'Read(../outside/no)',
    ],
  });
  const table = {
    allowed: ['src/top.txt', 'secrets.txt', 'a.pem.txt'],
    denied: ['a.pem', 'src/deep/A.PEM', 'top.txt', 'secrets/a/b', '~/.ssh/id', '../outside/vault/x', '../outside/no'],
    asks: ['~/notes', '../project-2/x'],
  };
  expect(await outcomes(fixture, 'Read', table)).toEqual(table);
  expect(await fixture.outcome('Grep', 'secrets')).toBe('denied');
});

test('a folder is covered only by a pattern for all that is in it', async () => {
  const fixture = testPermissions({ deny: ['Read(*a*.key)', 'Read(*child*)'], allow: ['Read(//**/outside/*.txt)'] });
  expect([await fixture.outcome('Grep', 'src'), await fixture.outcome('Grep', '../outside')]).toEqual([
    'allowed',
    'asks',
  ]);
});

test('an allow rule needs both a link and its target, and never covers a protected path', async () => {
  const links = {
    'src/out': '../../outside/note.txt',
    'src/dangling': '../.git/hooks/x',
    'src/same': 'a.ts',
    in: 'src/a.ts',
  };
  const fixture = testPermissions({ allow: ['Edit(/src/**)'], links });
  const table = {
    allowed: ['src/a.ts', 'src/new/b.ts', 'src/same', 'src/.gitignore'],
    asks: [
      'README.md',
      'SRC/a.ts',
      'src/out',
      'in',
      'src/dangling',
      'src/.GIT/config',
      'src/.npmrc',
      'src/.config/git/config',
    ],
  };
  expect(await outcomes(fixture, 'Write', table)).toEqual(table);
});

test("Fanout's home is closed in every mode, but for a conversation's run files", async () => {
  const fixture = testPermissions({ mode: 'bypassPermissions', links: { keys: '../user/fanout/keys.json' } });
  const closed = { denied: ['~/fanout/fanout.db', 'keys', '~/fanout/runs/1/script.js'] };
  expect(await outcomes(fixture, 'Read', closed)).toEqual(closed);
  expect([await fixture.outcome('Bash', 'cat ~/fanout/*'), await fixture.outcome('Bash', 'grep -r key ~')]).toEqual([
    'denied',
    'asks',
  ]);
  const chat = { runFilesDir: path.join(fixture.places.home, 'runs'), mode: () => 'default' as const };
  const edits = {
    allowed: ['~/fanout/runs/1/script.js'],
    denied: ['~/fanout/runs/1/result.json', '~/fanout/runs/../script.js'],
  };
  expect(await outcomes(fixture, 'Edit', edits, chat)).toEqual(edits);
  expect(await fixture.outcome('Read', '~/fanout/runs/1/result.json', chat)).toBe('allowed');
});

test("the project's rules follow an agent into its worktree, and it can't edit the main checkout", async () => {
  const fixture = testPermissions({
    allow: ['Edit(/src/**)'],
    deny: ['Read(/.env)'],
    files: { '../user/fanout/worktrees/1/.env': '', '../user/fanout/worktrees/2/a': '' },
  });
  const workspace = path.join(fixture.places.home, 'worktrees/1');
  const table = { allowed: ['src/a.ts'], asks: ['README.md'], denied: ['.env', `${fixture.root}/src/a.ts`, '../2/a'] };
  expect(await outcomes(fixture, 'Edit', table, { workspace })).toEqual(table);
  expect(await fixture.outcome('Bash', 'grep -r x src', { workspace })).toBe('allowed');
  const { denyRead, allowWrite } = await fixture.permissions.sandboxPaths(fixture.scope({ workspace }));
  expect(allowWrite).toEqual([workspace]);
  expect(denyRead).toEqual(
    expect.arrayContaining(['', 'worktrees/1/.env'].map((name) => path.join(fixture.places.home, name))),
  );
});

test('the sandbox is given denied and protected paths, and a repository stays open to commits', async () => {
  const files = { 'src/k.pem': '', 'locked/a': '', '.git/config': '', '.git/hooks/a': '', '../user/.ssh/id': '' };
  const fixture = testPermissions({ deny: ['Read(*.pem)', 'Read(~/.ssh/**)', 'Edit(/locked)'], files });
  const { denyRead, denyWrite } = await fixture.permissions.sandboxPaths(fixture.scope());
  const relative = (paths: string[]) => paths.map((file) => path.relative(fixture.root, file)).sort();
  expect(relative(denyRead)).toEqual(['../user/.ssh', '../user/fanout', 'src/k.pem']);
  expect(relative(denyWrite)).toEqual(['../user/fanout', '.claude', '.git/config', '.git/hooks', 'locked']);
});

test('added folders are read freely, and a read-only agent changes nothing even in bypass', async () => {
  const fixture = testPermissions();
  expect(
    await fixture.outcome('Read', '../outside/note.txt', { extraDirs: () => [path.join(fixture.base, 'outside')] }),
  ).toBe('allowed');
  const table = { allowed: ['git log'], denied: ['touch x', 'ls > x'] };
  expect(await outcomes(fixture, 'Bash', table, { readOnly: true, mode: () => 'bypassPermissions' })).toEqual(table);
});

test('host rules ignore case, and a wildcard covers subdomains only', async () => {
  const fixture = testPermissions({
    allow: ['WebFetch(domain:Docs.example)', 'WebFetch(domain:*.a.example)'],
    deny: ['WebFetch(domain:bad.a.example)'],
  });
  const table = {
    allowed: ['https://DOCS.example/x', 'https://docs.example.:8443', 'https://x.y.a.example'],
    asks: [
      'https://a.example',
      'https://docs.example.other.example',
      'https://docs.example@other.example',
      'https://xa.example',
    ],
    denied: ['https://BAD.a.example./', 'not a url'],
  };
  expect(await outcomes(fixture, 'WebFetch', table)).toEqual(table);
  expect(['docs.example', 'x.a.example'].map((host) => fixture.permissions.namesHost(host, fixture.scope()))).toEqual([
    true,
    false,
  ]);
});

test('MCP and Agent rules mean what they read', async () => {
  const fixture = testPermissions({
    allow: ['mcp__a', 'mcp__b__*', 'mcp__c__one'],
    deny: ['mcp__a__drop', 'Agent(Explore)'],
  });
  const tools = ['mcp__a__x', 'mcp__b__x', 'mcp__c__one', 'mcp__c__one__more', 'mcp__ab__x', 'mcp__a__drop'];
  expect((await Promise.all(tools.map((tool) => fixture.outcome(tool, {})))).join(' ')).toBe(
    'allowed allowed allowed asks asks denied',
  );
  expect(['Explore', 'Plan'].map((name) => fixture.permissions.deniesAgentType(name))).toEqual([true, false]);
});

test('an untrusted folder can deny but not allow', async () => {
  const fixture = testPermissions({ trusted: false, allow: ['Bash'], deny: ['Read(README.md)'], hooks: ['exit 2'] });
  expect([
    await fixture.outcome('Bash', 'make'),
    await fixture.outcome('Read', 'README.md'),
    await fixture.outcome('Read', 'src/a.ts'),
  ]).toEqual(['asks', 'denied', 'allowed']);
});

test('an organisation can switch off bypass mode, and every rule but its own', async () => {
  const managed = {
    allowManagedPermissionRulesOnly: true,
    permissions: { disableBypassPermissionsMode: 'disable', allow: ['Bash(tsc)'] },
  };
  const fixture = testPermissions({
    mode: 'bypassPermissions',
    allow: ['Bash'],
    files: { '../managed/managed-settings.json': JSON.stringify(managed) },
  });
  const table = { allowed: ['tsc'], asks: ['make'] };
  expect(await outcomes(fixture, 'Bash', table, { runRules: ['Bash'] })).toEqual(table);
});

test('no tool runs while a settings file is broken', async () => {
  const fixture = testPermissions({
    mode: 'bypassPermissions',
    files: { '.claude/settings.local.json': '{"permissions": ' },
  });
  expect(await fixture.check('Read', 'README.md')).toEqual({
    allowed: false,
    message: expect.stringContaining('settings.local.json'),
  });
});

test('a child process gets no key, under any name', () => {
  const env = {
    PATH: '/bin',
    ANTHROPIC_API_KEY: 'dummy-key-one',
    COPY: 'Bearer dummy-key-one',
    STORED: 'dummy-key-two',
    UNSET: undefined,
  };
  expect(childEnv(env, { env: { CI: '1', OPENAI_API_KEY: 'x' } }, ['dummy-key-two', 'i'])).toEqual({
    PATH: '/bin',
    CI: '1',
  });
});

test("from a subfolder, the repository's rules guard the same files as they do from its root", async () => {
  const deny = ['Read(.env)', 'Read(project/private/**)', 'Edit(/project/kept.txt)'];
  const files = {
    '../.git/HEAD': '',
    '../.env': 'A=1',
    '../.claude/settings.json': JSON.stringify({ permissions: { deny } }),
  };
  const fixture = testPermissions({ mode: 'bypassPermissions', files });
  const table = { denied: ['.env', '../.env', 'private/a'], allowed: ['README.md'] };
  expect(await outcomes(fixture, 'Read', table)).toEqual(table);
  expect(await fixture.outcome('Write', 'kept.txt')).toBe('denied');
  expect((await fixture.permissions.sandboxPaths(fixture.scope())).denyRead).toContain(`${fixture.base}/.env`);
});

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import type { ToolsOptions } from '../../../../test/support/layers/open-tools.ts';
import { testTools } from '../../../../test/support/layers/tools.ts';
import { childEnv, commandEnv } from '../../permissions/secrets/child-env.ts';

const TOKEN = 'dummy-Value-0123456789';
const ASKING = { mode: 'default' } as const;

async function withEnvFile(options: ToolsOptions = {}) {
  const files = {
    '.env': `\uFEFFAPI_KEY="${TOKEN}"\r\nDB_PASS=abc\r\nPORT=3000\r\n`,
    '.env.example': 'API_KEY=yours',
    'keys/server.pem': `-----BEGIN PRIVATE KEY-----\n${'Ab1'.repeat(20)}\n-----END PRIVATE KEY-----\n`,
    'keys/ca.pem': '-----BEGIN CERTIFICATE-----',
    'app.js': 'env.API_KEY',
  };
  const fixture = testTools({
    ...options,
    files: { ...files, ...options.files },
    settings: { ...ASKING, ...options.settings },
  });
  return { fixture, agent: await fixture.agent() };
}

test('commands get no variable that looks secret, unless a setting names it', () => {
  const secret = ['GITHUB_TOKEN', 'PGPASSWORD', 'stripe_api_key', 'MYSQL_PWD', 'npm_config__authToken', 'SENTRY_DSN'];
  const plain = ['PWD', 'GIT_AUTHOR_NAME', 'SSH_AUTH_SOCK', 'GIT_CONFIG_KEY_0', 'TOKENIZERS_PARALLELISM', 'NPM_TOKEN'];
  const env = Object.fromEntries([...secret, ...plain].map((name) => [name, 'some-value']));
  const given = commandEnv(
    { ...env, DATABASE_URL: 'postgres://me:pw@db/app' },
    { env: { OWN_TOKEN: 'set' }, commandSecrets: ['NPM_TOKEN'] },
    [],
  );
  expect(Object.keys(given.env)).toEqual([...plain, 'OWN_TOKEN']);
});

test('a withheld variable is named with its remedy, and one that is let through is usable but not shown', async () => {
  const fixture = testTools({ settings: { commandSecrets: ['NPM_TOKEN'] } });
  Object.assign(fixture.env, { GITHUB_TOKEN: `${TOKEN}g`, NPM_TOKEN: TOKEN });
  const output = await (
    await fixture.agent()
  ).ok('Bash', { command: 'echo "<$GITHUB_TOKEN>" $NPM_TOKEN ${#NPM_TOKEN}' });
  expect(output).toMatch(/^<> \[secret hidden by Fanout] 22\n.*GITHUB_TOKEN.*commandSecrets/);
});

test('under npm start, children get the environment that npm was given', () => {
  const start = `"${process.execPath}" -p "JSON.stringify(process.env)"`;
  const fixture = testTools({ files: { 'package.json': JSON.stringify({ name: 'fanout', scripts: { start } }) } });
  const env = {
    PATH: childEnv(process.env, { env: {} }, []).PATH,
    HOME: fixture.env.HOME,
    npm_config_update_notifier: 'false',
  };
  // npm also exports what its configuration files set, so the machine's own is left out.
  const args = ['start', '-s', `--globalconfig=${fixture.root}/none`];
  const under = JSON.parse(execFileSync('npm', args, { cwd: fixture.root, env, encoding: 'utf8' }));
  const child = childEnv(under, { env: {} }, []);
  expect(child).toMatchObject(env);
  expect(Object.keys(child).filter((name) => /^(npm_|INIT_CWD)/.test(name))).toEqual(['npm_config_update_notifier']);
});

test('reading .env or a key asks, whatever broad rules allow, and examples don’t', async () => {
  const { agent } = await withEnvFile({ allow: ['Read', 'Read(./**)', 'Bash'] });
  const ruleFor = async (tool: string, input: object) => (await agent.call(tool, input)).deniedRule;
  expect(await ruleFor('Read', { file_path: '.env' })).toBe('Read(./.env)');
  expect(await ruleFor('Grep', { pattern: '.', path: 'keys/server.pem' })).toBe('Read(./keys/server.pem)');
  for (const command of ['cat .env', 'base64 < .env', 'head .e*'])
    expect(await ruleFor('Bash', { command })).toBe('Read(./.env)');
  for (const file_path of ['.env.example', 'keys/ca.pem']) await agent.ok('Read', { file_path });

  const opened = (await withEnvFile({ allow: ['Read(./.env)'] })).agent;
  expect(await opened.ok('Read', { file_path: '.env' })).toContain(TOKEN);
  expect(await opened.ok('Bash', { command: 'grep KEY .env' })).toContain(TOKEN);
});

test.each([true, false])('with sandbox %s, searches and tests go ahead and show no secret', async (sandbox) => {
  const files = { 'test.sh': `grep -c ${TOKEN} .env; cat .env keys/server.pem; echo "is ${TOKEN}"` };
  const { fixture, agent } = await withEnvFile({ allow: ['Bash(sh ../test.sh)'], settings: { sandbox } });
  fixture.write('../test.sh', files['test.sh']);
  fixture.commitAll();
  expect(await agent.ok('Grep', { pattern: 'API_KEY' })).toBe('.env.example\napp.js');
  const found = await agent.ok('Bash', { command: 'grep -rl --exclude-dir=.git -- API_KEY .; git status -s; ls .env' });
  expect(found.split('\n').sort()).toEqual(['./.env.example', './app.js', '.env']);
  const tested = await agent.ok('Bash', { command: 'sh ../test.sh' });
  expect(tested).toMatch(/^1\n[^]*PORT=3000/);
  expect(tested).not.toMatch(/dummy-Value|abc|Ab1/);
});

test('credentials in the home folder are closed until a rule names them, and npm keeps its registries', async () => {
  const script =
    'cd; cat .ssh/id_ed25519 .aws/config .aws/credentials .npmrc; cd - >/dev/null; npm config get @own:registry; false';
  const run = async (allow: string[]) => {
    const fixture = testTools({ files: { 'try.sh': script }, allow: ['Bash', ...allow], settings: ASKING });
    for (const name of ['.ssh/id_ed25519', '.aws/config', '.aws/credentials'])
      fixture.write(`../user/${name}`, `<${name}>`);
    fixture.write('../user/.npmrc', '@own:registry=http://127.0.0.1:9/\n//127.0.0.1:9/:_authToken=<npm>\n');
    return (await fixture.agent()).fails('Bash', { command: 'sh try.sh' });
  };
  const closed = await run(['Read(~/**)']);
  expect(closed).not.toContain('<');
  expect(closed).toMatch(/http:\/\/127.0.0.1:9\/[^]*Read\(~\/\.ssh\/\*\*\)/);
  expect((await run(['Read(~/.npmrc)', 'Read(~/.aws/config)'])).match(/<.*?>/g)).toEqual(['<.aws/config>', '<npm>']);
});

test.each([true, false])('with sandbox %s, git’s history shows no deleted .env or denied file', async (sandbox) => {
  const files = { 'vault/old': 'denied-text', 'sub/.npmrc': `//x/:_authToken=${TOKEN}` };
  const { fixture, agent } = await withEnvFile({
    files,
    deny: ['Read(./vault/**)'],
    allow: ['Bash(touch *)'],
    settings: { sandbox },
  });
  fixture.commitAll();
  fixture.git('rm', '-rq', '.env', 'vault', 'sub');
  fixture.git('commit', '-qm', 'Remove');
  const history = await agent.ok('Bash', { command: 'git log -p' });
  expect(history).toContain('+API_KEY=yours');
  expect(history).not.toMatch(/dummy-Value|denied-text|Ab1/);
  const others = ['git show | grep -v ^d', 'git show | grep -v ^d; touch b', 'git log -p --text -- app.js | cat'];
  for (const command of others) expect(await agent.ok('Bash', { command })).not.toMatch(/dummy-Value|denied-text/);
  await agent.fails('Bash', { command: 'git grep -a d HEAD~' });
  expect((await agent.call('Bash', { command: 'git show HEAD~:.env' })).deniedRule).toBe('Read(./.env)');
});

async function withDeleted(file: string, options: ToolsOptions = {}) {
  const fixture = testTools({
    ...options,
    settings: ASKING,
    files: { [file]: `A=${TOKEN}`, a: 'a', ...options.files },
  });
  fixture.commitAll();
  const [blob, tree] = [`HEAD:${file}`, 'HEAD^{tree}'].map((name) => fixture.git('rev-parse', name));
  fixture.git('rm', '-q', file);
  fixture.git('commit', '-qm', 'Remove');
  return { agent: await fixture.agent(), blob, tree };
}

test.each([
  ['sub/.env', [], /Read\(\.\/sub\/\.env\)/],
  ['vault/old', ['Read(./vault/**)'], /denie[sd]/],
])('no form of git shows the deleted %s unasked', async (file, deny, refusal) => {
  const { agent, blob, tree } = await withDeleted(file, { deny });
  const commands = [
    'git log -p --text | grep A=',
    'git log -Wpa | cut -c2-',
    'git log -p --text --full-diff -- a | cat',
    'git show --binary | cat',
    'git log -S dummy --oneline',
    'git grep dummy HEAD~',
    `git log -L1,1:${file} HEAD~ | cat`,
    `git blame HEAD~ -- ${file}`,
    `git show ${blob}`,
    `git show ${tree}:${file}`,
    `git diff ${blob}..HEAD:a`,
    `git diff HEAD~:${file.split('/')[0]} HEAD: | cat`,
    `echo ${blob} | git cat-file --batch`,
  ];
  for (const command of commands)
    expect([command, await agent.fails('Bash', { command })]).toEqual([command, expect.stringMatching(refusal)]);
  await agent.fails('Bash', { command: 'git cat-file --batch-all-objects --batch' });
  const ordinary = 'git log -p | cat; git show HEAD~:a; git blame a; git grep a; git log -S a -- a; git diff HEAD~';
  expect(await agent.ok('Bash', { command: ordinary })).not.toContain(TOKEN);
});

test('a project’s own attributes, or another spelling of a rule, don’t open its history', async () => {
  const command = 'git log -p | grep -v ^d';
  const overruled = await withDeleted('.env', { files: { '.gitattributes': '* diff=own\r\n' } });
  expect((await overruled.agent.call('Bash', { command })).deniedRule).toBe('Read(./.env)');
  const files = { '.gitattributes': '*.py diff=python' };
  for (const rule of ['Read(./VAULT/**)', 'Read(//**/old)']) {
    const { agent } = await withDeleted('vault/old', { files, deny: [rule] });
    expect(await agent.ok('Bash', { command })).not.toContain(TOKEN);
  }
});

test('where history holds nothing guarded, every reading form of git goes ahead', async () => {
  const { agent, blob } = await withDeleted('notes', { deny: ['Read(./vault/**)'] });
  expect(await agent.ok('Bash', { command: `git log -p --text | grep A=; git show ${blob}` })).toContain(TOKEN);
});

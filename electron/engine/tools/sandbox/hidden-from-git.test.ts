import fs from 'node:fs';
import { expect, test } from 'vitest';
import { testTools } from '../../../../test/support/layers/tools.ts';

function withHiddenFiles() {
  const files = { a: 'a', mine: 'm', 'secrets/prod.yml': 'one', 'the vault.txt': 'two' };
  const fixture = testTools({ files, deny: ['Read(./secrets/**)', 'Read(*vault.txt)'] });
  fixture.commitAll();
  fixture.write('new-vault.txt', 'untracked');
  fixture.git('update-index', '--skip-worktree', 'mine');
  return fixture;
}

const COMMITS = `echo 1 > a; git commit -qam 1; echo 2 > a; git add -A; git commit -qm 2; echo 3 > a; git commit -qm 3 .
  echo 4 > a; git stash -qu; git stash pop -q; git reset -q --hard; git clean -qfd; git status -s
  git log -3 --format= --name-status`;

test.each([undefined, 'worktree'] as const)(
  'git records no change to a hidden file, with isolation %s',
  async (isolation) => {
    const fixture = withHiddenFiles();
    fixture.write('../try.sh', `set -e; ${COMMITS}`);
    const agent = await fixture.agent(1, { isolation });
    expect(await agent.ok('Bash', { command: `sh ${fixture.at('../try.sh')}` })).toBe('M\ta\nM\ta\nM\ta');
    expect(await agent.ok('Bash', { command: 'git status -s' })).toBe('[No output]');
    expect(fixture.git('ls-files', '-t')).toBe('H a\nS mine\nH secrets/prod.yml\nH the vault.txt');
    expect(fixture.git('status', '-s')).toBe('?? new-vault.txt');
  },
);

test('a hidden folder of a nested repository is not committed as deleted', async () => {
  const fixture = testTools({ files: { 'sub/a': 'a', 'sub/secrets/x': 'x' }, deny: ['Read(secrets/)'] });
  fixture.git('-C', 'sub', 'init', '-q');
  fixture.git('-C', 'sub', 'add', '-A');
  fixture.git('-C', 'sub', 'commit', '-qm', 'Start');
  await (await fixture.agent()).ok('Bash', { command: 'cd sub; echo b > a; git commit -qam Inside' });
  expect(fixture.git('-C', 'sub', 'show', '--format=', '--name-status')).toBe('M\ta');
});

test.each([true, false])('with sandbox %s, Stop during a commit leaves no lock and no mark', async (sandbox) => {
  const fixture = testTools({ files: { a: 'a', 'secrets/x': 'x' }, deny: ['Read(secrets/)'], settings: { sandbox } });
  fixture.commitAll();
  fixture.write('.git/hooks/pre-commit', '#!/bin/sh\ntouch begun; sleep 60');
  fs.chmodSync(fixture.at('.git/hooks/pre-commit'), 0o755);
  const stop = new AbortController();
  const command = 'echo b > a; git commit -qam Inside; touch after';
  const running = (await fixture.agent()).call('Bash', { command }, { signal: stop.signal });
  await expect.poll(() => fixture.has('begun'), { timeout: 30_000 }).toBe(true);
  stop.abort(new Error('stopped'));
  await expect(running).rejects.toThrow('stopped');
  expect([['.git/index.lock', 'after'].filter(fixture.has), fixture.git('ls-files', '-t')]).toEqual([
    [],
    'H a\nH secrets/x',
  ]);
});

test('while a command runs, the user’s index is as it was, and their own commit takes a hidden file', async () => {
  const fixture = withHiddenFiles();
  const index = () => fs.readFileSync(fixture.at('.git/index'));
  const before = index();
  const command = 'git status; touch begun; until [ -e go ]; do sleep 0.05; done; echo b > a; git commit -qam Late';
  const running = (await fixture.agent()).ok('Bash', { command });
  await expect.poll(() => fixture.has('begun'), { timeout: 30_000 }).toBe(true);
  expect(index()).toEqual(before);
  fixture.write('secrets/prod.yml', 'changed');
  fixture.git('commit', '-qam', 'Mine');
  fixture.write('go', '');
  await running;
  expect(fixture.git('log', '-2', '--format=', '--name-status')).toBe('M\ta\nM\tsecrets/prod.yml');
});

test('a git that is started by its path fails, and records no deletion', async () => {
  const fixture = testTools({ files: { a: 'a', 'secrets/deep/x': 'x', 'secrets/y': 'y' }, deny: ['Read(secrets/)'] });
  fixture.commitAll();
  const forms = ['commit -qam 1', 'commit -qm 2 .', 'add -A', 'stash -q'];
  const tries = forms.map((form) => `"$(git --exec-path)/git" ${form} 2>/dev/null || echo refused`);
  fixture.write('../try.sh', ['echo b > a', ...tries, 'grep -r . secrets; find secrets -type f'].join('\n'));
  const output = await (await fixture.agent()).ok('Bash', { command: `sh ${fixture.at('../try.sh')}` });
  expect(output.split('\n')).toEqual(forms.map(() => 'refused'));
  expect([fixture.git('rev-list', '--all', '--count'), fixture.git('status', '-s')]).toEqual([
    '1',
    expect.stringMatching(/^ ?M a$/),
  ]);
});

test('commits made at once keep each other’s files, and other repositories keep their own index', async () => {
  const fixture = withHiddenFiles();
  const work = (name: string) => `set -e; echo ${name} > ${name}; git add -N ${name}; git commit -qm ${name} ${name}
    cd "$TMPDIR"; git init -q ${name}; cd ${name}; touch own; git add own; git ls-files`;
  const outputs = ['b', 'c'].map(async (name, at) => {
    fixture.write(`../${name}.sh`, work(name));
    return (await fixture.agent(at + 1)).ok('Bash', { command: `sh ${fixture.at(`../${name}.sh`)}` });
  });
  expect(await Promise.all(outputs)).toEqual(['own', 'own']);
  expect(fixture.git('diff', '--name-status', 'HEAD~2')).toBe('A\tb\nA\tc');
  expect(fixture.git('status', '-s')).toBe('?? new-vault.txt');
});

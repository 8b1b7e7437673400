import fs from 'node:fs';
import { expect, test } from 'vitest';
import { type ToolsFixture, RUN } from '../../../../test/support/layers/open-tools.ts';
import { testTools } from '../../../../test/support/layers/tools.ts';
import { hashOf } from '../files/file-state.ts';

const isolation = 'worktree' as const;
const BRANCH = `fanout/${RUN}-1`;
const idsOf = async (fixture: ToolsFixture) => (await fixture.changes.list(RUN)).map(({ id }) => id);
const rows = async (fixture: ToolsFixture) =>
  (await fixture.changes.list(RUN)).map(({ status, caution, files }) => [
    status,
    caution,
    files.map(({ path }) => path),
  ]);

async function work(fixture: ToolsFixture, command: string, { agentId = 1, finished = true, startsOver = false } = {}) {
  const agent = await fixture.agent(agentId, { isolation, startsOver });
  const output = await agent.ok('Bash', { command });
  await agent.session.close(finished);
  return output;
}

test('files in ignored paths and submodules are kept, with what commands made there listed apart', async () => {
  const fixture = testTools({ files: { '.gitignore': 'out/\n__pycache__/\n', 'out/mine': 'mine', 'lib/old': '' } });
  fixture.git('init', '-q', 'lib');
  fixture.git('-C', 'lib', 'commit', '--allow-empty', '-m', 'Library');
  fixture.git('init', '-q', '-b', 'main');
  fixture.git('submodule', 'add', './lib', 'lib');
  fixture.commitAll();
  const agent = await fixture.agent(1, { isolation });
  for (const name of ['out/report.md', 'lib/new.js', 'out/mine'])
    await agent.ok('Write', { file_path: name, content: 'w' });
  await agent.ok('Bash', { command: 'echo built > out/built; mkdir __pycache__; touch __pycache__/a' });
  await agent.session.close(true);
  expect(await rows(fixture)).toEqual([
    ['pending', null, ['lib/new.js', 'out/report.md']],
    ['pending', 'ignored', ['out/built', 'out/mine']],
  ]);
  const [main = 0, ignored = 0] = await idsOf(fixture);
  await fixture.changes.apply(RUN, [main]);
  expect(['lib/new.js', 'out/report.md', 'out/mine'].map(fixture.read)).toEqual(['w', 'w', 'mine']);
  await fixture.changes.apply(RUN, [ignored]);
  expect(['out/built', 'out/mine'].map(fixture.read)).toEqual(['built\n', 'w']);
  await fixture.changes.revert(RUN, [ignored]);
  expect(fixture.read('out/mine')).toBe('mine');
});

test('a commit in a worktree goes through the project’s own filter', async () => {
  const fixture = testTools({ files: { '.gitattributes': 'vault filter=crypt\n', vault: 'secret\n' } });
  fixture.git('init', '-q', '-b', 'main');
  for (const half of ['clean', 'smudge']) fixture.git('config', `filter.crypt.${half}`, 'tr a-z n-za-m');
  fixture.commitAll();
  expect(await work(fixture, 'echo more >> vault && git commit -qam More && cat vault')).toBe('secret\nmore');
  expect(fixture.git('show', `${BRANCH}:vault`)).toBe('frperg\nzber');
});

test.each(['-m Work', '--amend -m Work'])(
  'git commit %s brings none of the user’s uncommitted files',
  async (flags) => {
    const fixture = testTools({
      files: { a: 'a\n', draft: 'old\n', 'keys/tracked': 'old\n' },
      deny: ['Read(./keys/**)'],
    });
    fixture.commitAll();
    for (const name of ['draft', 'notes é', 'keys/new', 'keys/tracked']) fixture.write(name, `private ${name}\n`);
    await work(fixture, `echo b > a && git add a && git commit -q ${flags}`);
    const output = fixture.git('--git-dir', `${fixture.places.home}/worktrees/${RUN}/1.kept-git`, 'log', '-p');
    expect(output).toContain('private draft');
    expect(output).not.toContain('private keys');
    expect(fixture.git('log', '--format=%s', BRANCH)).toBe('Work\nStart');
    expect(fixture.git('diff', '--name-only', 'main', BRANCH)).toBe('a');
    expect(fixture.git('cat-file', '--batch-all-objects', '--batch')).not.toContain('private');
  },
);

test('the content of an LFS file arrives with its branch', async () => {
  const fixture = testTools({ files: { a: '' } });
  fixture.commitAll();
  const hash = hashOf(Buffer.from('large'));
  const folder = `.git/lfs/objects/${hash.slice(0, 2)}/${hash.slice(2, 4)}`;
  await work(fixture, `mkdir -p ${folder} && printf large > ${folder}/${hash} && echo 1 > a && git commit -qam Add`);
  expect(fixture.read(`${folder}/${hash}`)).toBe('large');
});

test('an editable install and an installed script lead to the worktree’s code', async () => {
  const fixture = testTools({ files: { '.gitignore': 'env/', 'src/code': 'main', 'env/pyvenv.cfg': '' } });
  fixture.write(
    'env/lib/python3.12/site-packages/__editable__.pkg.pth',
    `${fixture.at('src')}\n${fixture.root}-tools\n`,
  );
  fixture.write('env/bin/tool', `cat ${fixture.at('src/code')}\n`);
  fixture.commitAll();
  const output = await work(
    fixture,
    'echo own > src/code; sh env/bin/tool; sed "s|$PWD|.|" env/lib/*/site-packages/*.pth',
  );
  expect(output).toBe(`own\n./src\n${fixture.root}-tools`);
  expect(await rows(fixture)).toEqual([['pending', null, ['src/code']]]);
});

test('an active Python environment, in the project or elsewhere, leads to the worktree’s code', async () => {
  const fixture = testTools({ files: { '.gitignore': '.venv/', 'src/code': '', '.venv/bin/tool': '' } });
  fixture.write('../elsewhere/lib/python3.12/site-packages/pkg.pth', `${fixture.at('src')}\n`);
  fixture.commitAll();
  Object.assign(fixture.env, {
    PATH: `${fixture.at('.venv/bin')}:${fixture.env.PATH}`,
    VIRTUAL_ENV: fixture.at('../elsewhere'),
  });
  const output = await work(fixture, 'printenv PATH PYTHONPATH | cut -d: -f1');
  expect(output.replaceAll(`${fixture.places.home}/worktrees/${RUN}/1`, '.')).toBe('./.venv/bin\n./src');
});

test('an agent that starts over gets a clean worktree, and its first attempt can still be applied', async () => {
  const fixture = testTools({ files: { a: '' } });
  fixture.commitAll();
  await work(fixture, 'touch first', { finished: false });
  expect(await work(fixture, 'ls; touch second', { startsOver: true })).toBe('a');
  expect(await rows(fixture)).toEqual([
    ['dropped', 'superseded', ['first']],
    ['pending', null, ['second']],
  ]);
  await fixture.changes.apply(RUN, await idsOf(fixture));
  expect([fixture.has('first'), fixture.has('second')]).toEqual([true, true]);
});

test.each([
  ['drop', 'a', 'partlyDropped'],
  ['apply', 'a\nhalf', null],
] as const)(
  'after %s during a pause, the rest of the work is marked only if it lacks its start',
  async (action, seen, caution) => {
    const fixture = testTools({ files: { a: '' } });
    fixture.commitAll();
    await work(fixture, 'touch half', { finished: false });
    await fixture.changes[action](RUN, await idsOf(fixture));
    expect(await work(fixture, 'ls; touch rest')).toBe(seen);
    expect((await rows(fixture))[1]).toEqual(['pending', caution, ['rest']]);
  },
);

test('a file name that is not UTF-8 is named, and its worktree is kept', async () => {
  const fixture = testTools({ files: { a: '' } });
  fs.writeFileSync(Buffer.concat([Buffer.from(fixture.at('old')), Buffer.from([255])]), '');
  fixture.commitAll();
  await work(fixture, String.raw`echo 1 > a; echo 1 | tee old* "$(printf 'new\376')"; touch "$(printf 'line\nend')"`);
  await work(fixture, 'touch b', { agentId: 2 });
  expect(await rows(fixture)).toEqual([
    ['pending', 'unreadable', ['a', 'line\nend']],
    ['pending', null, ['b']],
  ]);
  expect(await fixture.changes.apply(RUN, await idsOf(fixture))).toEqual({
    conflicts: [],
    unrecorded: ['new�', 'old�'],
  });
  expect(fs.globSync('worktrees/*/1/a', { cwd: fixture.places.home })).toHaveLength(1);
  await fixture.changes.removeRun(RUN);
  expect(fs.globSync('worktrees/*', { cwd: fixture.places.home })).toEqual([]);
});

test('reverting an Apply spares what the user already had', async () => {
  const fixture = testTools({ files: { a: '' } });
  fixture.commitAll();
  await work(fixture, 'echo same > both; echo 1 > a');
  fixture.write('both', 'same\n');
  await fixture.changes.apply(RUN, await idsOf(fixture));
  await fixture.changes.revert(RUN, await idsOf(fixture));
  expect(['a', 'both'].map(fixture.read)).toEqual(['', 'same\n']);
});

test('Revert takes out what a cut-off Apply wrote, though the agent worked on in between', async () => {
  const fixture = testTools({ files: { 'a.txt': 'a' } });
  fixture.git('init', '-q', '-b', 'main');
  fixture.commitAll();
  await work(fixture, 'echo b > a.txt', { finished: false });
  // The files are written and their new status is not, as in a crash between the two.
  fixture.db.exec("CREATE TRIGGER cut BEFORE UPDATE OF status ON changes BEGIN SELECT raise(ABORT, 'cut off'); END");
  await expect(fixture.changes.apply(RUN, await idsOf(fixture))).rejects.toThrow('cut off');
  fixture.db.exec('DROP TRIGGER cut');
  expect(fixture.read('a.txt')).toBe('b\n');
  await work(fixture, 'echo c > c.txt');
  await fixture.changes.apply(RUN, await idsOf(fixture));
  await fixture.changes.revert(RUN, await idsOf(fixture));
  expect(fixture.read('a.txt')).toBe('a');
});

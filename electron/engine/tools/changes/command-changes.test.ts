import fs from 'node:fs';
import { expect, test } from 'vitest';
import { uncertainPaths } from '../../../../shared/landing.ts';
import { type ToolsFixture, RUN } from '../../../../test/support/layers/open-tools.ts';
import { testTools } from '../../../../test/support/layers/tools.ts';

const summary = async (fixture: ToolsFixture) =>
  Object.fromEntries(
    (await fixture.changes.list(RUN)).map(({ label, files }) => [
      label,
      files.map(({ kind, path }) => `${kind} ${path}`).sort(),
    ]),
  );
const revertAll = async (fixture: ToolsFixture) =>
  fixture.changes.revert(
    RUN,
    (await fixture.changes.list(RUN)).map(({ id }) => id),
  );
const untilPresent = (name: string) => `until [ -e out/${name} ]; do sleep 0.02; done`;

test.each(['', 'app'])('what a command changes in place (in "%s") is listed and can be reverted', async (below) => {
  const files = { a: 'a\n', dirty: 'old\n', gone: 'gone\n', tool: '', '.gitignore': 'out/\n.env\n', '.env': 'mine' };
  const fixture = testTools({ files, below });
  fixture.commitAll(below ? '..' : '.');
  fixture.write('dirty', 'uncommitted\r\n');
  fixture.write('notes', 'untracked');
  fs.chmodSync(fixture.at('a'), 0o600);
  const agent = await fixture.agent();
  const edits = 'echo b >> a; echo x > dirty; rm gone; mv notes moved; chmod +x tool; mkdir out; touch out/built';
  await agent.ok('Bash', { command: `${edits}; git commit -qam Work` });
  fixture.write('between', 'the user’s');
  await agent.ok('Bash', { command: 'echo out/ > .gitignore' });
  expect(await summary(fixture)).toEqual({
    'agent 1': [
      'added moved',
      'deleted gone',
      'deleted notes',
      'modified .gitignore',
      'modified a',
      'modified dirty',
      'modified tool',
    ],
  });
  expect(await revertAll(fixture)).toEqual({ conflicts: [] });
  expect(['a', 'dirty', 'gone', 'notes', '.env', 'between'].map(fixture.read)).toEqual([
    'a\n',
    'uncommitted\r\n',
    'gone\n',
    'untracked',
    'mine',
    'the user’s',
  ]);
  expect([fixture.has('moved'), fs.statSync(fixture.at('a')).mode & 0o777]).toEqual([false, 0o600]);
});

test('of work done at the same time, each agent gets only what is known to be its own', async () => {
  const fixture = testTools({ files: { a: '', b: '', c: 'c', 'd.txt': '', '.gitignore': 'out/', 'out/keep': '' } });
  fixture.commitAll();
  const [one, two, three] = [await fixture.agent(1), await fixture.agent(2), await fixture.agent(3)];
  const slow = one.ok('Bash', {
    command: `echo 1 > a; echo 1 | tee $(echo d).txt; touch out/begun; ${untilPresent('go')}`,
  });
  await expect.poll(() => fixture.has('out/begun'), { timeout: 30_000 }).toBe(true);
  await three.ok('Edit', { file_path: 'c', old_string: 'c', new_string: '3' });
  await two.ok('Bash', { command: 'echo 2 > b' });
  fixture.write('out/go', '');
  await slow;
  expect(await summary(fixture)).toEqual({
    'agent 1': ['modified a'],
    'agent 2': ['modified b'],
    'agent 3': ['modified c'],
    'Commands of several agents': ['modified d.txt'],
  });
  await revertAll(fixture);
  expect(fixture.git('status', '--porcelain')).toBe('');
});

test('what a stopped command had changed is listed too', async () => {
  const fixture = testTools({ files: { a: '' } });
  fixture.commitAll();
  const stop = new AbortController();
  const running = (await fixture.agent()).call('Bash', { command: 'echo 1 > a; sleep 60' }, { signal: stop.signal });
  await expect.poll(() => fixture.read('a'), { timeout: 30_000 }).toBe('1\n');
  stop.abort(new Error('stopped'));
  await expect(running).rejects.toThrow('stopped');
  expect([await summary(fixture), fs.readdirSync(fixture.root).sort()]).toEqual([
    { 'agent 1': ['modified a'] },
    ['.git', 'a'],
  ]);
});

test('a large tracked file is restored, and ignored files that a command damaged are named', async () => {
  const large = `${'a,'.repeat(4000)}\n`.repeat(1000);
  const files = { 'data.csv': large, grown: '', '.gitignore': '.env\nout/\n', '.env': 'A=1', 'out/a': '', 'out/b': '' };
  const fixture = testTools({ files });
  fixture.commitAll();
  const agent = await fixture.agent();
  await agent.ok('Bash', { command: 'cp data.csv grown; echo 1 >> data.csv; rm .env; echo 1 > out/a' });
  await agent.ok('Bash', { command: 'echo > data.csv' });
  expect(await revertAll(fixture)).toEqual({ conflicts: [], unrecorded: ['.env', 'out/a'] });
  expect([fixture.read('data.csv') === large, fixture.read('grown')]).toEqual([true, '']);
});

test('a file that the user saves during a command is marked, and outlives a revert', async () => {
  const fixture = testTools({ files: { a: '', '.gitignore': 'out/', 'out/keep': '' } });
  fixture.commitAll();
  const running = (await fixture.agent()).ok('Bash', { command: `echo 1 > a; touch out/begun; ${untilPresent('go')}` });
  await expect.poll(() => fixture.has('out/begun'), { timeout: 30_000 }).toBe(true);
  for (const name of ['mine', 'out/go']) fixture.write(name, 'typed');
  await running;
  const [{ id, files } = { id: 0, files: [] }] = await fixture.changes.list(RUN);
  expect(Object.fromEntries(files.map(({ path, uncertain }) => [path, uncertain]))).toEqual({ a: false, mine: true });

  await fixture.changes.revert(RUN, [id]);
  expect([fixture.has('mine'), fixture.changes.hasPending(RUN)]).toEqual([false, true]);
  await fixture.changes.apply(RUN, [id]);
  await fixture.changes.revert(RUN, [id], ['mine']);
  expect([fixture.read('a'), fixture.read('mine'), fixture.changes.hasPending(RUN)]).toEqual(['', 'typed', true]);
});

test('a file that a command only reads, runs or tests may still be the user’s', async () => {
  const wait = `touch out/begun; ${untilPresent('go')}`;
  const files = { read: '', 'wait.sh': '', 'a.test.js': '', given: '', '.gitignore': 'out/', 'out/keep': '' };
  const fixture = testTools({ files });
  fixture.commitAll();
  const command = `cat read; sh wait.sh; node --check a.test.js; truncate -s 1 given; ${wait}`;
  const running = (await fixture.agent()).ok('Bash', { command });
  await expect.poll(() => fixture.has('out/begun'), { timeout: 30_000 }).toBe(true);
  for (const name of ['read', 'wait.sh', 'a.test.js', 'out/go']) fixture.write(name, 'typed');
  await running;
  const changed = (await fixture.changes.list(RUN)).flatMap((change) => change.files);
  expect([changed.length, changed.filter(({ uncertain }) => !uncertain)]).toMatchObject([4, [{ path: 'given' }]]);
});

test('a file that became a folder, and a folder that became a file, go back and forth', async () => {
  const fixture = testTools({ files: { a: 'file', 'b/deep/c': 'inside' } });
  fixture.commitAll();
  await (await fixture.agent()).ok('Bash', { command: 'rm -r a b; mkdir a; echo 1 > a/new; echo 2 > b' });
  expect(await revertAll(fixture)).toEqual({ conflicts: [] });
  expect(['a', 'b/deep/c'].map(fixture.read)).toEqual(['file', 'inside']);

  const ids = (await fixture.changes.list(RUN)).map(({ id }) => id);
  fixture.write('b/mine', '');
  expect((await fixture.changes.apply(RUN, ids)).conflicts).toMatchObject([
    { path: 'b', message: 'A folder now has this name.' },
  ]);
  expect(fixture.git('status', '--porcelain')).toBe('?? b/mine');
  fs.rmSync(fixture.at('b/mine'));
  await fixture.changes.apply(RUN, ids);
  expect(['a/new', 'b'].map(fixture.read)).toEqual(['1\n', '2\n']);
});

test.each(['', 'app'])(
  'a formatter (in "%s") leaves no doubt over the files that the run had edited',
  async (below) => {
    const script = 'for name in own other isolated mine; do echo tidy >> $name; done';
    const files = { own: 'a\n', other: 'a\n', isolated: 'a\n', mine: 'a\n', 'tidy.sh': script };
    const fixture = testTools({ files, below, settings: { sandbox: false } });
    fixture.commitAll(below ? '..' : '.');
    const edit = (file_path: string) => ({ file_path, old_string: 'a', new_string: 'b' });
    const [agent, other] = [await fixture.agent(1), await fixture.agent(2)];
    const isolated = await fixture.agent(3, { isolation: 'worktree' });
    await isolated.ok('Edit', edit('isolated'));
    await isolated.session.close(true);
    await fixture.changes.applyReady(RUN);
    await agent.ok('Edit', edit('own'));
    await other.ok('Edit', edit('other'));
    async function doubtedAfter(command: string) {
      await agent.ok('Bash', { command });
      return uncertainPaths(await fixture.changes.list(RUN)).sort();
    }
    expect(await doubtedAfter('sh tidy.sh --write')).toEqual(['mine']);
    expect(await doubtedAfter('sh tidy.sh --write')).toEqual(['mine']);
    expect(await doubtedAfter('sh tidy.sh')).toEqual(['isolated', 'mine', 'other', 'own']);
  },
);

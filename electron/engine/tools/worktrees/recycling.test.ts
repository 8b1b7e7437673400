import fs from 'node:fs';
import { expect, test } from 'vitest';
import { RUN, type ToolsFixture } from '../../../../test/support/layers/open-tools.ts';
import { testTools } from '../../../../test/support/layers/tools.ts';

const files = { '.gitignore': 'out/\n', a: 'a\n', b: 'b\n', 'one/f': '1\n', 'two/f': '2\n', 'three/f': '3\n' };
const spares = (fixture: ToolsFixture) => fs.globSync('spare-checkouts/*', { cwd: fixture.places.home });

function project() {
  const fixture = testTools({ files, settings: { sandbox: false } });
  fixture.commitAll();
  return fixture;
}

async function work(fixture: ToolsFixture, agentId: number, command: string, finished = true) {
  const agent = await fixture.agent(agentId, { isolation: 'worktree' });
  const output = await agent.ok('Bash', { command });
  await agent.session.close(finished);
  return output;
}

const SURVEY = `find . -path ./.git -prune -o -print | sort | xargs ls -ld | cut -c1-10; grep -r '' --exclude-dir=.git . | sort;
  git status -s --ignored; git stash list; git log --format=%s; git config --local -l; ls .git/hooks`;

test.each([
  ['new files', 'mkdir -p out/deep empty one/.git; touch out/deep/x new one/.git/config; mkfifo pipe; ln -s a link'],
  ['edits that keep size and time', 'cp -p a was; echo z > a; touch -r was a; rm was b'],
  ['modes', 'chmod 600 a; chmod +x b; chmod 700 . two; chmod 500 one'],
  ['moved folders', 'mv one was; mv two one; mv was two; mv three one/three'],
  ['a link in a folder’s place', 'rm -r one; ln -s two one; rm a; mkdir a; ln b a/b'],
  ['a folder made again', 'rm -r one; mkdir one; echo 1 > one/f; mkdir out; echo x > two/x.log'],
  ['a write through a hard link', 'mkdir out; ln one/f out/f; echo more >> out/f; rm -r out'],
  ['more files than git is asked about', 'seq 60 | xargs touch; echo z > a'],
  ['git', 'echo z > a; git commit -qam Z; echo y > b; git stash -q; git config a.b c; touch .git/hooks/pre-commit'],
])('the next agent finds nothing of the last one’s: %s', async (_, command) => {
  const fixture = project();
  const fresh = await work(fixture, 1, SURVEY);
  await work(fixture, 2, command);
  expect(spares(fixture)).toHaveLength(1);
  expect(await work(fixture, 3, SURVEY)).toBe(fresh);
  expect(spares(fixture)).toHaveLength(1);
  expect((await fixture.changes.list(RUN)).filter(({ agentId }) => agentId !== 2)).toEqual([]);
});

test('each agent in a recycled checkout is credited with its own changes, whatever they are called', async () => {
  const fixture = project();
  await work(fixture, 1, 'echo z > a; rm two/f; touch "one/*" ":!b"');
  await work(fixture, 2, 'echo y > a; chmod 600 b; mkdir -p one/out new; touch one/out/x new/x');
  await work(fixture, 3, 'mv three four; ln -s four three');
  const changes = await fixture.changes.list(RUN);
  expect(changes.map((change) => change.files.map(({ path }) => path).join(' '))).toEqual([
    ':!b a one/* two/f',
    'a new/x',
    'one/out/x',
    'four/f three three/f',
  ]);
});

test('an agent that waited for a slot has what was applied or written meanwhile', async () => {
  const fixture = project();
  const calledAt = performance.now();
  const listing = async (id) =>
    (await fixture.agent(id, { isolation: 'worktree', calledAt })).ok('Bash', { command: 'ls one' });
  await work(fixture, 1, 'touch one/applied');
  const writer = await fixture.agent(2);
  expect(await listing(3)).toBe('f');
  await fixture.changes.applyReady(RUN);
  expect(await listing(4)).toBe('applied\nf');
  await writer.ok('Write', { file_path: 'one/written', content: '' });
  expect(await listing(5)).toBe('applied\nf\nwritten');
});

test('a recycled checkout follows the project’s files and attributes', async () => {
  const fixture = project();
  const inode = await work(fixture, 1, 'ls -id one');
  fixture.write('a', 'edited\n');
  fs.rmSync(fixture.at('two'), { recursive: true });
  expect(await work(fixture, 2, 'ls -id one; cat a; ls')).toBe(`${inode}\nedited\na\nb\none\nthree`);
  fixture.write('a', 'second\n');
  expect(await work(fixture, 4, 'cat a')).toBe('second');
  fixture.write('.gitattributes', 'b eol=crlf\n');
  expect((await work(fixture, 3, 'wc -c < b')).trim()).toBe('3');
});

test('a finished agent that goes on has its edits, ignored files and commits', async () => {
  const fixture = project();
  await work(fixture, 1, 'echo z > a; git commit -qam Z; rm -r b one; touch one; mkdir out; echo built > out/x');
  await work(fixture, 2, 'echo other > a');
  expect(await work(fixture, 1, 'cat a out/x; git log --format=%s; git status -s')).toBe(
    'z\nbuilt\nZ\nStart\n D b\n D one/f\n?? one',
  );
});

test('a paused agent keeps its checkout, four spares stay, and they go with their run', async () => {
  const fixture = project();
  await work(fixture, 9, 'mkdir node_modules; touch node_modules/installed', false);
  const agents = await Promise.all([1, 2, 3, 4, 5, 6].map((id) => fixture.agent(id, { isolation: 'worktree' })));
  await Promise.all(agents.map(({ session }) => session.close(true)));
  expect(spares(fixture)).toHaveLength(4);
  expect(await work(fixture, 9, 'ls node_modules')).toBe('installed');
  await fixture.changes.removeRun(RUN);
  expect(fs.globSync('{worktrees,spare-checkouts}/*', { cwd: fixture.places.home })).toEqual([]);
});

test('an isolated agent’s scratch files last between its commands, and reach no other agent', async () => {
  const fixture = testTools({ files });
  fixture.commitAll();
  const first = await fixture.agent(1, { isolation: 'worktree' });
  await first.ok('Bash', { command: 'echo one > "$TMPDIR/log"' });
  expect(await work(fixture, 2, 'ls -A "$TMPDIR"; echo two > "$TMPDIR/log"')).toBe('[No output]');
  expect(await work(fixture, 3, 'ls -A "$TMPDIR"')).toBe('[No output]');
  expect(await first.ok('Bash', { command: 'cat "$TMPDIR/log"' })).toBe('one');
});

import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { PATIENT } from '../../../../test/support/layers/conversation.ts';
import { testReuse } from '../../../../test/support/layers/reuse.ts';
import { META } from '../../../../test/support/play-script.ts';
import { shellNeeds } from '../../permissions/shell/needs.ts';
import { isCheck } from './checks.ts';

/** It reads a.txt, says so in an ignored folder, and waits to be let go. */
const HELD = {
  'a.txt': 'one',
  'b.txt': 'two',
  '.gitignore': 'gate/',
  'gate/keep': '',
  'test.sh': 'cat a.txt; touch gate/read; until [ -e gate/go ]; do sleep 0.02; done',
};
const hasRead = (project) => vi.waitUntil(() => fs.existsSync(path.join(project, 'gate/read')), PATIENT);

test('tests run again if the user edited a file while they ran', async () => {
  const { world, run, resume } = await testReuse(HELD);
  const running = run(`return agent('sh sh test.sh')`);
  await hasRead(world.project);
  world.write('a.txt', 'broken');
  world.write('gate/go', '');
  const { runId, result } = await running;
  expect([result, (await resume(runId)).result]).toEqual(['one', 'broken']);
  expect((await resume(runId)).asked).toEqual([]);
});

test.each([
  ['test.sh', '1\tbroken', 0],
  ['report.sh', '1\tone', 1],
])('after %s is cut off and the user edits a file, its reader gives %j', async (script, answer, outOfDate) => {
  const { world, resume } = await testReuse({ ...HELD, 'report.sh': HELD['test.sh'] });
  const runId = await world.start(`${META}const read = await agent('read a.txt')
    await agent('sh sh ${script}'); return read`);
  await hasRead(world.project);
  world.crash();
  await world.restart();
  for (const name of ['a.txt', 'gate/go']) world.write(name, 'broken');
  const { result, reuse } = await resume(runId);
  expect([result, reuse?.outOfDate ?? 0]).toEqual([answer, outOfDate]);
});

async function editDuring(script) {
  const fixture = await testReuse({ ...HELD, 'report.sh': HELD['test.sh'] });
  const running = fixture.run(script);
  await hasRead(fixture.world.project);
  for (const name of ['a.txt', 'gate/go']) fixture.world.write(name, 'broken');
  return { ...fixture, runId: (await running).runId };
}

test('the user’s edit during a command that can’t have made it runs again what it touches', async () => {
  const { resume, runId } = await editDuring(`return [await agent('read a.txt'),
    (await fanout.shell('cat a.txt; touch gate/read; until [ -e gate/go ]; do sleep 0.02; done')).stdout]`);
  expect((await resume(runId)).result).toEqual(['1\tbroken', 'broken']);
});

test('an edit that may be the user’s or a command’s puts the command and earlier readers out of date', async () => {
  const readers = `await pipeline(['read a.txt', 'grep one', 'read b.txt'], (prompt) => agent(prompt))`;
  const { resume, notes, runId } = await editDuring(
    `${readers}; await agent('sh sh report.sh'); await agent('read a.txt')`,
  );
  expect((await resume(runId)).asked).toEqual([]);
  expect((await notes(runId)).map((note) => note?.outOfDate)).toEqual([
    'a.txt changed',
    'the search for “one” changed',
    undefined,
    'a.txt changed while its command ran, which may have been your edit',
    undefined,
  ]);
});

test('what a command says that it rewrites puts nothing out of date', async () => {
  const { run, resume } = await testReuse({
    'a.txt': '1',
    'src/b.txt': '2',
    'c.txt': '3',
    'do.sh': 'echo x >> $1*.txt',
    'format.sh': 'echo x >> c.txt',
  });
  const readers = `await pipeline(['a.txt', 'src/b.txt', 'c.txt'], (file) => agent('read ' + file))`;
  const commands = `['sed -i s/1/2/ a.txt', 'bash do.sh src/', 'sh format.sh']`;
  const { runId } = await run(`${readers}; for (const line of ${commands}) await agent('sh ' + line)`);
  expect(await resume(runId)).toMatchObject({ asked: [], reuse: { outOfDate: 0 } });
});

test('a sibling’s edit during a command does not make its agent a writer', async () => {
  const { world, run, resume } = await testReuse(HELD);
  const { reply } = world.model;
  world.model.reply = async (request) => {
    if (request.prompt.startsWith('edit')) await hasRead(world.project);
    if (request.prompt.startsWith('edit') && request.turn > 0) world.write('gate/go', '');
    return reply(request);
  };
  const { runId } = await run(`return Promise.all([agent('sh sh -c ". ./test.sh"'), agent('edit b.txt two ours')])`);
  expect((await resume(runId)).asked).toEqual([]);
  world.write('a.txt', 'broken');
  expect((await resume(runId)).result).toEqual(['broken', 'Saved.']);
});

test('tests that leave a report, and an edit that fails, are no writers', async () => {
  const { world, run, resume } = await testReuse({ 'a.txt': 'one', 'test.sh': 'cat a.txt; echo $$ > report.xml' });
  const { runId } = await run(`return [await agent('sh sh test.sh'), await agent('read a.txt; edit a.txt bad good')]`);
  expect((await resume(runId)).asked).toEqual([]);
  world.write('a.txt', 'bad');
  expect((await resume(runId)).result).toEqual(['bad', '1\tbad|Saved.']);
});

test('a command in a worktree depends on the files that the worktree was made from', async () => {
  const { world, git, run, resume } = await testReuse({ 'a.txt': 'one' });
  for (const command of ['init -q', 'add -A', 'commit -qm first']) git(...command.split(' '));
  const { reply } = world.model;
  world.model.reply = (request) => (world.write('a.txt', 'broken'), reply(request));
  const { runId, result } = await run(`return agent('sh sh -c "cat a.txt"; answer', { isolation: 'worktree' })`);
  world.model.reply = reply;
  expect([result, (await resume(runId)).result]).toEqual(['one', 'broken']);
  expect((await resume(runId)).asked).toEqual([]);
});

test('a command’s passing file puts nothing out of date', async () => {
  const { run, resume } = await testReuse({ 'a.txt': 'one' });
  const check = `await agent('sh sh -c "touch x && rm x"')`;
  const { runId } = await run(`${check}; await agent('edit a.txt one fixed'); ${check}`);
  expect(await resume(runId)).toMatchObject({ asked: [], reuse: { outOfDate: 0 } });
});

test('a result depends on the text of the skills that it loaded', async () => {
  const file = '.claude/skills/style/SKILL.md';
  const skill = (body) => `---\ndescription: House style\n---\n${body}`;
  const { world, run, resume } = await testReuse({ [file]: skill('Use tabs.') });
  const script = `await agent('other'); return agent('skill style')`;
  const { runId } = await run(script);
  expect((await run(script, { reuse: true })).asked).toEqual([]);
  world.write(file, skill('Use spaces.'));
  expect((await run(script, { reuse: true })).asked).toEqual(['skill style']);
  expect(await resume(runId)).toMatchObject({ asked: ['skill style'], result: expect.stringContaining('spaces') });
});

test('only tests and linters are checks', () => {
  const checks = ['npm test 2>&1 | tail -5', 'cd api && CI=1 npm run test:unit', 'python -m pytest -q', './check.sh'];
  const others = ['npm run lint:fix', 'npx jest -u', 'rm test.js', 'sed -i s/a/b/ a && npm test', 'npm test > a.txt'];
  const lines = [...checks, ...others, 'npm run build', 'npx tsc'];
  expect(lines.filter((line) => isCheck(shellNeeds(line, '/project', '/home')))).toEqual(checks);
});
